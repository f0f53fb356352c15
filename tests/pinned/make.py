"""Writes the pinned models and results.

    python -m tests.pinned.make version1    # only ever with release 0.1.0 on the path
    python -m tests.pinned.make fits        # after a deliberate change to what `fit` learns

The files in `version1/` prove that users' saved models still give the same answers, so they must
stay as they are. `fits.json` holds what new fits give, and needs the shared data.
"""

import sys
from dataclasses import replace

from actparse import io
from benchmarks.shared import SHARED
from tests.pinned import cases, results


def write_version1():
    io.write_recording(
        cases.FOLDER / "signal.csv", replace(cases.demonstrations(3, every=6)[2], labels=None)
    )
    for name, fit in cases.FITS.items():
        fit().save(cases.FOLDER / f"{name}.actparse")
        model, accounts = cases.saved_model(name), {}
        for performance in cases.PERFORMANCES:
            accounts[f"parse {performance}"] = cases.parse_account(model, name, performance)
            accounts[f"live {performance}"] = cases.live_account(model, name, performance)
        results.write(cases.FOLDER / f"{name}.json", accounts)


def write_fits():
    accounts = {f"simulated {name}": cases.simulated_account(name) for name in cases.FITS}
    accounts |= {f"real {name}": cases.real_account(SHARED, name) for name in cases.REAL_FITS}
    results.write(cases.FITS_FILE, accounts)


if __name__ == "__main__":
    {"version1": write_version1, "fits": write_fits}[sys.argv[1]]()
