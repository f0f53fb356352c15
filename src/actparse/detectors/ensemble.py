"""The default classifier: two forests and a network for each fold, blended."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.detectors.forest import Forest, grow_forest, join_forests, vote
from actparse.detectors.network import Networks, join_networks, predict, train_network
from actparse.jit import kernel
from actparse.training.training_set import Lesson

_PHASE_TREES = 50
_START_TREES = 100
_PHASE_LEAF = 5
_START_LEAF = 3
_NETWORK_INPUTS = 384
# A class that no tree voted for is rare, not impossible.
_DOUBT = np.float32(1e-3)


class Ensemble(NamedTuple):
    """A forest for each head, and networks for both. The second head begins at column `split`."""

    phases: Forest
    starts: Forest
    networks: Networks
    split: int


def train_ensembles(lesson: Lesson, codes: Ints, stage: str) -> dict[int, Ensemble]:
    """For each fold, an ensemble that has not seen it, or one for all if there is a single fold."""
    folds = np.unique(np.concatenate(lesson.folds)).tolist()
    columns = np.random.default_rng(0).permutation(codes.shape[1])
    shuffled, row_folds = codes.take(columns, axis=1), lesson.row_folds
    train = partial(_train, shuffled, columns, lesson.wanted, row_folds, lesson.heads, len(folds))
    # Spare cores would go to BLAS, whose sums then depend on their number.
    with parallel.using(jobs=min(parallel.cores(), len(folds))):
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
    return Ensemble(forests[0], forests[1], network, heads[1].start)


def join_ensembles(ensembles: Sequence[Ensemble]) -> Ensemble:
    """The folds' ensembles as one, which has seen every frame."""
    return Ensemble(
        join_forests([each.phases for each in ensembles]),
        join_forests([each.starts for each in ensembles]),
        join_networks([each.networks for each in ensembles]),
        ensembles[0].split,
    )


@kernel
def classify(ensemble: Ensemble, codes: Ints) -> Floats:
    """(rows, classes): both heads' probabilities, a geometric mean of the trees' and networks'."""
    split, shape = ensemble.split, (len(codes), ensemble.networks.second.shape[2])
    out, networks = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    vote(ensemble.phases, codes, out, 0)
    vote(ensemble.starts, codes, out, split)
    predict(ensemble.networks, split, codes, networks)
    for row in range(len(out)):
        for begin, end in ((0, split), (split, shape[1])):
            total = np.float32(0)
            for kind in range(begin, end):
                both = (out[row, kind] + _DOUBT) * (networks[row, kind] + _DOUBT / np.float32(10))
                out[row, kind] = np.sqrt(both)
                total += out[row, kind]
            for kind in range(begin, end):
                out[row, kind] /= total
    return out
