"""Watching a live signal, with no look ahead."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Float64s, Floats, Int64s, Ints
from actparse.data.step_scores import DROPOUT, MISSING, READABLE, UNFAMILIAR
from actparse.detectors.monitor.adaptation import Correction
from actparse.detectors.monitor.diagnosis import likely_cause
from actparse.detectors.monitor.glitches import clean_frame
from actparse.detectors.monitor.monitor import SignalModel, SignalMonitor
from actparse.features.signals import SignalTransform
from actparse.features.windows import WindowBuffer, Windows, encode, push, statistics
from actparse.jit import Prebound, kernel
from actparse.storage import Count, Stored, restore, store

# The frames that are kept to find a correction from: so many spans of votes, and so many values.
_KEPT_SPANS, _KEPT_VALUES = 3, 100_000
# This share of a span of votes is enough if nearly all of them are against the signal.
_QUICK_SHARE, _QUICK_LIMIT = 1 / 8, 0.95
_VOTES_PER_LOOK = 16


@dataclass(eq=False)
class _Watch:
    """`raw`, `clean` and `votes` are rings. The signal has been strange for `strange` votes."""

    ages: Int64s
    raw: Float64s
    clean: Float64s
    votes: Float64s
    buffer: WindowBuffer
    correction: Correction | None = None
    frames: Count = 0
    voted: Count = 0
    strange: Count = 0
    level: float = 0.0
    liveliness: float = 0.0
    looked: int = -1  # when that was measured, in `_VOTES_PER_LOOK`
    unfamiliar: bool = False

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        correction = self.correction or (self.ages, self.ages)
        arrays = self.ages, self.raw, self.clean, self.votes, *self.buffer, *correction
        return [array.shape for array in arrays]


@dataclass(eq=False)
class _MonitorMemory:
    lost: Count = 0
    marked: Count = 0
    watch: _Watch | None = None


class MonitorStream:
    """A `SignalMonitor`'s memory of one stream, whose size does not grow."""

    def __init__(self, monitor: SignalMonitor, channels: Sequence[str]) -> None:
        self._monitor, self._channels, self._state = monitor, channels, _MonitorMemory()
        self._describe = Prebound(_describe_last)
        if (model := monitor.signals) is not None:
            votes, width = model.familiarity, len(channels)
            span = votes.span * votes.stride
            self._state.watch = _Watch(
                np.zeros(width, np.int64),
                np.zeros((int(np.clip(_KEPT_VALUES // width, span, _KEPT_SPANS * span)), width)),
                np.zeros((votes.stride, width)),
                np.full(votes.span, np.nan),
                votes.pipeline.buffer(),
            )

    @property
    def status(self) -> int:
        """The code to report. It tells of a gap sooner than `update` does."""
        if self._state.lost > self._monitor.brief_gap:
            return MISSING
        return UNFAMILIAR if self._state.watch and self._state.watch.unfamiliar else READABLE

    def doubt_of_background(self, frames: int) -> float:
        """The chance that the latest `frames`, which pass for background, are not."""
        model, watch = self._monitor.signals, self._state.watch
        if model is None or watch is None or frames <= model.longest_background:
            return 0.0
        if watch.level <= model.familiarity.typical:
            return 0.0
        if watch.voted // _VOTES_PER_LOOK != watch.looked:
            watch.looked = watch.voted // _VOTES_PER_LOOK
            watch.liveliness = model.liveliness(self._latest(watch, frames))
        return model.doubt_of_background(frames, watch.level, watch.liveliness)

    def update(self, frame: Floats) -> tuple[Floats, int]:
        """The values to score in place of one more (channels,) `frame`, and its code."""
        state, model, watch = self._state, self._monitor.signals, self._state.watch
        if model is None or watch is None:
            state.lost = state.lost + 1 if np.isnan(frame).all() else 0
            return frame, MISSING if state.lost > self._monitor.usual_gap else READABLE
        watch.raw[watch.frames % len(watch.raw)] = frame
        clean = watch.clean[watch.frames % len(watch.clean)]
        clean[:] = watch.correction.apply(frame) if watch.correction else frame
        given, kept = clean_frame(*model.glitches, clean, watch.ages)
        state.lost = 0 if kept else state.lost + 1
        state.marked = state.marked + 1 if given and not kept else 0
        watch.frames += 1
        if watch.frames % len(watch.clean) == 0:
            self._vote(model, watch)
        code = UNFAMILIAR if watch.unfamiliar else READABLE
        code = MISSING if state.lost > self._monitor.usual_gap else code
        return clean.copy(), DROPOUT if state.marked > model.glitches.patience else code

    def snapshot(self) -> Stored:
        """A copy of the state."""
        return store(deepcopy(self._state))

    def restore(self, snapshot: Stored) -> None:
        """Go on from `snapshot`."""
        state, own = restore(_MonitorMemory, snapshot), self._state.watch
        if (state.watch and state.watch.shapes) != (own and own.shapes) or (
            state.watch and not 0 <= state.watch.buffer.position[0] < 2**62
        ):
            raise ValueError("the monitor's state is not of this model")
        self._state = state

    def _vote(self, model: SignalModel, watch: _Watch) -> None:
        familiarity, pipeline = model.familiarity, model.familiarity.pipeline
        codes = self._describe(pipeline.signals, pipeline.windows, watch.buffer, watch.clean)
        if np.isnan(vote := familiarity.votes(codes)[0]):
            return
        watch.votes[watch.voted % len(watch.votes)] = vote
        watch.voted += 1
        count, quick = (
            min(watch.voted, len(watch.votes)),
            max(round(_QUICK_SHARE * len(watch.votes)), 1),
        )
        # The first few votes lean on what is typical.
        prior = max(quick - count, 0)
        watch.level = float(watch.votes[:count].sum() + prior * familiarity.typical) / (
            count + prior
        )
        latest = watch.votes.take(range(watch.voted - min(quick, count), watch.voted), mode="wrap")
        recent, before = float(latest.sum()) / quick, watch.unfamiliar
        if watch.unfamiliar:
            watch.unfamiliar = (
                recent >= familiarity.usual and watch.level >= familiarity.release
            ) or recent > familiarity.limit
        else:
            watch.unfamiliar = recent > _QUICK_LIMIT or min(watch.level, recent) > familiarity.limit
        if watch.unfamiliar and not before:
            cause = likely_cause(
                model.profile, self._latest(watch, quick * len(watch.clean)), self._channels
            )
            logging.getLogger("actparse").warning("The signal is unlike all training. %s", cause)
        is_strange = watch.unfamiliar or watch.level > familiarity.usual
        watch.strange = watch.strange + 1 if is_strange else 0
        if watch.strange and watch.strange % len(watch.votes) == 0:
            self._adapt(model, watch)

    def _adapt(self, model: SignalModel, watch: _Watch) -> None:
        values = self._latest(watch, watch.strange * len(watch.clean))
        if (
            watch.correction
            and model.familiarity.level(model.cleaned(values)) < model.familiarity.usual
        ):
            watch.correction, message = None, "The signal is as in training again."
        elif correction := model.correction(values, watch.level):
            watch.correction = correction
            message = (
                "The signal is adapted to from now on, as if the sensor had been moved or "
                f"rescaled: {correction.describe(self._channels)}."
            )
        else:
            return
        logging.getLogger("actparse").warning("%s", message)
        watch.buffer = model.familiarity.pipeline.buffer()
        watch.voted, watch.strange, watch.unfamiliar = 0, 0, False

    @staticmethod
    def _latest(watch: _Watch, frames: int) -> Floats:
        first = watch.frames - min(frames, watch.frames, len(watch.raw))
        return watch.raw.take(range(first, watch.frames), axis=0, mode="wrap")


@kernel
def _describe_last(
    signals: SignalTransform, windows: Windows, buffer: WindowBuffer, frames: Floats
) -> Ints:
    """Take more frames, and give the features of the last as one row."""
    for row in range(len(frames)):
        push(signals, windows, buffer, frames[row])
    features, codes = (
        np.empty(len(windows.gains), np.float32),
        np.empty((1, len(windows.gains)), np.int8),
    )
    statistics(signals, windows, buffer, buffer.position[0] - 1, features)
    encode(windows, features, codes[0])
    return codes
