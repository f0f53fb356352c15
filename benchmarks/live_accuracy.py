"""Cross-validated accuracy of the default tracker, on labels as first given, frame by frame.

Run as `python -m benchmarks.live_accuracy [NAME...]`.
"""

import sys

import numpy as np

from actparse.evaluation.metrics import calibration_error, compare
from actparse.evaluation.online import live_labels
from benchmarks import datasets, fitted
from benchmarks.accuracy import print_row, timetable_labels

COLUMNS = ("accuracy", "segment_accuracy", "missing", "earliness")


def report(title, folds):
    live, timetable, confidences, right = [], [], [], []
    for model, train, test in folds:
        for recording in test:
            given = live_labels(model, recording)
            live.append(compare(recording.labels, given.spans))
            timetable.append(compare(recording.labels, timetable_labels(train, recording)))
            top = np.array(model.actions)[given.frame_probabilities.argmax(axis=1)]
            confidences.append(given.frame_probabilities.max(axis=1))
            right.append(top == np.array(recording.frame_labels()))
    error = calibration_error(np.concatenate(confidences), np.concatenate(right))
    print(title)
    print_row("tracker", live, COLUMNS, end=f"  calibration error {error:.3f}\n")
    print_row("fixed timetable", timetable, COLUMNS)
    sys.stdout.flush()


def main(names):
    for name in names:
        if name == "grammar":
            report("toy_assembly, grammar given", fitted.folds("toy_assembly", with_grammar=True))
        else:
            report(name, fitted.folds(name))


if __name__ == "__main__":
    main(sys.argv[1:] or [*datasets.NATIVE, "grammar"])
