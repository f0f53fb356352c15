"""Accuracy against labelling effort, on held-out groups and with no grammar.

python -m benchmarks.weak [--folds N] [DATA:EFFORT...]

DATA is `simulated` or a data set. EFFORT is one of `EFFORTS`, or `corrected`: a model from three
recordings, and then up to ten marks on each parse.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

import actparse as ap
from actparse import Known, Recording, Segment, parallel
from actparse.data.runs import true_runs
from actparse.data.segments import BACKGROUND
from actparse.evaluation.metrics import compare, pool
from benchmarks import datasets

DATA = ("simulated", "toy_assembly", "arm_gestures", "salads_accel", "utkinect")
MOST_CORRECTIONS = 10


def with_steps(recording: Recording) -> Recording:
    """The recording with only the list of its steps."""
    steps = [step.label for step in _steps(recording)]
    return replace(recording, labels=None, known=Known(steps=steps))


def with_marks(recording: Recording) -> Recording:
    """The recording with only one random frame of each step."""
    rng = np.random.default_rng(len(recording))
    marks = [(label, int(rng.integers(start, end))) for label, start, end in _steps(recording)]
    return replace(recording, labels=None, known=Known(marks=marks))


def unlabelled(recording: Recording) -> Recording:
    """The recording with nothing known."""
    return replace(recording, labels=None)


# Whether three recordings stay timed, and what becomes of the rest. With None they are left out.
EFFORTS: dict[str, tuple[bool, Callable[[Recording], Recording] | None]] = {
    "lists": (False, with_steps),
    "marks": (False, with_marks),
    "three": (True, None),
    "three+unlabelled": (True, unlabelled),
    "three+lists": (True, with_steps),
    "three+marks": (True, with_marks),
    "timed": (False, lambda recording: recording),
}


def three_of(recordings: Sequence[Recording]) -> list[Recording]:
    """Each adds most new actions, as one of each variant would. Ties are spread over the list."""
    chosen: list[Recording] = []
    for turn in range(3):
        first = turn * len(recordings) // 3
        seen = {step.label for each in chosen for step in _steps(each)}
        left = [each for each in (*recordings[first:], *recordings[:first]) if each not in chosen]
        chosen.append(max(left, key=lambda each: len({step.label for step in _steps(each)} - seen)))
    return chosen


def labelled(recordings: Sequence[Recording], effort: str) -> list[Recording]:
    """What a user who makes that effort would have."""
    keeps_three, change = EFFORTS[effort]
    kept = three_of(recordings) if keeps_three else []
    return kept + [change(each) for each in recordings if change and each not in kept]


def corrected(model: ap.Model, recording: Recording) -> list[Segment]:
    """The parse after each mark has gone into the middle of the longest wrong stretch."""
    truth, marks = np.array(recording.frame_labels()), []
    parse = model.parse(recording)
    for _ in range(MOST_CORRECTIONS):
        wrong = true_runs((truth != parse.frame_labels()) & np.isin(truth, model.actions))
        if not len(wrong):
            break
        frame = int(wrong[np.diff(wrong).argmax()].sum()) // 2
        marks.append((str(truth[frame]), frame))
        parse = model.parse(recording, known=Known(marks=marks))
    return list(parse.spans)


def _steps(recording: Recording) -> list[Segment]:
    return [step for step in recording.labels or () if step.label != BACKGROUND]


def _folds(name: str) -> Iterator[tuple[list[Recording], list[Recording]]]:
    if name == "simulated":
        return iter([(ap.simulate.assembly(16), ap.simulate.assembly(10, seed=9))])
    return datasets.load(name).folds()


def measure(name: str, effort: str, folds: int | None) -> None:
    """Print one row."""
    counts, after, sure, seconds, dropped = [], [], [], 0.0, 0
    for train, test in islice(_folds(name), folds):
        began = time.process_time()
        model = ap.fit(labelled(train, "three" if effort == "corrected" else effort))
        seconds += time.process_time() - began
        dropped += model.held_out.left_out == "untimed"
        for recording in test:
            parse = model.parse(recording)
            counts.append(compare(recording.labels, parse.spans))
            sure.extend(parse.frame_confidence())
            if effort == "corrected":
                after.append(compare(recording.labels, corrected(model, recording)))
    total, note = pool(counts), f"  timed only in {dropped}" * bool(dropped)
    if after:
        note = f"  {pool(after).accuracy:.1f} after the marks"
    figures = total.accuracy, total.edit, 100 * np.mean(sure), seconds
    print(f"{name:14}{effort:18}", *(f"{figure:9.1f}" for figure in figures), note, flush=True)


def main() -> None:
    """Run the rows that are named, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="DATA:EFFORT")
    parser.add_argument("--folds", type=int, help="Only the first so many.")
    given = parser.parse_args()
    every = [*(f"{name}:{effort}" for name in DATA for effort in EFFORTS), "utkinect:corrected"]
    print(f"{'':32}", *(f"{title:>9}" for title in ("accuracy", "edit", "sure", "CPU s")))
    with parallel.using(jobs=1):
        for row in given.rows or every:
            measure(*row.split(":"), given.folds)


if __name__ == "__main__":
    main()
