"""A long shift: held-out toy_assembly recordings joined end to end, parsed with confidences.

python -m benchmarks.shift [--hours 8]
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np

import actparse as ap
from actparse import io
from benchmarks import fitted
from benchmarks.measure import run_command


def joined(recordings, frames):
    """Whole recordings, one after another, until there are at least `frames`."""
    values, labels = [], []
    for recording in itertools.cycle(recordings):
        if len(labels) >= frames:
            return ap.Recording(np.concatenate(values), recording.channels, recording.rate), labels
        values.append(recording.values)
        labels += recording.frame_labels()


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--hours", type=float, default=8)
    hours = arguments.parse_args().hours
    model, _, test = next(fitted.folds("toy_assembly", with_grammar=True))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "task.actparse")
        for length in (hours / 10, hours):
            shift, truth = joined(test, length * 3600 * model.rate)
            signal, steps = folder / f"{len(shift)}.csv", folder / f"{len(shift)}-steps.csv"
            io.write_recording(signal, shift)
            wall, megabytes = run_command("parse", folder / "task.actparse", signal, "-o", steps)
            found = ap.Recording(shift.values, labels=io.read_labels(steps).segments())
            accuracy = np.mean(np.equal(found.frame_labels(), truth))
            print(
                f"{len(shift):9,} frames: {wall:6.1f} s, {megabytes:5.0f} MB, {accuracy:.1%} right"
            )


if __name__ == "__main__":
    main()
