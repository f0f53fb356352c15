"""The default classifier: two forests and a network for each fold, blended."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.detectors.forest import Forest, grow_forest, join_forests, vote
from actparse.detectors.lesson import Lesson
from actparse.detectors.network import Networks, join_networks, predict, train_network
from actparse.jit import kernel

_PHASE_TREES = 50
_START_TREES = 100
_PHASE_LEAF = 5
_START_LEAF = 3
_NETWORK_INPUTS = 384


class Ensemble(NamedTuple):
    """`trust` is the networks' share of each head's probabilities. The second begins at `split`."""

    phases: Forest
    starts: Forest
    networks: Networks
    split: int
    trust: Floats


def train_ensembles(lesson: Lesson, codes: Ints, stage: str) -> dict[int, Ensemble]:
    """For each fold, an ensemble that has not seen it, or one for all if there is a single fold."""
    folds = np.unique(np.concatenate(lesson.folds)).tolist()
    columns = np.random.default_rng(0).permutation(codes.shape[1])
    shuffled, row_folds = codes.take(columns, axis=1), lesson.row_folds
    train = partial(_train, shuffled, columns, lesson.wanted, row_folds, lesson.heads, len(folds))
    return dict(zip(folds, parallel.apply(train, folds, stage=stage), strict=True))


def _train(
    codes: Ints,
    columns: Ints,
    wanted: Ints,
    row_folds: Ints,
    heads: Sequence[slice],
    folds: int,
    fold: int,
) -> Ensemble:
    rng, seen = np.random.default_rng(fold), row_folds != fold
    forests = []
    for classes, trees, leaf in zip(
        wanted, (_PHASE_TREES, _START_TREES), (_PHASE_LEAF, _START_LEAF), strict=True
    ):
        rows = np.flatnonzero(seen & (classes >= 0))
        forests.append(
            grow_forest(codes, classes, rows, columns, rng, trees=trees // folds, leaf=leaf)
        )
    # The network reads the features that the trees found most useful.
    tests, links = np.concatenate([forest.nodes for forest in forests]).T
    uses = np.bincount(tests[links >= 0] >> 9, minlength=len(columns))[columns]
    best = np.sort(np.argsort(-uses, kind="stable")[:_NETWORK_INPUTS])
    network = train_network(codes[:, best][seen], wanted[:, seen], heads, columns[best], rng)
    return Ensemble(forests[0], forests[1], network, heads[1].start, np.full(2, 0.5, np.float32))


def join_ensembles(ensembles: Sequence[Ensemble], trust: Floats) -> Ensemble:
    """The folds' ensembles as one, which has seen every frame."""
    return Ensemble(
        join_forests([each.phases for each in ensembles]),
        join_forests([each.starts for each in ensembles]),
        join_networks([each.networks for each in ensembles]),
        ensembles[0].split,
        trust,
    )


@kernel
def opinions(ensemble: Ensemble, codes: Ints) -> Floats:
    """(2, rows, classes): the probabilities from the forests, and those from the networks."""
    out = np.zeros((2, len(codes), ensemble.networks.second.shape[2]), np.float32)
    vote(ensemble.phases, codes, out[0], 0)
    vote(ensemble.starts, codes, out[0], ensemble.split)
    predict(ensemble.networks, ensemble.split, codes, out[1])
    return out


@kernel
def blend(both: Floats, split: int, trust: Floats) -> Floats:
    """(rows, classes) probabilities from the two `opinions`."""
    out = np.empty(both.shape[1:], np.float32)
    for row in range(len(out)):
        for kind in range(out.shape[1]):
            trees, share = both[0, row, kind], trust[int(kind >= split)]
            out[row, kind] = trees + share * (both[1, row, kind] - trees)
    return out


def learn_trust(both: Floats, classes: Ints, heads: Sequence[slice]) -> Floats:
    """The blend of held-out `opinions` under which each head's true `classes` are likeliest."""
    shares, trust = np.linspace(0.2, 0.8, 7), []
    for head, known in zip(heads, classes, strict=True):
        rows = np.flatnonzero(known >= 0)
        trees, networks = both[:, rows, head.start + known[rows]]
        fits = [np.log(trees + share * (networks - trees) + 1e-3).sum() for share in shares]
        trust.append(shares[np.argmax(fits)])
    return np.array(trust, np.float32)
