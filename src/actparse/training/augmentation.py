"""Changed copies of training recordings, which teach the classifiers what does not matter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.runs import equal_runs
from actparse.data.segments import Segment
from actparse.features.scaling import robust_scaling
from actparse.training.mistakes import step_places
from actparse.training.settings import AugmentationSettings
from actparse.training.splicing import Splice, lingering, shuffled_order

_SAMPLE_FRAMES = 20_000


class ChannelStatistics(NamedTuple):
    """Each channel's mean and deviation, which is 0 for a constant one.

    Channels with the same entry of `axes` are one axis of several points, and so move together.
    """

    means: Floats
    deviations: Floats
    axes: Ints

    @classmethod
    def of(cls, values: Sequence[Floats], points: Ints) -> ChannelStatistics:
        """`points` has the channels of each point, padded with -1."""
        every = 1 + sum(map(len, values)) // _SAMPLE_FRAMES
        sample = np.concatenate([part[::every] for part in values])
        means, gains = robust_scaling(sample)
        varies = np.fmax.reduce(sample) > np.fmin.reduce(sample)
        axes = np.arange(len(means))
        for channels in points.T:
            axes[channels[channels >= 0]] = channels.max(initial=0)
        return cls(means, varies / gains, axes)

    def offsets(self, rng: np.random.Generator, spread: float) -> Floats:
        """A random offset for each channel, with a spread of so many of its deviations."""
        return rng.normal(0, spread, len(self.axes))[self.axes] * self.deviations


def reordered_clips(
    labels: Sequence[Segment],
    unit: int,
    rng: np.random.Generator,
    settings: AugmentationSettings,
    *,
    shuffled: bool,
) -> Iterator[Splice]:
    """One copy of a recording in clips of whole steps, in a random order if `shuffled`."""
    order, leads = list(range(len(labels))), np.zeros(len(labels), int)
    if shuffled:
        order = shuffled_order(labels, rng, repeats=settings.repeat_share, gaps=settings.gap_share)
        leads = rng.integers(1, settings.longest_lead_units * unit + 1, len(order))
        leads *= rng.random(len(order)) > settings.exact_seam_share
    ends = np.cumsum([labels[place].end - labels[place].start for place in order])
    count = max(round(ends[-1] / (settings.clip_units * unit)), 1)
    for first, last in equal_runs((ends - 1) * count // ends[-1]):
        yield Splice.of(labels, order[first:last], leads[first:last])


def disturbed(
    values: Floats,
    channels: ChannelStatistics,
    rng: np.random.Generator,
    settings: AugmentationSettings,
) -> Floats:
    """The same movements, from a sensor with a slightly different gain and position."""
    gain = np.exp(rng.uniform(-settings.gain, settings.gain))
    # A gain acts on a channel's mean too, but a mean of many deviations is a fixed bias.
    reach = settings.most_gain_offset * channels.deviations
    offsets = np.clip((gain - 1) * channels.means, -reach, reach)
    offsets += rng.normal(0, settings.common_offset) * channels.deviations
    offsets += channels.offsets(rng, settings.axis_offset)
    with np.errstate(over="ignore"):
        return (values - channels.means) * gain + channels.means + offsets


def at_another_pace(
    splice: Splice, rng: np.random.Generator, settings: AugmentationSettings
) -> Splice:
    """Done faster or slower, and perhaps sampled at a lower rate and held between samples."""
    paced = splice.resampled(float(np.exp(rng.uniform(-settings.pace, settings.pace))))
    hold = rng.choice(settings.holds)
    return paced._replace(frames=paced.frames[np.arange(len(paced.frames)) // hold * hold])


def slow_steps(
    labels: Sequence[Segment], rng: np.random.Generator, settings: AugmentationSettings
) -> Ints:
    """The frames of `labels`, with some steps drawn out."""
    places = [place for place in step_places(labels) if rng.random() < settings.slow_share]
    return lingering(labels, {at: rng.uniform(1.5, settings.slowest) for at in places}).frames


def drop_out(
    values: Floats,
    vectors: Ints,
    unit: int,
    rng: np.random.Generator,
    settings: AugmentationSettings,
) -> None:
    """Lose stretches of `values` in place: of everything, or of one of the `vectors`."""
    longest = settings.longest_dropout_units * unit
    for _ in range(rng.poisson(2 * settings.dropout_share * len(values) / longest)):
        begin, lost = rng.integers(len(values)), np.arange(values.shape[1])
        if len(vectors) > 1 and rng.random() < 0.5:
            lost = vectors[rng.integers(len(vectors))]
        values[begin : begin + rng.integers(1, longest + 1), lost[lost >= 0]] = np.nan
