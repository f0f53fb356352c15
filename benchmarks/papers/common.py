"""What the experiments share."""

import argparse

import numpy as np

from actparse.data.folds import hold_out
from actparse.evaluation import metrics


def arguments(description, *, plot=False):
    """The command line. The default method takes far longer to fit, so it runs only on request."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--default", action="store_true", help="run the default method instead")
    if plot:
        parser.add_argument("--plot", metavar="FILE", help="also draw the curves")
    return parser.parse_args()


def pooled(pairs):
    """The counts of (recording, predicted labels or segments) pairs."""
    return metrics.pool([metrics.compare(recording.labels, found) for recording, found in pairs])


def one_out(recordings):
    """Each recording in turn, and the rest."""
    for train, (test,) in hold_out(range(len(recordings))):
        yield [recordings[number] for number in train], recordings[test]


def show(headers, rows):
    """Print a Markdown table."""
    for row in (headers, ["---"] * len(headers), *rows):
        cells = (f"{x:.1f}" if isinstance(x, float | np.floating) else str(x) for x in row)
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
