"""Scores of cells and of starts, learned from the parses of the round before."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.folds import in_blocks, in_turns
from actparse.data.runs import equal_runs
from actparse.data.segments import BACKGROUND
from actparse.training.settings import WeakSettings
from actparse.training.targets import Labels, phase_classes, start_classes
from actparse.training.weak.discriminant import TIMED, FoldDiscriminants
from actparse.training.weak.features import CellFeatures, decoded
from actparse.training.weak.forests import fold_forest_ratios
from actparse.training.weak.sequences import CellSequence

# For each recording, equally many labellings of its cells.
Draws = Sequence[Sequence[Labels]]

_NO_START, _STEP_START, _GAP_START = range(3)
_WEIGHTS = np.geomspace(0.001, 0.5, 19)
_END_CELLS = 2


@dataclass(frozen=True, eq=False)
class CellScorer:
    """Scores have a row for each cell of all `sequences`, and are logs of ratios."""

    sequences: Sequence[CellSequence]
    features: CellFeatures
    actions: Sequence[str]
    settings: WeakSettings

    def frames(self, draws: Draws, phases: int) -> Floats:
        """(cells, actions x phases). With one phase the model is linear, and so slow to stray."""
        classes = self._phase_classes(draws, phases)
        floor = np.float32(np.log(self.settings.frame_floor))
        ratios = [
            np.logaddexp(model.log_ratios(classes, len(self.actions) * phases), floor)
            for model in ([self._linear] if phases == 1 else self._curved)
        ]
        return np.mean(ratios, axis=0)

    def frame_weight(self, frames: Floats, draws: Draws, phases: int) -> float | None:
        """The factor under which summed `frames` best name whole steps, if there are any.

        It is small where steps differ only in how they begin.
        """
        classes = np.where(self._folds == TIMED, -1, self._phase_classes(draws, phases)[0])
        action, phase = np.divmod(classes, phases)
        steps = np.flatnonzero(np.not_equal(self.actions, BACKGROUND))
        by_action = frames.reshape(len(frames), -1, phases)[np.arange(len(frames)), :, phase]
        starts = equal_runs(action)[:, 0]
        starts, sums = action[starts], np.add.reduceat(by_action[:, steps], starts)
        if not (kept := np.isin(starts, steps)).any():
            return None
        truth, sums = steps.searchsorted(starts[kept]), sums[kept]
        prior, rows = np.log(np.bincount(truth, minlength=len(steps)) + 1), np.arange(len(truth))
        fits = [
            log_softmax(prior + weight * sums, axis=1)[rows, truth].sum() for weight in _WEIGHTS
        ]
        # With one action all fit alike, and the largest counts.
        return float(_WEIGHTS[::-1][np.argmax(fits[::-1])])

    def starts(self, draws: Draws) -> Floats:
        """(cells, actions). That something starts is learned from all actions together."""
        settings, count, codes = self.settings, len(self.actions), self.features.codes
        idle, classes = self.actions.index(BACKGROUND), self._start_classes(draws, 1)
        kinds = np.select(
            [classes < 0, classes == count, classes == idle],
            [-1, _NO_START, _GAP_START],
            _STEP_START,
        )
        edges = fold_forest_ratios(
            codes, self._folds, kinds, 3, settings.edge_forest, settings.rows
        )
        edges = np.log(edges + settings.edge_floor)
        codes = codes.take(self._telling_columns(self._start_classes(draws, 0)), axis=1)
        steps = np.where(kinds == _STEP_START, classes, -1)
        which = fold_forest_ratios(
            codes, self._folds, steps, count, settings.action_forest, settings.rows
        )
        scores = edges[:, [_STEP_START]] + settings.action_weight * np.log(
            which + settings.action_floor
        )
        scores[:, idle] = edges[:, _GAP_START]
        return scores - edges[:, [_NO_START]]

    def gaps_resemble_ends(self, draws: Draws) -> bool:
        """Whether the background between steps is like the first and last cells of recordings.

        Where it is not, it has only taken what the steps have in common.
        """
        inner = [np.arange(each[0][0].end, each[0][-1].start) for each in draws]
        offsets = np.cumsum([0, *map(len, self.sequences)])
        rows = np.concatenate([at + cells for at, cells in zip(offsets, inner, strict=False)])
        classes = np.full((1, offsets[-1]), -1)
        classes[0, rows] = self._phase_classes(draws, 1)[0, rows]
        ratios = self._curved[-1].log_ratios(classes, len(self.actions))
        ends = (offsets[:, None] + np.arange(-_END_CELLS, _END_CELLS)).clip(0, offsets[-1] - 1)
        likeness = np.median(ratios[np.unique(ends), self.actions.index(BACKGROUND)])
        return bool(likeness >= self.settings.least_gap_likeness)

    def _phase_classes(self, draws: Draws, phases: int) -> Ints:
        """(draws, cells)."""
        classes = [[phase_classes(one, self.actions, phases) for one in each] for each in draws]
        return np.concatenate(classes, axis=1)

    def _start_classes(self, draws: Draws, reach: int) -> Ints:
        """(cells,), of the first draw."""
        return np.concatenate([start_classes(each[0], self.actions, reach) for each in draws])

    def _telling_columns(self, classes: Ints) -> Ints:
        """The features that vary least among the starts of one action, beside all starts.

        Trees with few examples would otherwise learn the performer's posture.
        """
        idle = self.actions.index(BACKGROUND)
        rows = np.flatnonzero((classes >= 0) & (classes < len(self.actions)) & (classes != idle))
        if not len(rows):
            return np.arange(1)
        values = decoded(self.features.codes[rows])
        _, members, sizes = np.unique(classes[rows], return_inverse=True, return_counts=True)
        means = np.equal.outer(np.arange(len(sizes)), members) @ values / sizes[:, None]
        within = np.square(values - means[members]).sum(axis=0) / max(len(rows) - len(sizes), 1)
        ranks = np.argsort((within + 1) / (values.var(axis=0) + 1e-6), kind="stable")
        return np.sort(ranks[: self.settings.action_features])

    @cached_property
    def _folds(self) -> Ints:
        """By recording, or by stretches of time where there are too few."""
        sizes, count = [len(each) for each in self.sequences], self.settings.folds
        if len(sizes) > 2:
            folds = np.repeat(in_turns(len(sizes), count), sizes)
        else:
            folds = np.concatenate([in_blocks(size, count) for size in sizes])
        timed = np.repeat([each.labels is not None for each in self.sequences], sizes)
        return np.where(timed, TIMED, folds)

    @cached_property
    def _linear(self) -> FoldDiscriminants:
        return FoldDiscriminants(self.features.narrow.components, self._folds, self.settings)

    @cached_property
    def _curved(self) -> list[FoldDiscriminants]:
        views = self.features.narrow, self.features.wide
        return [FoldDiscriminants(np.hstack(view), self._folds, self.settings) for view in views]
