"""Deviations made in held-out real recordings, and how many of them a parse reports.

python -m benchmarks.deviations [toy_assembly] [--grammar]
"""

import argparse
import csv
import logging
from collections import defaultdict

import numpy as np

from actparse.data.segments import BACKGROUND
from actparse.evaluation.metrics import calibration_error
from actparse.model.task.deviations import find_deviations
from benchmarks import datasets, fitted, splicing

# Each of the three main edits is made in so many copies of a recording, or one for each of so
# many steps if that is more.
COPIES, STEPS_PER_COPY = 3, 8


def cases(recording, usual, rng):
    """(edit, case) pairs, each with one edit at a random step."""
    places = splicing.step_places(recording)
    copies, third = max(COPIES, len(places) // STEPS_PER_COPY), max(len(places) // 3, 1)
    yield "intact", splicing.Case(recording)
    for place in rng.choice(places, copies, replace=False):
        yield "cut", splicing.cut(recording, place)
    for place in rng.choice(places, copies, replace=False):
        yield "repeat", splicing.repeat(recording, place)
    for turn in rng.choice(len(places) - 1, copies, replace=False):
        yield "swap", splicing.swap(recording, places[turn], places[turn + 1])
    yield "intrude", splicing.intrude(recording, rng.choice(places))
    share, frames = rng.uniform(0.1, 0.9), round(5 * usual)
    yield "freeze", splicing.freeze(recording, rng.choice(places), share, frames)
    yield "slow", splicing.slow(recording, rng.choice(places), 4)
    yield "trim", splicing.trim(recording, rng.choice(places[:third]), rng.choice(places[-third:]))


def can_be_seen(model, case, bins):
    """An edit that the grammar allows is no mistake, and reaches into one bin look the same."""
    if case.kind not in ("skipped", "repeated", "swapped"):
        return True
    first, *others = (bins.get(label, label) for label in case.labels)
    due = find_deviations(model.task, case.recording.labels)
    return first not in others and any(
        case.is_met_by(each, model.task.timing.usual) for each in due
    )


def measure(model, case):
    """Whether it was found, also under another step's name; other reports; frame accuracy."""
    return _measure(model, case)[0]


def _measure(model, case):
    """The same, and each report's probability with whether it was right."""
    parse, slack = model.parse(case.recording), model.task.timing.usual
    named = [each for each in parse.deviations if case.is_met_by(each, slack)]
    anyone = case._replace(labels=model.actions + case.labels)
    placed = [each for each in parse.deviations if anyone.is_met_by(each, 2 * slack)]
    right = np.equal(parse.frame_labels(), case.recording.frame_labels()).mean()
    reports = [(each.probability, each in named) for each in parse.deviations]
    return (bool(named), bool(placed), len(parse.deviations) - bool(placed), right), reports


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="toy_assembly", choices=datasets.NATIVE)
    parser.add_argument("--grammar", action="store_true", help="give the task's grammar")
    options = parser.parse_args()
    logging.getLogger("actparse").setLevel(logging.ERROR)
    file = datasets.DATA / f"{options.name}.bins.csv"
    bins = dict(csv.reader(file.read_text(encoding="utf-8").splitlines())) if file.exists() else {}
    results, reports, steps, rng = defaultdict(list), [], 0, np.random.default_rng(0)
    for model, _, test in fitted.folds(options.name, with_grammar=options.grammar):
        for recording in test:
            steps += sum(step.label != BACKGROUND for step in recording.labels)
            for edit, case in cases(recording, model.task.timing.usual, rng):
                if can_be_seen(model, case, bins):
                    row, found = _measure(model, case)
                    results[edit].append(row)
                    reports += found * (edit in ("intact", "cut", "repeat", "swap"))
    print("edit     cases  found  under any name  other reports  frame accuracy")
    for edit, rows in results.items():
        named, placed, others, right = np.mean(rows, axis=0)
        found = " " * 21 if edit in ("intact", "trim") else f"{named:5.0%} {placed:15.0%}"
        print(f"{edit:8} {len(rows):5}  {found} {others:14.2f} {right:15.1%}")
    false = sum(row[2] for row in results["intact"])
    print(f"False alerts in 100 steps of intact recordings: {100 * false / steps:.2f}")
    error = calibration_error(*map(np.array, zip(*reports, strict=True)))
    print(f"Calibration error of {len(reports)} reports, from the first four rows: {error:.3f}")


if __name__ == "__main__":
    main()
