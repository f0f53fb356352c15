"""Training the bag-of-words detector: its codebook, examples and null value (section 7.1)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.errors import DataError
from actparse.methods.channels import Scaling
from actparse.methods.examples import Example, examples_by_action, split_background, usual_length
from actparse.methods.sin.detectors.codebook import Codebook, with_change
from actparse.methods.sin.detectors.null_value import log_mean_exp
from actparse.methods.sin.detectors.words import CELLS_PER_STEP, WordDetector, as_histograms
from actparse.methods.sin.options import SinOptions
from actparse.methods.sin.training.durations import learn_durations
from actparse.methods.totals import running_totals

_POWER = 2.0  # section 7.1
# Channels that are all named so already hold counts of words, as those of dense trajectories do.
_COUNT_PREFIX = "word_"
_LEAST_CHANGE_FRAMES = 2  # frames: the change from one frame to the next is largely noise
_MOST_CLUSTERED_FRAMES = 10_000  # bounds the time of k-means, at 100 frames for each of 100 words
_MOST_EXAMPLES = 100  # of an action: each interval is compared with all of them
_NULL_SAMPLES = 2000  # random intervals: enough for a steady mean, and quick to score


def train_words(
    recordings: Sequence[Recording], actions: Sequence[str], options: SinOptions
) -> WordDetector:
    """A k-means codebook, each example's histogram, and the null value that `options` names."""
    durations = learn_durations(recordings, actions, bounded=True)
    recordings = split_background(recordings)
    stride = max(int(usual_length(recordings) / CELLS_PER_STEP), 1)
    change_frames = max(stride, _LEAST_CHANGE_FRAMES) if options.motion else 0
    codebook = _train_codebook(recordings, options.words, change_frames)
    totals = [running_totals(codebook.counts(recording.values)) for recording in recordings]
    by_action = examples_by_action(recordings)
    examples = [by_action.get(action, []) for action in actions]
    examples = [own[:: len(own) // _MOST_EXAMPLES + 1] for own in examples]
    bags = [totals[n][end] - totals[n][start] for own in examples for n, start, end in own]
    detector = WordDetector(
        codebook,
        examples=np.ascontiguousarray(as_histograms(np.array(bags)).T),
        offsets=np.cumsum([0, *map(len, examples)]),
        log_null=0.0,
        stride=stride,
        longest=max(len(duration.table) - 1 for duration in durations.values()),
        power=options.power or _POWER,
        normalise=options.normalise,
    )
    log_null = _log_null(detector, totals, examples, of_best=options.null == "best")
    return replace(detector, log_null=log_null)


def _train_codebook(recordings: Sequence[Recording], words: int, change_frames: int) -> Codebook:
    from sklearn.cluster import KMeans

    channels = recordings[0].channels
    if all(name.startswith(_COUNT_PREFIX) for name in channels):
        return Codebook(Scaling(np.zeros(0), np.zeros(0)), np.zeros((0, 0)), 0)
    rows = np.concatenate(
        [with_change(recording.values, change_frames) for recording in recordings]
    )
    rows = rows[np.isfinite(rows).any(axis=1)]
    if not len(rows):
        raise DataError("The recordings have no measured values to make words from.")
    rows = rows[:: len(rows) // _MOST_CLUSTERED_FRAMES + 1]
    centre = Scaling.of(rows).centre
    centred = np.nan_to_num(rows - centre)
    spread = _pooled_spreads(centred, channels)
    distinct = np.unique((centred / spread).astype(np.float32), axis=0)
    clusters = KMeans(min(words, len(distinct)), n_init=1, random_state=0).fit(distinct)
    return Codebook(Scaling(centre, spread), clusters.cluster_centers_, change_frames)


def _pooled_spreads(centred: Floats, channels: Sequence[str]) -> Floats:
    """Channels whose names differ only in digits have one unit, and so get one spread."""
    stems = [re.sub(r"\d", "", name) or name for name in channels]
    families = np.unique(stems, return_inverse=True)[1]
    # The channels' changes, if they follow, are families of their own.
    families = np.append(families, families + len(stems))[: centred.shape[1]]
    pooled = np.bincount(families, centred.var(axis=0))[families] / np.bincount(families)[families]
    return np.where(pooled > 1e-24, np.sqrt(pooled), 1.0)


def _log_null(
    detector: WordDetector,
    totals: Sequence[Floats],
    examples: Sequence[Sequence[Example]],
    *,
    of_best: bool,
) -> float:
    """The expected score of an interval of an example's length, placed at random.

    It is that of the best-fitting action, or else the mean of all. One value serves all actions,
    since a value of its own would reward a rare action for being rare. An interval is not compared
    with its own recording's examples, unless an action has no others.
    """
    rng, counts = np.random.default_rng(0), np.diff(detector.offsets)
    sources, starts, ends = np.array([example for own in examples for example in own]).T
    in_several = [len({example.recording for example in own}) > 1 for own in examples]
    has_others = np.repeat(in_several, counts)
    found = []
    for number, total in enumerate(totals):
        frames = len(total) - 1
        sizes = rng.choice(ends - starts, _NULL_SAMPLES // len(totals) + 1).clip(max=frames)
        begins = rng.integers(frames - sizes + 1)
        others = detector.examples * ~(has_others & (sources == number))
        bags = total[begins + sizes] - total[begins]
        scores = replace(detector, examples=others).bag_scores(bags)[:, counts > 0]
        found.append(scores.max(axis=1) if of_best else scores.ravel())
    return float(log_mean_exp(np.concatenate(found)))
