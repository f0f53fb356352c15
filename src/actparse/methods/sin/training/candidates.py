"""The grammars and detectors that SIN's options leave to choose from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from actparse.data.recording import Recording
from actparse.errors import UsageError
from actparse.grammar import Grammar, induction
from actparse.methods.channels import point_columns
from actparse.methods.examples import step_sequences
from actparse.methods.sin.detectors import EventDetector, SinDetector
from actparse.methods.sin.options import NULL_VALUES, SinOptions
from actparse.methods.sin.training.boundaries import train_boundaries
from actparse.methods.sin.training.events import train_events
from actparse.methods.sin.training.words import train_words

GrammarTrainer = Callable[[Sequence[Recording]], Grammar]
DetectorTrainer = Callable[[Sequence[Recording]], SinDetector]

_MOST_HANDS = 4  # two people's. More points are a body's, and its nearest joint means little
_LEAST_EVENT_GAIN = 1.5  # nats: a start scores about 4.5 times as high as an ordinary frame


def candidate_grammars(given: Grammar | None, options: SinOptions) -> list[GrammarTrainer]:
    """The grammar that was given or asked for, or else an induced one and plain transitions.

    A parse cannot depart from its grammar, and an induced one may prove too strict.
    """
    parts, activities = options.parts, options.activities
    if sum(choice is not None for choice in (given, parts, activities)) > 1:
        raise UsageError("Give only one of a grammar, the option parts and the option activities.")
    if given is not None:
        return [lambda _: given]
    if parts is not None:
        return [lambda recordings: induction.from_parts(step_sequences(recordings), parts)]
    if activities is not None:
        return [partial(_exemplar_grammar, activities)]
    return [
        lambda recordings: induction.induce(step_sequences(recordings)),
        lambda recordings: induction.smoothed_transitions(step_sequences(recordings)),
    ]


def candidate_detectors(
    recordings: Sequence[Recording], actions: Sequence[str], options: SinOptions
) -> list[DetectorTrainer]:
    """Position events if the points tell where steps start, or else words and boundaries."""
    if options.evidence in (None, "events") and (events := _events(recordings, actions, options)):
        return [lambda _: events]
    trainers: list[DetectorTrainer] = []
    if options.evidence != "boundaries":
        trainers += [
            partial(train_words, actions=actions, options=replace(options, null=null))
            for null in NULL_VALUES
            if options.null in (None, null)
        ]
    if options.evidence != "words":
        trainers.append(partial(train_boundaries, actions=actions, options=options))
    return trainers


def _events(
    recordings: Sequence[Recording], actions: Sequence[str], options: SinOptions
) -> EventDetector | None:
    """Position events, if they were asked for or the points tell where steps start."""
    points = point_columns(recordings[0].channels)
    asked = options.evidence == "events" or options.shared is not None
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
    detector, gain = train_events(recordings, actions, points, options)
    return detector if asked or gain > _LEAST_EVENT_GAIN else None


def _exemplar_grammar(activities: Mapping[str, str], recordings: Sequence[Recording]) -> Grammar:
    names = [recording.name for recording in recordings if step_sequences([recording])]
    if absent := [name for name in names if name not in activities]:
        raise UsageError(f"The option activities lacks the recordings {', '.join(absent)}.")
    heads = [str(activities[name]) for name in names]
    return induction.from_exemplars(step_sequences(recordings), heads)
