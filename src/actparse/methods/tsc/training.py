"""Training TSC. The clusters are found without labels, which serve only to name them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from actparse.arrays import Floats, Ints
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.errors import UsageError
from actparse.grammar import Grammar
from actparse.methods.channels import Scaling, clip_glitches
from actparse.methods.examples import examples_by_action
from actparse.methods.mixture import Mixture
from actparse.methods.mixture_fitting import fit_dirichlet_process
from actparse.methods.options import read_options
from actparse.methods.tsc.clusters import (
    StateSpace,
    TransitionClusters,
    forward_fill,
    transition_frames,
)
from actparse.methods.tsc.model import NamedClusters, TscModel
from actparse.methods.tsc.options import TscOptions
from actparse.model.schema import Schema

_REGIMES_PER_COMPONENT = 2  # a step has more than one regime, such as a reach and a return
_MOST_TIME_CLUSTERS = 3  # a task seldom passes through one transition state more often


def train_tsc(
    recordings: Sequence[Recording], schema: Schema, grammar: Grammar | None, **options: Any
) -> TscModel:
    """A model of recordings that fit `schema`. The `options` are those of `TscOptions`."""
    chosen = read_options(TscOptions, TscModel.method, options)
    if grammar is not None:
        raise UsageError("The method tsc cannot use a grammar. Leave it out.")
    signals = [recording.values for recording in recordings]
    clusters = _cluster_transitions(signals, chosen.components or len(schema.actions), chosen)
    return TscModel(schema, _name_clusters(clusters, recordings, schema.actions))


def _fit_state_space(signals: Sequence[Floats], options: TscOptions) -> StateSpace:
    values = clip_glitches(np.concatenate(signals))
    centre = Scaling.of(values).centre
    analysis = PCA(min(options.dimensions, *values.shape), svd_solver="covariance_eigh")
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant signal has no variance
        analysis.fit(np.nan_to_num(values - centre))
    return StateSpace(centre, analysis.components_.T, options.window)


def _cluster_transitions(
    signals: Sequence[Floats], components: int, options: TscOptions
) -> TransitionClusters:
    space, seed = _fit_state_space(signals, options), options.seed
    states = [space.states(forward_fill(values, space.centre)) for values in signals]
    most_regimes = _REGIMES_PER_COMPONENT * components
    regimes = fit_dirichlet_process(np.concatenate(states), most_regimes, seed)
    transitions = [transition_frames(regimes, own) for own in states]
    frames = np.concatenate(transitions)
    if not len(frames):
        return TransitionClusters(space, regimes, regimes, [], [])
    sources = np.repeat(np.arange(len(signals)), [len(own) for own in transitions])
    at_transitions = np.concatenate([own[at] for own, at in zip(states, transitions, strict=True)])
    by_state = fit_dirichlet_process(at_transitions, components, seed)
    component_of = by_state.assign(at_transitions)

    by_time, opens, count = [], [], 0
    for component in range(len(by_state)):
        own = component_of == component
        mixture, shares = _cluster_times(frames[own], sources[own], len(signals), seed)
        kept = (shares > 0) & (shares >= options.pruning)
        by_time.append(mixture)
        opens.append(kept * (count + kept.cumsum()))
        count += int(kept.sum())
    return TransitionClusters(space, regimes, by_state, by_time, opens)


def _cluster_times(
    frames: Ints, sources: Ints, recordings: int, seed: int
) -> tuple[Mixture, Floats]:
    """A mixture of transitions' frames, and the share of the recordings in each component."""
    times = frames[:, None].astype(float)
    rows = times if len(times) else np.zeros((1, 1))
    mixture = fit_dirichlet_process(rows, _MOST_TIME_CLUSTERS, seed)
    occurs = np.zeros((len(mixture), recordings), dtype=bool)
    occurs[mixture.assign(times), sources] = True
    return mixture, occurs.mean(axis=1)


def _name_clusters(
    clusters: TransitionClusters, recordings: Sequence[Recording], actions: Sequence[str]
) -> NamedClusters:
    counts = np.zeros((len(clusters), len(actions)))
    counts[:, actions.index(BACKGROUND)] = 1e-6  # names a cluster that has no labelled frame
    found = [clusters.segment_clusters(recording.values) for recording in recordings]
    lengths = np.ones(len(actions))
    for action, examples in examples_by_action(recordings).items():
        column = actions.index(action)
        covered = np.concatenate([found[n][start:end] for n, start, end in examples])
        counts[:, column] += np.bincount(covered, minlength=len(clusters))
        lengths[column] = len(covered) / len(examples)
    return NamedClusters(clusters, counts / counts.sum(axis=1, keepdims=True), lengths)
