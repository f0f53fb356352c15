"""Training SIN, with the grammar and detector that label held-out recordings best."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import eq
from typing import Any

import numpy as np

from actparse import progress
from actparse.data.evidence import Evidence
from actparse.data.folds import hold_out
from actparse.data.recording import Recording
from actparse.errors import NoParseError
from actparse.grammar import Grammar
from actparse.inference.parser import Parser
from actparse.methods.background import SeenBackground
from actparse.methods.examples import check_grammar, step_sequences
from actparse.methods.options import read_options
from actparse.methods.sin.detectors import SinDetector, WordDetector
from actparse.methods.sin.model import SinModel
from actparse.methods.sin.options import SinOptions
from actparse.methods.sin.training.candidates import (
    DetectorTrainer,
    GrammarTrainer,
    candidate_detectors,
    candidate_grammars,
)
from actparse.methods.sin.training.durations import learn_durations
from actparse.model.schema import Schema

_HELD_OUT_SHARE = 1 / 4  # the last ones, since neighbouring recordings are often of one person
_MOST_HELD_OUT = 4  # each is parsed with every pair of a grammar and a detector
_FAVOUR_INDUCED = 1.03  # it forecasts and reads better than transitions, so it wins a near tie


def train_sin(
    recordings: Sequence[Recording], schema: Schema, grammar: Grammar | None, **options: Any
) -> SinModel:
    """A model of recordings that fit `schema`. The `options` are those of `SinOptions`."""
    chosen = read_options(SinOptions, SinModel.method, options)
    grammars = candidate_grammars(grammar, chosen)
    detectors = candidate_detectors(recordings, schema.actions, chosen)
    if grammar is not None:
        check_grammar(grammar, recordings)
    background = SeenBackground.learn(recordings)
    make_grammar, make_detector = _select(recordings, schema, background, grammars, detectors)
    grammar, detector = make_grammar(recordings), make_detector(recordings)
    return _assemble(recordings, schema, background, grammar, detector)


def _select(
    recordings: Sequence[Recording],
    schema: Schema,
    background: SeenBackground,
    grammars: Sequence[GrammarTrainer],
    detectors: Sequence[DetectorTrainer],
) -> tuple[GrammarTrainer, DetectorTrainer]:
    """The pair that labels the most held-out frames right, or the first if nothing can tell."""
    held_out = min(math.ceil(_HELD_OUT_SHARE * len(recordings)), _MOST_HELD_OUT)
    fold = hold_out([number < held_out for number in reversed(range(len(recordings)))])[-1]
    train, test = ([recordings[number] for number in numbers] for numbers in fold)
    correct = np.zeros((len(grammars), len(detectors)))
    if correct.size > 1 and step_sequences(train):
        tried = [make_grammar(train) for make_grammar in grammars]
        for column, make_detector in enumerate(detectors):
            detector = make_detector(train)
            models = [_assemble(train, schema, background, each, detector) for each in tried]
            for recording in test:
                evidence = models[0].evidence(recording.values)
                correct[:, column] += [_correct(m.parser, evidence, recording) for m in models]
            progress.report("Choosing a detector", column + 1, len(detectors))
    correct[0] *= _FAVOUR_INDUCED
    row, column = divmod(int(correct.argmax()), len(detectors))
    return grammars[row], detectors[column]


def _assemble(
    recordings: Sequence[Recording],
    schema: Schema,
    background: SeenBackground,
    grammar: Grammar,
    detector: SinDetector,
) -> SinModel:
    bounded = isinstance(detector, WordDetector)
    durations = learn_durations(recordings, schema.actions, bounded=bounded)
    return SinModel(schema, grammar, background, durations, detector)


def _correct(parser: Parser, evidence: Evidence, recording: Recording) -> int:
    """How many frames are labelled right."""
    try:
        return sum(map(eq, parser.parse(evidence).labels(), recording.frame_labels()))
    except NoParseError:
        return 0
