"""Setting the thresholds for gaps, pauses and novelty beyond all that training holds."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.data.runs import has_value, true_runs
from actparse.detectors.windows.anomalies import AnomalyThresholds, excess, spread
from actparse.features.pipeline import FeaturePipeline
from actparse.features.windows import WindowBuffer, push
from actparse.jit import kernel
from actparse.training.settings import AnomalySettings
from actparse.training.training_set import TrainingSet

# Rounding in the running sums leaves a frozen signal about this much spread.
_ROUNDING = 1e-4


def learn_thresholds(
    data: TrainingSet, pipeline: FeaturePipeline, codes: Ints
) -> AnomalyThresholds:
    """`codes` are the features of the training rows."""
    settings, unit = data.settings.anomalies, data.unit
    span = settings.still_units * unit
    spreads = np.concatenate([_spreads(pipeline, pipeline.buffer(), x, span) for x in data.values])
    spreads = spreads[np.isfinite(spreads)]
    stillest = float(np.quantile(spreads, settings.still_share)) if len(spreads) else 0.0
    stillness = settings.still_factor * stillest
    repeats = max(_longest_run(_repeated(values)) for values in data.values)
    gap = max(_longest_run(~has_value(values)) for values in data.values)
    return AnomalyThresholds(
        span,
        stillness if stillness > _ROUNDING else 0.0,
        2 * repeats + max(2 * unit, settings.least_repeats),
        min(max(2 * gap, pipeline.signals.patience), settings.most_gap_units * unit),
        *_novelty(codes, data.rows.folds, settings),
        settings.baseline_factor,
        settings.baseline_units * unit,
        settings.reward,
        settings.start_while_still,
        settings.idle_margin,
        settings.idle_gain,
    )


def _novelty(codes: Ints, folds: Ints, settings: AnomalySettings) -> tuple[Ints, float]:
    """The features' ranges, and a limit well beyond how far each fold lies outside the others'."""
    parts = [codes[folds == fold] for fold in np.unique(folds)]
    ranges = np.array([_ranges(part) for part in parts])
    excesses: list[Floats] = [np.zeros(1)]
    for fold, part in enumerate(parts if len(parts) > 1 else ()):
        excesses.append(excess(_widest(np.delete(ranges, fold, axis=0)), part))
    usual = float(np.quantile(np.concatenate(excesses), 1 - settings.novelty_share))
    return _widest(ranges), max(settings.novelty_factor * usual, settings.least_novelty)


def _longest_run(marks: Bools) -> int:
    return int(np.diff(true_runs(marks)).max(initial=0))


def _repeated(values: Floats) -> Bools:
    """Whether each frame after the first measured something, and all of it as before."""
    measured = np.isfinite(values[1:])
    return ((values[1:] == values[:-1]) | ~measured).all(axis=1) & measured.any(axis=1)


def _ranges(codes: Ints) -> Ints:
    # Subtracting 1 wraps the code for missing round to the top, out of the minimum's way.
    return np.stack([(codes - np.int8(1)).min(axis=0) + np.int8(1), codes.max(axis=0)])


def _widest(ranges: Ints) -> Ints:
    return np.stack([ranges[:, 0].min(axis=0), ranges[:, 1].max(axis=0)])


@kernel
def _spreads(pipeline: FeaturePipeline, buffer: WindowBuffer, values: Floats, span: int) -> Floats:
    out, signals, windows = np.empty(len(values)), pipeline.signals, pipeline.windows
    for frame in range(len(values)):
        push(signals, windows, buffer, values[frame])
        out[frame] = spread(buffer, span)
    return out
