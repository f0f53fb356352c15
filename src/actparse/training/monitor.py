"""Learning what the training signals are like, so that others can be told from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.runs import has_value, true_runs
from actparse.data.segments import BACKGROUND
from actparse.detectors.classifiers.forest import PackedForest, join_forests
from actparse.detectors.monitor.adaptation import ChannelProfile, quantiles_of
from actparse.detectors.monitor.familiarity import FamiliarityModel, are_judged
from actparse.detectors.monitor.glitches import GlitchFilter
from actparse.detectors.monitor.monitor import SignalModel, SignalMonitor
from actparse.features.pipeline import FeaturePipeline
from actparse.training.classifiers.forest import grow_forest
from actparse.training.corruption import CORRUPTIONS
from actparse.training.settings import MonitorSettings
from actparse.training.training_set import TrainingSet
from actparse.training.windows import overview

_SAMPLE_VALUES = 4_000_000


def learn_monitor(data: TrainingSet, *, of_signals: bool) -> SignalMonitor:
    """Another model's predictions are no sensor's signals, and are only watched for gaps."""
    settings = data.settings.monitor
    runs = [np.diff(true_runs(~has_value(values))) for values in data.values]
    gaps = np.append(np.concatenate(runs), 0)
    usual = int(np.quantile(gaps, settings.usual_share))
    brief = min(usual, round(settings.brief_gap_seconds * (data.recordings[0].rate or 30)))
    usual = min(
        max(usual, data.unit * settings.least_gap_units), data.unit * settings.most_gap_units
    )
    return SignalMonitor(brief, usual, _learn_signal_model(data) if of_signals else None)


def _learn_signal_model(data: TrainingSet) -> SignalModel:
    settings, signals = data.settings.monitor, data.signals
    rests = [
        end - start for each in data.labels for label, start, end in each if label == BACKGROUND
    ]
    longest = max(
        np.quantile([0, *rests], settings.usual_share), settings.least_background_units * data.unit
    )
    return SignalModel(
        learn_glitches(data.values, signals.vectors, signals.patience, settings),
        learn_profile(data),
        learn_familiarity(data),
        settings.least_gain,
        settings.clear_gain,
        float(longest),
    )


def learn_glitches(
    values: Sequence[Floats], vectors: Ints, patience: int, settings: MonitorSettings
) -> GlitchFilter:
    """`vectors` has the channels of each vector, padded with -1."""
    sample = _sample(values)
    ordered = np.sort(sample, axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    outer = np.floor(last * settings.wild_share).astype(int)
    low, high = (ordered[rows, np.arange(len(last))] for rows in (outer, last - outer))
    with np.errstate(over="ignore"):
        # A channel that is nearly always the same, such as a switch, may change to anything.
        margin = np.where(high > low, settings.wild_ranges * (high - low), np.inf)
        limits = np.nan_to_num([low, high]) + np.array([-margin, margin])
    groups = np.zeros(len(last), np.int64)
    groups[:] = np.setdiff1d(np.arange(len(last)), vectors).max(initial=0)
    for members in vectors:
        groups[members[members >= 0]] = members[0]
    for group in np.unique(groups):
        if (sample[:, groups == group] == 0).all(axis=1).mean() > settings.zero_share:
            groups[groups == group] = -1
    return GlitchFilter(limits, patience, groups)


def learn_profile(data: TrainingSet) -> ChannelProfile:
    """The channels' quantiles, and how far augmentation strayed from them."""
    settings, channels = data.settings.monitor, data.channels
    quantiles = np.nan_to_num(quantiles_of(_sample(data.values)))
    covered = math.exp(settings.covered_gain), settings.covered_offset
    return ChannelProfile(quantiles, channels.deviations, channels.axes, *covered)


def learn_familiarity(data: TrainingSet) -> FamiliarityModel:
    """Trees for each fold, whose votes on that fold say how strange a new recording usually is."""
    settings, rng = data.settings.monitor, np.random.default_rng(2)
    pipeline = data.pipeline(overview(data.unit))
    codes, strange, folds = _examples(data, pipeline, rng)
    columns = rng.permutation(pipeline.width)
    shuffled = codes.take(columns, axis=1)
    share = replace(
        settings.forest, trees=math.ceil(settings.forest.trees / len(data.fold_numbers))
    )
    forests = {
        fold: grow_forest(shuffled, strange, np.flatnonzero(folds != fold), columns, rng, share)
        for fold in data.fold_numbers
    }
    model = FamiliarityModel(
        pipeline,
        PackedForest.of(join_forests(list(forests.values()))),
        settings.vote_units * data.unit,
        settings.span_units // settings.vote_units,
        settings.least_usual,
        settings.least_usual,
        settings.release,
        settings.limit,
    )
    models = {fold: replace(model, forest=PackedForest.of(forests[fold])) for fold in forests}
    levels = np.concatenate(
        [
            model.levels(models[fold].strangeness(data.values[number][begin:end]))
            for number, fold, begin, end in data.parts
        ]
    )
    found = np.quantile(np.append(levels[np.isfinite(levels)], 0), [0.5, settings.usual_share])
    typical, usual = found.clip([settings.least_typical, settings.least_usual], settings.release)
    return replace(model, typical=float(typical), usual=float(usual))


def _examples(
    data: TrainingSet, pipeline: FeaturePipeline, rng: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """Features of stretches of the training clips, whether they were corrupted, and their folds."""
    settings, length = data.settings.monitor, data.settings.monitor.stretch_units * data.unit
    sizes = np.array([len(clip.values) for clip in data.clips])
    codes, strange, folds = [], [], []
    background = data.actions.index(BACKGROUND) * data.settings.sampling.phases
    for turn, place in enumerate(rng.choice(len(sizes), settings.stretches, p=sizes / sizes.sum())):
        clip, begin = data.clips[place], rng.integers(max(sizes[place] - length, 1))
        frames = np.arange(begin, min(begin + length, sizes[place]))
        idle = true_runs(clip.classes[0] == background)
        if len(idle) and rng.random() < settings.idle_share:
            start, end = idle[rng.integers(len(idle))]
            frames = _drawn_out(start, end, length)
        values = clip.values[frames]
        if turn % 2:
            with np.errstate(over="ignore", invalid="ignore"):
                corrupt = CORRUPTIONS[turn // 2 % len(CORRUPTIONS)]
                values = corrupt(values, data.channels, data.signals.vectors, rng)
        chosen = np.arange(0, len(values), max(length // 16, 1))
        rows = pipeline.at(np.ascontiguousarray(values), chosen)
        judged = are_judged(rows)
        codes.append(rows[judged])
        strange += [turn % 2] * judged.sum()
        folds.append(clip.folds[frames[chosen[judged]]])
    return np.concatenate(codes), np.array(strange, np.int32), np.concatenate(folds)


def _drawn_out(start: int, end: int, length: int) -> Ints:
    """`length` frames that run back and forth over the middle of `[start, end)`."""
    middle = np.arange(start + (end - start) // 4, end - (end - start) // 4)
    return np.resize(np.append(middle, middle[-2:0:-1]), length)


def _sample(values: Sequence[Floats]) -> Floats:
    every = 1 + sum(part.size for part in values) // _SAMPLE_VALUES
    return np.concatenate([part[::every] for part in values])
