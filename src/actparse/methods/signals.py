"""Preparing signals and labels in ways that several methods share."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment

# A glitch in a sensor is cut off here, so that its square stays finite.
WILD = 1e30
_FAR = 100.0  # spreads

_COORDINATE = re.compile(r"(.*)(?:^|[_.: -])([xyz])", re.IGNORECASE)


class Scaling(NamedTuple):
    """Brings channels to zero mean and about unit spread."""

    centre: Floats
    spread: Floats

    @classmethod
    def learn(cls, values: Floats) -> Scaling:
        """Channels that were never measured, or never change, are left as they are."""
        measured = np.ma.masked_invalid(values)
        spread = measured.std(axis=0).filled(0.0)
        return cls(measured.mean(axis=0).filled(0.0), np.where(spread > 1e-12, spread, 1.0))

    def apply(self, values: Floats) -> Floats:
        """Missing values stay missing, and one glitch cannot swamp a sum."""
        return ((values.clip(-WILD, WILD) - self.centre) / self.spread).clip(-_FAR, _FAR)


def find_points(channels: Sequence[str]) -> list[list[int]]:
    """The columns of each point, from names such as `hand_x` and `hand_y`. All are equally long."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(channels):
        if match := _COORDINATE.fullmatch(name):
            found[match[1]][match[2].lower()] = column
    size = max(map(len, found.values()), default=0)
    return [[p[axis] for axis in sorted(p)] for p in found.values() if len(p) == size > 1]


def examples(recordings: Iterable[Recording]) -> dict[str, list[tuple[int, int, int]]]:
    """Each action's occurrences, as (number of the recording, start, end)."""
    found = defaultdict(list)
    for number, recording in enumerate(recordings):
        for label, start, end in recording.labels or ():
            if label != UNKNOWN:
                found[label].append((number, start, end))
    return dict(found)


def lengths_by_action(recordings: Iterable[Recording]) -> dict[str, Floats]:
    """The lengths of each action's occurrences, in frames."""
    return {
        action: np.array([end - start for _, start, end in spans], dtype=float)
        for action, spans in examples(recordings).items()
    }


def usual_length(recordings: Iterable[Recording]) -> float:
    """The median length of a step."""
    lengths = lengths_by_action(recordings)
    steps = [found for action, found in lengths.items() if action != BACKGROUND]
    return float(np.median(np.concatenate(steps or list(lengths.values()))))


def cut_background(recordings: Sequence[Recording]) -> list[Recording]:
    """Background has no course of its own, so it is learned in pieces as long as a usual step."""
    usual, cut = usual_length(recordings), []
    for recording in recordings:
        pieces = []
        for label, start, end in recording.labels or ():
            count = max(round((end - start) / usual), 1) if label == BACKGROUND else 1
            edges = np.linspace(start, end, count + 1).round().astype(int).tolist()
            pieces += [Segment(label, *span) for span in pairwise(edges)]
        cut.append(replace(recording, labels=pieces))
    return cut


def step_sequences(recordings: Iterable[Recording]) -> list[list[str]]:
    """The order of the steps in each recording that has any."""
    orders = (
        [label for label, _, _ in recording.labels or () if label not in (BACKGROUND, UNKNOWN)]
        for recording in recordings
    )
    return [order for order in orders if order]


class Idleness(NamedTuple):
    """Where the training recordings have background: before, between or after their steps."""

    before: bool
    between: bool
    after: bool

    @classmethod
    def learn(cls, recordings: Iterable[Recording]) -> Idleness:
        """From the labels."""
        idle = [[segment.label == BACKGROUND for segment in r.labels or ()] for r in recordings]
        return cls(*(any(any(row[part]) for row in idle) for part in np.s_[:1, 1:-1, -1:]))


def log_mean_exp(logs: Floats) -> Floats:
    """The log of each column's expected value."""
    top = logs.max(axis=0)
    return top + np.log(np.exp(logs - top).mean(axis=0))
