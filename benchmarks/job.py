"""Whole jobs through `fit`, `Model.parse` and `Model.track`, in CPU time on one core (Linux).

python -m benchmarks.job [ROW...] [--beside OTHER/src]

Each row runs in a process of its own, which may take 6 GB and ten minutes. `--beside` runs it on
another version's source too.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import actparse as ap
from benchmarks.workloads import ROWS

NEED_THE_FIT = {"hour", "peer", "live", "gap"}


def figures(row, source, folder):
    """One line about `row`, for the package in the folder `source`."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, (source, Path(__file__).parents[1]))),
        "NUMBA_CACHE_DIR": str(folder / "kernels"),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, "-m", "benchmarks.workloads", row, str(folder)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=600)
    except subprocess.TimeoutExpired:
        return "over ten minutes"
    if done.returncode:
        return "".join(done.stderr.splitlines()[-1:])
    return ", ".join(f"{name} {value:.4g}" for name, value in json.loads(done.stdout).items())


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("rows", nargs="*", help=", ".join(ROWS))
    arguments.add_argument("--beside", type=Path)
    options = arguments.parse_args()
    wanted = set(options.rows or ROWS)
    wanted |= {"fit"} if wanted & NEED_THE_FIT else set()
    # The first run fills the cache of kernels, and its repeat shows how much of it was compiling.
    rows = ["first_run", *(row for row in ROWS if row in wanted)]
    sources = {"this": Path(ap.__file__).parents[1], "other": options.beside}
    with tempfile.TemporaryDirectory() as temporary:
        for row in rows:
            for name, source in sources.items():
                if source is not None:
                    (folder := Path(temporary) / name).mkdir(exist_ok=True)
                    print(f"{row:16}{name:7}{figures(row, source, folder)}", flush=True)


if __name__ == "__main__":
    main()
