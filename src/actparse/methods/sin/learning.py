"""SIN's options, and learning its grammar, durations and detector."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from actparse.arrays import Floats
from actparse.data.durations import Duration
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.errors import UsageError
from actparse.grammar import Grammar
from actparse.methods import signals
from actparse.methods.options import check_number
from actparse.methods.sin.boundaries import Boundaries
from actparse.methods.sin.detector import Detector
from actparse.methods.sin.events import Events
from actparse.methods.sin.words import Words

Learned = TypeVar("Learned")
Learner = Callable[[Sequence[Recording]], Learned]

DETECTORS: dict[str, Any] = {kind.name: kind for kind in (Events, Words, Boundaries)}

_ADDED_DEVIATION = 0.45  # of the mean: a few examples understate how far people differ
_SHORTEST = 0.8  # of the shortest example
_LONGEST = 4.0  # deviations past the mean, for interval scores
_NULLS = ("best", "mean")
_MOST_HANDS = 4
_GAIN_OF_EVENTS = 1.5  # in nats a start


@dataclass(frozen=True)
class SinOptions:
    """Options that are None are chosen from the data, or to suit the detector."""

    evidence: str | None = None  # a name in DETECTORS
    power: float | None = None  # the exponent of 7.1 and 7.2, and M of 7.3
    normalise: bool = False  # words: divide by the sum over all detectors
    words: int = 100
    null: str | None = None  # words: which detector's expected score is the null value
    motion: bool = True  # words: cluster each frame together with its latest change
    shared: Mapping[str, Any] | None = None  # events: each action's bin
    parts: int | None = None  # a grammar of N parts from the training recordings
    activities: Mapping[str, str] | None = None  # an exemplar grammar: each recording's activity

    def __post_init__(self) -> None:
        for name, allowed in (("evidence", tuple(DETECTORS)), ("null", _NULLS)):
            if (value := getattr(self, name)) not in (None, *allowed):
                raise UsageError(
                    f"The option {name} must be one of {', '.join(allowed)}, not {value!r}."
                )
        if self.shared is not None and self.evidence not in (None, Events.name):
            raise UsageError(f"The option shared is for events, not for {self.evidence}.")
        check_number(self, "power", 0.01, 1000)
        check_number(self, "words", 1, 10_000, whole=True)
        check_number(self, "parts", 1, 1000, whole=True)
        for name in ("normalise", "motion"):
            if not isinstance(value := getattr(self, name), bool):
                raise UsageError(f"The option {name} must be true or false, not {value!r}.")
        for name, example in (("shared", '"cut": "bin 1"'), ("activities", '"take_1": "tea"')):
            if not isinstance(getattr(self, name), Mapping | None):
                raise UsageError(f"The option {name} must be a mapping, such as {{{example}}}.")


def grammar_learners(given: Grammar | None, options: SinOptions) -> list[Learner[Grammar]]:
    """The grammar that was given or asked for, or else two to choose from.

    A parse cannot depart from its grammar, so an induced one must beat plain transitions.
    """
    from actparse.grammar import induction

    parts, activities = options.parts, options.activities
    if sum(choice is not None for choice in (given, parts, activities)) > 1:
        raise UsageError("Give only one of a grammar, the option parts and the option activities.")
    if given is not None:
        return [lambda _: given]
    if parts is not None:
        return [lambda taught: induction.from_parts(signals.step_sequences(taught), parts)]
    if activities is not None:
        return [partial(_exemplars, activities)]
    return [
        lambda taught: induction.induce(signals.step_sequences(taught)),
        lambda taught: induction.smoothed_transitions(signals.step_sequences(taught)),
    ]


def detector_learners(
    recordings: Sequence[Recording], actions: Sequence[str], options: SinOptions
) -> list[Learner[Detector]]:
    """Position events if the points tell where steps start, or else detectors to choose from."""
    if options.evidence in (None, Events.name) and (
        events := _events(recordings, actions, options)
    ):
        return [lambda _: events]
    learners: list[Learner[Detector]] = []
    if options.evidence != Boundaries.name:
        nulls = [null for null in _NULLS if options.null in (None, null)]
        learners += [partial(_words, actions, options, null) for null in nulls]
    if options.evidence != Words.name:
        learners.append(partial(Boundaries.learn, actions=actions, power=options.power or 10.0))
    return learners


def learn_durations(
    recordings: Sequence[Recording], actions: Sequence[str], *, bounded: bool
) -> dict[str, Duration]:
    """Section 4.1's truncated Gaussians. `bounded` ends them, which bounds interval scoring."""
    lengths, usual = signals.lengths_by_action(recordings), signals.usual_length(recordings)
    durations = {}
    for action in actions:
        found = lengths.get(action, np.array([usual]))
        if action != BACKGROUND:
            durations[action] = _gaussian(found, bounded)
        elif bounded:
            # Background may repeat, so a short reach does not limit its length.
            longest = round(2 * usual)
            durations[action] = Duration(np.full(longest + 1, 1 / longest))
        else:
            durations[action] = Duration.geometric(float(found.mean()))
    return durations


def _events(
    recordings: Sequence[Recording], actions: Sequence[str], options: SinOptions
) -> Events | None:
    """Position events, if they were asked for or the points tell where steps start."""
    points = np.array(signals.find_points(recordings[0].channels))
    asked = options.evidence == Events.name or options.shared is not None
    measured = len(points) and any(
        np.isfinite(recording.values[:, points]).all(axis=2).any() for recording in recordings
    )
    if asked and not measured:
        raise UsageError(
            "Position events need measured points, in channels named like hand_x and hand_y. "
            "Rename the channels, or use evidence=words."
        )
    if not (asked or (measured and len(points) <= _MOST_HANDS)):
        return None
    events = Events.learn(recordings, actions, points, options.shared, options.power or 1.0)
    return events if asked or events.gain > _GAIN_OF_EVENTS else None


def _exemplars(activities: Mapping[str, str], recordings: Sequence[Recording]) -> Grammar:
    from actparse.grammar.induction import from_exemplars

    names = [recording.name for recording in recordings if signals.step_sequences([recording])]
    if absent := [name for name in names if name not in activities]:
        raise UsageError(f"The option activities lacks the recordings {', '.join(absent)}.")
    return from_exemplars(signals.step_sequences(recordings), [str(activities[n]) for n in names])


def _words(
    actions: Sequence[str], options: SinOptions, null: str, recordings: Sequence[Recording]
) -> Words:
    durations = learn_durations(recordings, actions, bounded=True)
    return Words.learn(
        signals.cut_background(recordings),
        actions,
        words=options.words,
        motion=options.motion,
        reach=max(len(duration.table) - 1 for duration in durations.values()),
        power=options.power or 2.0,
        normalise=options.normalise,
        null=null,
    )


def _gaussian(lengths: Floats, bounded: bool) -> Duration:
    mean = float(lengths.mean())
    deviation = float(np.hypot(lengths.std(), _ADDED_DEVIATION * mean))
    duration = Duration.gaussian(mean, deviation, minimum=max(int(_SHORTEST * lengths.min()), 1))
    if not bounded:
        return duration
    table = duration.probabilities(int(max(mean + _LONGEST * deviation, lengths.max())) + 2)
    return Duration(table / table.sum())
