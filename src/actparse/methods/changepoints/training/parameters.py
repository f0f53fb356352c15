"""From labelled recordings to the task network and the parameters of a particle search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from actparse import progress
from actparse.data.durations import Duration
from actparse.data.recording import Recording
from actparse.grammar import Grammar
from actparse.grammar.induction import task_network
from actparse.methods.background import SeenBackground
from actparse.methods.changepoints.actions import BinnedActions
from actparse.methods.changepoints.features import GroupedFeatures
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.parameters import ChangepointParameters
from actparse.methods.changepoints.sub_classifiers import (
    RaptorSubClassifiers,
    SklearnSubClassifiers,
)
from actparse.methods.changepoints.training.sub_classifiers import (
    ExampleFeatures,
    calibrate_threshold,
    fit_sub_classifiers,
)
from actparse.methods.channels import point_columns
from actparse.methods.examples import (
    check_grammar,
    examples_by_action,
    lengths_by_action,
    split_background,
    step_sequences,
    usual_length,
)
from actparse.model.schema import Schema

_CHANGES_PER_STEP = 15  # a feature's change is over about one of the paper's 15 bins


def task_grammar(recordings: Sequence[Recording], given: Grammar | None) -> Grammar:
    """The given grammar, or else the clique/chain network of the recordings' orders (III-D)."""
    grammar = given or task_network(step_sequences(recordings))
    check_grammar(grammar, recordings)
    return grammar


def train_parameters(
    recordings: Sequence[Recording], schema: Schema, options: SearchOptions, estimator: Any
) -> ChangepointParameters:
    """Learn from recordings that fit `schema`. A user's `estimator` is fitted in place."""
    background, usual = SeenBackground.learn(recordings), usual_length(recordings)
    recordings = split_background(recordings)
    actions = _bin_actions(recordings, schema.actions, options.bins, usual)
    change_frames = max(round(usual / _CHANGES_PER_STEP), 1)
    features = GroupedFeatures(len(schema.channels), point_columns(schema.channels), change_frames)

    rows = [features.of_recording(recording.values) for recording in recordings]
    by_action = examples_by_action(recordings)
    examples = [
        ExampleFeatures(action, rows[number][start:end])
        for action, name in enumerate(schema.actions)
        for number, start, end in by_action.get(name, ())
    ]
    if options.threshold is None:
        threshold = calibrate_threshold(examples, actions.offsets, features.edges, estimator)
        options = replace(options, threshold=threshold)
    progress.report("Learning sub-classifiers", 1, 2)
    fitted = fit_sub_classifiers(examples, actions.offsets, features.edges, estimator)
    progress.report("Learning sub-classifiers", 2, 2)
    raptor = fitted if isinstance(fitted, RaptorSubClassifiers) else None
    priors = fitted.priors if isinstance(fitted, SklearnSubClassifiers) else None
    return ChangepointParameters(options, background, features, actions, raptor, priors)


def _bin_actions(
    recordings: Sequence[Recording], names: Sequence[str], most_bins: int, usual: float
) -> BinnedActions:
    """An action without examples has no bins, and the `usual` length."""
    found = lengths_by_action(recordings)
    lengths = [found.get(name, np.array([usual])) for name in names]
    medians = np.array([np.median(own) for own in lengths])
    bins = np.minimum(medians.astype(int), most_bins) * [name in found for name in names]
    return BinnedActions(
        offsets=np.append(0, bins.cumsum()),
        durations=[Duration.learn(own) for own in lengths],
        lengths=medians,
        lifetimes=np.array([own.max() + own.std() ** 0.5 for own in lengths]),  # as in III-H
    )
