"""What the classifiers are asked to tell, and which frames they learn from."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from actparse.arrays import Ints
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.features.pipeline import LONGEST_UNIT
from actparse.training.settings import FeatureSettings

Labels = Sequence[Segment]


def time_unit(labels: Sequence[Labels], rate: float | None, settings: FeatureSettings) -> int:
    """The finest time scale worth describing, in frames: a small share of a usual step."""
    steps = (step for each in labels for step in each if step.label not in (BACKGROUND, UNKNOWN))
    unit = float(np.median([step.end - step.start for step in steps])) / settings.units_per_step
    unit = min(unit, settings.longest_unit_seconds * (rate or 30))
    return int(np.clip(round(unit), 1, LONGEST_UNIT))


def frame_actions(labels: Labels, actions: Sequence[str]) -> Ints:
    """Each frame's place in `actions`, or -1 where it is unknown. `labels` cover the recording."""
    places = {action: place for place, action in enumerate(actions)} | {UNKNOWN: -1}
    lengths = [segment.end - segment.start for segment in labels]
    return np.repeat([places[segment.label] for segment in labels], lengths)


def classes_of(labels: Labels, actions: Sequence[str], phases: int, reach: int) -> Ints:
    """(2, frames): `phase_classes` and `start_classes`."""
    return np.stack([phase_classes(labels, actions, phases), start_classes(labels, actions, reach)])


def phase_classes(labels: Labels, actions: Sequence[str], phases: int) -> Ints:
    """Each frame's action x `phases` + phase, or -1 where unknown. Background has one phase."""
    places = {action: place for place, action in enumerate(actions)}
    classes = np.full(labels[-1].end, -1, np.int32)
    for label, start, end in labels:
        if label != UNKNOWN:
            shares = (np.arange(end - start) + 0.5) / (end - start) if label != BACKGROUND else 0.0
            classes[start:end] = places[label] * phases + np.floor(shares * phases)
    return classes


def start_classes(labels: Labels, actions: Sequence[str], reach: int) -> Ints:
    """The action that starts within `reach` frames, `len(actions)` for none, -1 where unknown."""
    places = {action: place for place, action in enumerate(actions)}
    classes = np.full(labels[-1].end, len(actions), np.int32)
    for before, step in pairwise(labels):
        low = max(step.start - reach, (before.start + before.end + 1) // 2)
        classes[low : step.start + reach + 1] = places.get(step.label, -1)
    for label, start, end in labels:
        if label == UNKNOWN:
            # A step may have begun in there, so the label's start is not known to be the step's.
            classes[max(start - reach, 0) : end + reach + 1] = -1
    return classes


def choose_frames(classes: Ints, most: int, rng: np.random.Generator) -> Ints:
    """Up to about `most` rising frames of known class, more densely from the rarer classes."""
    counts = np.bincount(classes[classes >= 0]).astype(float)
    if counts.sum() <= most:
        return np.flatnonzero(classes >= 0)
    levels = np.geomspace(1e-3, np.sqrt(counts.max()), 200)[:, None]
    wanted = np.minimum(counts, levels * np.sqrt(counts))
    shares = wanted[np.abs(wanted.sum(axis=1) - most).argmin()] / np.maximum(counts, 1)
    # Even spacing along time covers more ground than independent draws.
    running = rng.random() + np.cumsum(np.append(shares, 0.0)[classes])
    return np.flatnonzero(np.diff(np.floor(running), prepend=0))
