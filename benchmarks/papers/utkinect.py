"""FOSAPT's tables III and IV and its earliness, on UTKinect, leaving out one recording at a time.

The recordings are the work of Xia, Chen and Aggarwal (2012).
"""

import numpy as np

import actparse as ap
from actparse.evaluation.timetable import FixedTimetable
from benchmarks import datasets
from benchmarks.papers.common import arguments, one_out, pooled, show

TSC_RUNS = 5


def row(name, final, live=None):
    """Earliness is measured on the labels as first given."""
    final, live = pooled(final), live and pooled(live)
    online = [live.segment_accuracy, live.earliness] if live else ["", ""]
    return [name, final.segment_accuracy, final.missing, final.accuracy, *online]


def leave_one_out(recordings, method):
    final, live = [], []
    for train, test in one_out(recordings):
        model = ap.fit(train, method=method)
        tracker = model.track()
        final.append((test, model.parse(test).spans))
        live.append((test, [tracker.update(frame).action for frame in test.values]))
    return row(method, final, live)


def tsc_as_published(recordings):
    """The paper clusters all recordings at once, and gives the mean of five runs."""
    models = (ap.fit(recordings, method="tsc", seed=seed) for seed in range(TSC_RUNS))
    runs = [row("", [(r, model.parse(r).spans) for r in recordings])[1:4] for model in models]
    return ["tsc, all recordings", *np.mean(runs, axis=0), "", ""]


def timetable(recordings):
    """Median boundaries, with no look at the signal."""
    found = []
    for train, test in one_out(recordings):
        usual = FixedTimetable.learn([(recording.labels, recording.clock) for recording in train])
        found.append((test, usual.label(len(test), test.clock)))
    return row("timetable", found, found)


def main():
    default = arguments(__doc__).default
    recordings = datasets.load("utkinect_fosapt").recordings
    if default:
        rows = [leave_one_out(recordings, "default")]
    else:
        rows = [leave_one_out(recordings, method) for method in ("fosapt", "cpd", "tsc")]
        rows.append(tsc_as_published(recordings))
        rows.append(timetable(recordings))
    show(["Method", "Segments", "Missing", "Frames", "Live segments", "Earliness"], rows)


if __name__ == "__main__":
    main()
