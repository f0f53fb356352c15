"""Models that clean another model's output without ever having seen any of it."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.detectors.predictions.names import class_channels, classes_by_name
from actparse.errors import DataError, DurationError, UsageError
from actparse.grammar import Grammar
from actparse.model.default import DefaultModel
from actparse.model.expansion.size import check_size
from actparse.model.schema import Schema
from actparse.model.task.task import Task
from actparse.training.prediction_detectors import trusting_detector
from actparse.training.task.learning import learn_task, task_from_durations

# Where even the shortest step has this many frames, whole recordings are parsed in cells.
_LONG_STEP, _CELLS_PER_LONG_STEP, _MOST_STRIDE = 2048, 256, 1024


def from_grammar(
    grammar: Grammar,
    durations: Mapping[str, float],
    *,
    rate: float | None = None,
    channels: Sequence[str] | None = None,
) -> DefaultModel:
    """Make a model that cleans another model's output, from a grammar and rough lengths.

    Parameters
    ----------
    grammar : Grammar
        The order of the steps.
    durations : mapping of str to float
        Each action's rough length: in seconds given a `rate`, else in frames.
    rate : float, optional
        Frames per second.
    channels : sequence of str, optional
        The other model's classes, in its order. They must be named after the actions, which are
        the default. What probabilities or labels leave over is background; logits need a channel
        for it.

    Returns
    -------
    DefaultModel
        It parses and tracks (frames, channels) probabilities or logits, or one label a frame.

    Raises
    ------
    DurationError
        If an action has no duration, or one that is not above 0.
    DataError
        If no channel is named after an action.

    Examples
    --------
    >>> model = from_grammar(Grammar.from_text("Tea -> boil pour"), {"boil": 4, "pour": 3})
    >>> [step.label for step in model.parse(["boil"] * 4 + ["pour"] * 3).segments]
    ['boil', 'pour']
    """
    if not isinstance(grammar, Grammar):
        raise UsageError("Make the grammar with Grammar.from_text(text) or Grammar.read(path).")
    _check_rate(rate)
    for action, length in durations.items():
        if not _is_positive(length):
            raise DurationError(f"The duration of {action!r} must be above 0, not {length!r}.")
    frames = {action: length * (rate or 1) for action, length in durations.items()}
    task = task_from_durations(grammar, frames)
    return _trusting(task, tuple(grammar.actions if channels is None else channels), rate)


def from_labels(
    labels: Iterable[Sequence[Segment] | Sequence[str]],
    grammar: Grammar | None = None,
    *,
    rate: float | None = None,
    channels: Sequence[str] | None = None,
) -> DefaultModel:
    """Make a model that cleans another model's output, from true labels and no signal.

    Parameters
    ----------
    labels : iterable
        For each recording, its `(label, start, end)` in frames at `rate`, with gaps for
        background, or one label a frame.
    grammar : Grammar, optional
        The order of the steps. By default it is learned, like their lengths.
    rate : float, optional
        Frames per second.
    channels : sequence of str, optional
        The other model's classes, in its order. They must be named after the actions, which are
        the default. What probabilities or labels leave over is background; logits need a channel
        for it.

    Returns
    -------
    DefaultModel
        It parses and tracks (frames, channels) probabilities or logits, or one label a frame.

    Raises
    ------
    DataError
        If no step is labelled, or no channel is named after an action.
    UsageError
        If the labels have another form.

    Examples
    --------
    >>> from_labels([[("boil", 0, 40), ("pour", 40, 70)]]).actions
    ('boil', 'pour', 'background')
    """
    _check_rate(rate)
    covered = [_covering(given) for given in labels]
    named = {segment.label for segments in covered for segment in segments}
    steps = sorted(named.union(grammar.actions if grammar else ()) - {BACKGROUND, UNKNOWN})
    task = learn_task(covered, (*steps, BACKGROUND), grammar)
    for note in task.notes:
        logging.getLogger("actparse").warning("%s", note)
    return _trusting(task, tuple(steps if channels is None else channels), rate)


def _covering(given: Any) -> Sequence[Segment]:
    """A recording with no signal checks the labels and fills their gaps."""
    try:
        frames = len(given) if isinstance(given[0], str) else max(end for _, _, end in given)
        signal = np.zeros((frames, 1))
    except (LookupError, TypeError, ValueError):
        raise UsageError(
            "Give each recording's labels as a list of (label, start, end) in frames, or as one "
            "label per frame. For a Recording, pass its .labels."
        ) from None
    return Recording(signal, labels=given).labels or ()


def _trusting(task: Task, channels: tuple[str, ...], rate: float | None) -> DefaultModel:
    check_size(task.graph)
    if (shortest := min(length.median for length in task.lengths.values())) >= _LONG_STEP:
        task = replace(task, stride=min(int(shortest / _CELLS_PER_LONG_STEP), _MOST_STRIDE))
    given, channels = channels, class_channels(channels, task.actions)
    classes = classes_by_name(channels, task.actions)
    for action, place in zip(task.actions, classes, strict=True):
        if place < 0 and action != BACKGROUND:
            raise DataError(
                f"No channel is named after the action {action!r}; there are "
                f"{', '.join(given)}. Rename one, or learn the pairing from labels with fit."
            )
    background = task.actions.index(BACKGROUND)
    detector = trusting_detector(classes, len(channels), background, task.timing.usual)
    return DefaultModel(Schema(task.actions, channels, rate), task, detector, detector)


def _check_rate(rate: float | None) -> None:
    if not (rate is None or _is_positive(rate)):
        raise UsageError(f"The rate must be a number of frames per second above 0, not {rate!r}.")


def _is_positive(number: object) -> bool:
    return isinstance(number, Real) and 0 < float(number) < math.inf
