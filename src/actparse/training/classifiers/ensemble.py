"""Training one ensemble for each fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from actparse import parallel
from actparse.arrays import Ints
from actparse.detectors.classifiers.ensemble import Ensemble
from actparse.detectors.classifiers.forest import PackedForest
from actparse.training.classifiers.forest import grow_forest
from actparse.training.classifiers.network import train_network
from actparse.training.settings import ClassifierSettings
from actparse.training.training_set import TrainingSet


def train_ensembles(data: TrainingSet, codes: Ints, stage: str) -> dict[int, Ensemble]:
    """For each fold, an ensemble that has not seen it. `codes` are the features of the rows."""
    folds = data.fold_numbers
    columns = np.random.default_rng(0).permutation(codes.shape[1])
    train = _FoldTrainer(
        codes.take(columns, axis=1),
        columns,
        data.rows.targets,
        data.rows.folds,
        data.heads,
        len(folds),
        data.settings.classifiers,
    )
    # Spare cores would go to BLAS, whose sums then depend on their number.
    with parallel.using(jobs=min(parallel.cores(), len(folds))):
        return dict(zip(folds, parallel.apply(train, folds, stage=stage), strict=True))


@dataclass(frozen=True, eq=False)
class _FoldTrainer:
    """The columns of `codes` are shuffled: they are the features `columns`."""

    codes: Ints
    columns: Ints
    targets: Ints
    row_folds: Ints
    heads: Sequence[slice]
    folds: int
    settings: ClassifierSettings

    def __call__(self, fold: int) -> Ensemble:
        codes, columns, settings = self.codes, self.columns, self.settings
        rng, seen = np.random.default_rng(fold), self.row_folds != fold
        forests = []
        for classes, forest in zip(
            self.targets, (settings.phase_forest, settings.start_forest), strict=True
        ):
            rows = np.flatnonzero(seen & (classes >= 0))
            share = replace(forest, trees=max(forest.trees // self.folds, 1))
            forests.append(grow_forest(codes, classes, rows, columns, rng, share))
        # The network reads the features that the trees found most useful.
        tests, links = np.concatenate([forest.nodes for forest in forests]).T
        uses = np.bincount(tests[links >= 0] >> 9, minlength=len(columns))[columns]
        best = np.sort(np.argsort(-uses, kind="stable")[: settings.network.inputs])
        inputs, targets = codes[:, best][seen], self.targets[:, seen]
        network = train_network(inputs, targets, self.heads, columns[best], rng, settings.network)
        phases, starts = map(PackedForest.of, forests)
        return Ensemble(phases, starts, network, self.heads[1].start, settings.smoothing)
