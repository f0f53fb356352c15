"""Reading a signal CSV of a million rows, against `pandas.read_csv` on the clean file.

Run as `python -m benchmarks.reading`. Add `--cpu` on a busy machine, to count the processor time
of all threads in place of wall time.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from actparse import read_recording

ROWS = 1_000_000
TIMER = time.process_time if "--cpu" in sys.argv else time.perf_counter


def table(rows, channels):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, channels)).round(4)).add_prefix("c")
    frame.insert(0, "time", (np.arange(rows) / 30).round(3))
    return frame


def troubled(frame):
    """With jitter, and one row in a hundred lost."""
    rng = np.random.default_rng(1)
    jittered = frame.assign(time=(frame.time + rng.uniform(-0.004, 0.004, len(frame))).round(4))
    return jittered[rng.random(len(frame)) > 0.01]


def dated(frame):
    stamps = np.datetime64("2024-01-02", "ms") + (frame.time.to_numpy() * 1000).round().astype(int)
    return frame.assign(time=np.datetime_as_string(stamps, timezone="UTC"))


def least(call):
    times = []
    for _ in range(4):
        began = TIMER()
        call()
        times.append(TIMER() - began)
    return min(times)


def main():
    usual, wide = table(ROWS, 6), table(3000, 2048)
    narrow, short, iso = usual[["time", "c0"]], usual[: ROWS // 10], dated(usual)
    cases = {
        "6 channels": (usual, usual, {}),
        "1 channel": (narrow, narrow, {}),
        "semicolons and decimal commas": (usual, usual, {"sep": ";", "decimal": ","}),
        "jitter and dropouts": (usual, troubled(usual), {}),
        "ISO stamps": (iso, iso, {}),
        "a tenth of the rows": (short, short, {}),
        "2,048 channels, 3,000 rows": (wide, wide, {}),
    }
    print(f"{'file':32}{'pandas':>10}{'actparse':>10}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        clean, saved = Path(folder, "clean.csv"), Path(folder, "saved.csv")
        for name, (tidy, given, style) in cases.items():
            tidy.to_csv(clean, index=False)
            if given is tidy and not style:
                saved.write_bytes(clean.read_bytes())
            else:
                given.to_csv(saved, index=False, **style)
            theirs, ours = least(partial(pd.read_csv, clean)), least(partial(read_recording, saved))
            print(f"{name:32}{theirs:9.3f}s{ours:9.3f}s{ours / theirs:7.2f}", flush=True)


if __name__ == "__main__":
    main()
