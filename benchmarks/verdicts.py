"""Verdicts on shifts of held-out toy assemblies, a third of them with a step cut out.

python -m benchmarks.verdicts [--grammar] [--shifts 3]

Each fold's test recordings are joined into several shifts, so that each recording is cut in one of
every three. A cut step is one that the model's grammar needs. `unsure` is never counted as right.
"""

import argparse
from collections import Counter

import numpy as np

import actparse as ap
from actparse.model.cycles.pattern import CyclePattern
from benchmarks import fitted, splicing


def needed_places(pattern, recording):
    places = splicing.step_places(recording)
    labels = tuple(recording.labels[place].label for place in places)
    return [place for at, place in enumerate(places) if pattern.needs(labels, at)]


def shift(model, recordings, turn, rng):
    """The joined recording, and each cycle's first frame, last frame and whether it was cut."""
    pattern, parts, truth, offset = CyclePattern(model.grammar), [], [], 0
    for index in rng.permutation(len(recordings)):
        recording, faulty = recordings[index], (index + turn) % 3 == 0
        if faulty:
            place = rng.choice(needed_places(pattern, recording))
            recording = splicing.cut(recording, place).recording
        first, *_, last = (recording.labels[place] for place in splicing.step_places(recording))
        parts.append(recording.values)
        truth.append((offset + first.start, offset + last.end, faulty))
        offset += len(recording)
    return ap.Recording(np.concatenate(parts), recording.channels, recording.rate), truth


def outcomes(cycles, truth):
    """For each true cycle: if it is faulty, the one that overlaps it most, and the error."""
    for start, end, faulty in truth:
        found = max(cycles, key=lambda cycle: min(cycle.end, end) - max(cycle.start, start))
        yield faulty, found, abs((found.end - found.start) - (end - start))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--grammar", action="store_true", help="give the task's grammar")
    parser.add_argument("--shifts", type=int, default=3, help="for each fold")
    options = parser.parse_args()
    rng, verdicts, errors, found = np.random.default_rng(0), Counter(), [], 0
    for model, _, test in fitted.folds("toy_assembly", with_grammar=options.grammar):
        for turn in range(options.shifts):
            recording, truth = shift(model, test, turn, rng)
            cycles = model.parse(recording).cycles
            found += len(cycles)
            for faulty, cycle, error in outcomes(cycles, truth):
                verdicts[faulty, cycle.verdict] += 1
                errors.append(error / model.rate)
    print(f"{len(errors)} cycles, {found} found. Median error of time: {np.median(errors):.2f} s.")
    print("| Cycles | pass | unsure | fail |\n|---|---|---|---|")
    for faulty, name in enumerate(["Intact", "With a step cut"]):
        counts = (verdicts[bool(faulty), verdict] for verdict in ("pass", "unsure", "fail"))
        print(f"| {name} | {' | '.join(map(str, counts))} |")
    right = (verdicts[False, "pass"] + verdicts[True, "fail"]) / len(errors)
    passed = verdicts[True, "pass"] / sum(n for (faulty, _), n in verdicts.items() if faulty)
    print(f"{right:.1%} of verdicts are right, and {passed:.1%} of the faulty cycles pass.")


if __name__ == "__main__":
    main()
