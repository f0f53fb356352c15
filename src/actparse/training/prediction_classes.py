"""Telling another model's output from a sensor's, and which class stands for which action."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.detectors.predictions.names import class_channels, classes_by_name
from actparse.features.predictions import are_probabilities
from actparse.training.targets import frame_actions

_SAMPLE_FRAMES = 20_000
# With fewer actions, a sensor's channels can pair off with them by chance.
_LEAST_UNNAMED_ACTIONS = 5
_PAIRED_SHARE = 0.7


def are_predictions(recordings: Sequence[Recording], actions: Sequence[str]) -> bool:
    """Whether the channels are one class each of a model that predicts these very actions."""
    values, truth = sample_frames(recordings, actions)
    present, channels = np.unique(truth), values.shape[1]
    named = classes_by_name(recordings[0].channels, actions)[present]
    tops = np.nan_to_num(values, nan=-np.inf).argmax(axis=1)
    if channels < 2 or not len(truth):
        return False
    if (named >= 0).sum() >= max(_PAIRED_SHARE * len(present), 2):
        # A sensor can be named after an action too, but then it does not vote against the others.
        recalls = [
            (tops[truth == at] == own).mean() for at, own in zip(present, named, strict=True)
        ]
        few_others = 2 * (named >= 0).sum() > channels or _are_normalised(values)
        return bool(few_others and np.mean(recalls, where=named >= 0) > 1.25 / channels)
    favourites = {np.bincount(tops[truth == action]).argmax() for action in present}
    # Histograms of video words are normalised too, but have far more channels.
    if len(favourites) < max(_PAIRED_SHARE * len(present), 2) or channels > 2 * len(actions):
        return False
    one_each = len(present) >= _LEAST_UNNAMED_ACTIONS and abs(channels - len(present)) <= 2
    return one_each or _are_normalised(values)


def example_classes(example: Recording, actions: Sequence[str]) -> tuple[str, ...]:
    """The channels of an example of another model's output that are its classes.

    Besides those named after `actions`, a channel is one if its values are on their scale.
    """
    channels = class_channels(example.channels, [*actions, BACKGROUND])
    named = [at for at in classes_by_name(channels, [*actions, BACKGROUND]) if at >= 0]
    rows = example.values[:: max(len(example) // _SAMPLE_FRAMES, 1)]
    values = np.nan_to_num(rows[:, [example.channels.index(name) for name in channels]])
    if not named or _are_normalised(values):
        return channels
    low, high = values[:, named].min(), values[:, named].max()
    margin = (high - low) / 2
    kept = (values.min(axis=0) >= low - margin) & (values.max(axis=0) <= high + margin)
    if are_probabilities(values[:, named]).all():
        kept[:] = (values.min() >= 0) and values.sum(axis=1).max() < 1.03
    kept[named] = True
    return tuple(name for name, is_class in zip(channels, kept, strict=True) if is_class)


def match_classes(named: Ints, logits: Floats, truth: Ints) -> Ints:
    """Pair each action with the class that is most often on top during it, or keep its name's."""
    from scipy.optimize import linear_sum_assignment

    counts = np.zeros((len(named), logits.shape[1]))
    np.add.at(counts, (truth, logits.argmax(axis=1)), 1)
    gains = counts / (counts.sum(axis=1, keepdims=True) + 1)
    # Names decide unless the data clearly disagree, as when labels count from 1 and classes from 0.
    trusted = gains[np.arange(len(named)), named].sum() > gains.max(axis=1).sum() / 3
    gains[np.flatnonzero(named >= 0), named[named >= 0]] += trusted
    actions, classes = linear_sum_assignment(gains, maximize=True)
    matched = np.full(len(named), -1)
    matched[actions] = np.where(gains[actions, classes] > 0, classes, -1)
    return matched


def sample_frames(recordings: Sequence[Recording], actions: Sequence[str]) -> tuple[Floats, Ints]:
    """The values and actions of evenly spread frames that have both."""
    stride = max(sum(map(len, recordings)) // _SAMPLE_FRAMES, 1)
    stride = max(stride, sum(each.values.size for each in recordings) // (200 * _SAMPLE_FRAMES))
    values = np.concatenate([each.values[::stride] for each in recordings])
    truth = np.concatenate(
        [frame_actions(each.labels or (), actions)[::stride] for each in recordings]
    )
    known = (truth >= 0) & ~np.isnan(values).all(axis=1)
    return values[known], truth[known]


def _are_normalised(values: Floats) -> bool:
    """Whether nearly all rows are probabilities, percentages or log probabilities."""
    with np.errstate(over="ignore"):
        forms = (values, values / 100, np.exp(values))
    return any(
        (are_probabilities(form) & (np.abs(np.nansum(form, axis=1) - 1) < 0.03)).mean() > 0.95
        for form in forms
    )
