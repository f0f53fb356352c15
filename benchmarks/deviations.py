"""Deviations made in held-out real recordings, and how many of them a parse reports.

python -m benchmarks.deviations [toy_assembly] [--grammar]
"""

import argparse
from collections import defaultdict

import numpy as np

from benchmarks import datasets, fitted, splicing

CUTS = 3  # copies of each recording, each with another step cut out


def cases(recording, usual, rng):
    """One edit of each other kind, each at a random step."""
    places = splicing.step_places(recording)
    turn = rng.integers(len(places) - 1)
    third = max(len(places) // 3, 1)
    return {
        "repeat": splicing.repeat(recording, rng.choice(places)),
        "swap": splicing.swap(recording, places[turn], places[turn + 1]),
        "intrude": splicing.intrude(recording, rng.choice(places)),
        "freeze": splicing.freeze(
            recording, rng.choice(places), rng.uniform(0.1, 0.9), round(5 * usual)
        ),
        "slow": splicing.slow(recording, rng.choice(places), 4),
        "trim": splicing.trim(recording, rng.choice(places[:third]), rng.choice(places[-third:])),
    }


def measure(model, case):
    """Whether it was found, also under another step's name; other reports; frame accuracy."""
    parse, slack = model.parse(case.recording), model.task.timing.usual
    named = [each for each in parse.deviations if case.is_met_by(each, slack)]
    anyone = case._replace(labels=model.actions + case.labels)
    placed = [each for each in parse.deviations if anyone.is_met_by(each, 2 * slack)]
    right = np.equal(parse.frame_labels(), case.recording.frame_labels()).mean()
    return bool(named), bool(placed), len(parse.deviations) - bool(placed), right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="toy_assembly", choices=datasets.NATIVE)
    parser.add_argument("--grammar", action="store_true", help="give the task's grammar")
    options = parser.parse_args()
    results, rng = defaultdict(list), np.random.default_rng(0)
    for model, _, test in fitted.folds(options.name, with_grammar=options.grammar):
        for recording in test:
            results["intact"].append(measure(model, splicing.Case(recording)))
            for edit, case in cases(recording, model.task.timing.usual, rng).items():
                results[edit].append(measure(model, case))
            for place in rng.choice(splicing.step_places(recording), CUTS, replace=False):
                results["cut"].append(measure(model, splicing.cut(recording, place)))
    print("edit     cases  found  under any name  other reports  frame accuracy")
    for edit, rows in results.items():
        named, placed, others, right = np.mean(rows, axis=0)
        found = " " * 21 if edit in ("intact", "trim") else f"{named:5.0%} {placed:15.0%}"
        print(f"{edit:8} {len(rows):5}  {found} {others:14.2f} {right:15.1%}")


if __name__ == "__main__":
    main()
