"""What the labels of the training recordings say: each action's examples, lengths and order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.errors import GrammarError
from actparse.grammar import Grammar


class Example(NamedTuple):
    """One labelled occurrence of an action, on the frames `[start, end)`."""

    recording: int  # its position among the training recordings
    start: int
    end: int


def examples_by_action(recordings: Iterable[Recording]) -> dict[str, list[Example]]:
    """The occurrences of each action that has any, background included."""
    found = defaultdict(list)
    for number, recording in enumerate(recordings):
        for label, start, end in recording.labels or ():
            if label != UNKNOWN:
                found[label].append(Example(number, start, end))
    return dict(found)


def lengths_by_action(recordings: Iterable[Recording]) -> dict[str, Floats]:
    """The lengths of each action's occurrences, in frames."""
    return {
        action: np.array([end - start for _, start, end in examples], dtype=float)
        for action, examples in examples_by_action(recordings).items()
    }


def usual_length(recordings: Iterable[Recording]) -> float:
    """The median length of a step in frames, which the methods' time scales are shares of."""
    lengths = lengths_by_action(recordings)
    steps = [found for action, found in lengths.items() if action != BACKGROUND]
    return float(np.median(np.concatenate(steps or list(lengths.values()))))


def split_background(recordings: Sequence[Recording]) -> list[Recording]:
    """Background has no beginning, middle and end, so it is learned in pieces of a usual length."""
    usual, split = usual_length(recordings), []
    for recording in recordings:
        pieces = []
        for label, start, end in recording.labels or ():
            count = max(round((end - start) / usual), 1) if label == BACKGROUND else 1
            edges = np.linspace(start, end, count + 1).round().astype(int).tolist()
            pieces += [Segment(label, *span) for span in pairwise(edges)]
        split.append(replace(recording, labels=pieces))
    return split


def step_sequences(recordings: Iterable[Recording]) -> list[list[str]]:
    """The order of the steps in each recording that has any."""
    orders = (
        [label for label, _, _ in recording.labels or () if label not in (BACKGROUND, UNKNOWN)]
        for recording in recordings
    )
    return [order for order in orders if order]


def check_grammar(grammar: Grammar, recordings: Sequence[Recording]) -> None:
    """Refuse labels that `grammar` lacks, which a method that follows it could never report."""
    for recording in recordings:
        for steps in step_sequences([recording]):
            if absent := sorted(set(steps).difference(grammar.actions)):
                raise GrammarError(
                    f"{recording.name} has the labels {', '.join(map(repr, absent))}, which "
                    "the grammar lacks. Add them to the grammar, or fit without one."
                )
