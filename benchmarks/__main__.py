"""Every feature through the API and the command line, at three sizes, on simulated data.

python -m benchmarks [WORD...]      Only the rows whose names hold one of the words.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks import engine, features
from benchmarks.measure import peak_megabytes, run_command, seconds

SIZES = (0.1, 1, 10)
# Ten times the frames may cost this much more. Less than the floors is noise.
MOST_GROWTH = 12
FLOOR_SECONDS, FLOOR_MEGABYTES = 1e-3, 1.0


def measure(job):
    """A job is a call, or the arguments of a command."""
    if not callable(job):
        return run_command(*job)
    first = seconds(job, 1, warm=False)
    return min(first, seconds(job, 3 if first < 0.5 else 0, warm=False)), peak_megabytes(job)


def main(words):
    print(f"{'':44}{'small':>20}{'usual':>20}{'ten times':>20}{'growth':>14}")
    with tempfile.TemporaryDirectory() as folder:
        for name, make in features.all_rows(Path(folder)):
            if words and not any(word in name for word in words):
                continue
            if callable(job := make(SIZES[0])):
                job()  # Loads and compiles.
            results = [measure(make(size)) for size in SIZES]
            cells = "".join(f"{time * 1e3:9.1f} ms{size:5.0f} MB" for time, size in results)
            (time, size), (more_time, more_size) = results[1:]
            growth = more_time / max(time, FLOOR_SECONDS), more_size / max(size, FLOOR_MEGABYTES)
            flag = " !" if max(growth) > MOST_GROWTH else ""
            print(f"{name:44}{cells}{growth[0]:6.1f}x{growth[1]:6.1f}x{flag}", flush=True)
    if not words or "peer" in words:
        engine.main(with_peer=True)


if __name__ == "__main__":
    main(sys.argv[1:])
