"""The worker's waiting on the toy assembly recordings of Vo and Bobick, with a simulated robot.

Cross-validated over the set's groups, with its grammar. The target is half of the best baseline.
"""

import argparse
import csv
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from actparse import assist, parallel
from actparse.evaluation.timetable import FixedTimetable
from benchmarks import datasets, fitted

FORECAST, FLOOR = "by forecast", "knowing the future"


def read_bins():
    with (datasets.DATA / "toy_assembly.bins.csv").open(newline="") as file:
        return {row["action"]: row["bin"] for row in csv.DictReader(file)}


def first_bins(cell, train):
    """Every policy starts with the bins that are usually needed first."""
    firsts = Counter()
    for recording in train:
        needed = [cell.bins[step.label] for step in recording.labels if step.label in cell.bins]
        firsts.update(list(dict.fromkeys(needed))[: cell.places])
    return [name for name, _ in firsts.most_common(cell.places)]


def policies(cell, model, train, recording):
    longest = max(train, key=len)
    timetable = FixedTimetable.learn([(one.labels, one.clock) for one in train])
    usual = replace(longest, labels=timetable.label(len(longest), longest.clock))
    return {
        "on demand, bench full": assist.OnDemand(cell, train, keep_free=False),
        "on demand, a place free": assist.OnDemand(cell, train, keep_free=True),
        "timetable of medians": assist.ByTimetable(cell, [usual]),
        "timetable, hedged": assist.ByTimetable(cell, train),
        FORECAST: assist.ByForecast(cell, model),
        FLOOR: assist.ByTimetable(cell, [recording]),
    }


def waits(cell, fold):
    model, train, test = fold
    bench = first_bins(cell, train)
    return [
        (name, assist.replay(recording, cell, policy, bench).waiting)
        for recording in test
        for name, policy in policies(cell, model, train, recording).items()
    ]


def report(cell, folds):
    seconds = defaultdict(list)
    for fold in parallel.each(partial(waits, cell), folds):
        for name, waiting in fold:
            seconds[name].append(waiting)
    means = {name: np.mean(values) for name, values in seconds.items()}
    best = min(mean for name, mean in means.items() if name not in (FORECAST, FLOOR))
    print(f"\n{cell.places} places, {cell.fetch:g} s a move: seconds of waiting per recording")
    for name, mean in means.items():
        error = np.std(seconds[name], ddof=1) / np.sqrt(len(seconds[name]))
        print(
            f"  {name:24} {mean:5.1f} +- {error:3.1f}  {mean / best:4.2f} of the best baseline",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, nargs="+", default=[3, 5], help="for one move")
    parser.add_argument("--places", type=int, nargs="+", default=[2, 3])
    parser.add_argument("--learned", action="store_true", help="the grammar, in place of the set's")
    arguments = parser.parse_args()
    folds = list(fitted.folds("toy_assembly", with_grammar=not arguments.learned))
    for seconds in arguments.seconds:
        for places in arguments.places:
            report(assist.Cell(read_bins(), places, seconds, seconds), folds)


if __name__ == "__main__":
    main()
