"""The default method's result: the parse, checked against what the signal really shows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.known import Known
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.data.step_scores import UNFAMILIAR, StepScores
from actparse.detectors.monitor.review import SignalReview
from actparse.inference.paths import Path
from actparse.model.cells import Cells
from actparse.model.decoding import PathDecoding
from actparse.model.held_out import HeldOut
from actparse.model.parse import ModelParse
from actparse.model.support import NEARLY_ALL, SupportTable, support_rows
from actparse.model.task.deviations import DeviationSpan
from actparse.model.task.task import Task

_OF_ORDER = ("skipped", "repeated", "swapped", "unknown")


class CheckedDecoding(PathDecoding):
    """The posterior compares only the stories that the model knows, so it always believes one.

    Each step therefore has a *doubt*: the share of its probability that goes to `?`. Steps are
    doubted when they and their neighbours have far less support than held-out steps had, or
    deviate again and again, and background when it is both unusually long and unlike training.
    """

    def __init__(
        self,
        task: Task,
        scores: StepScores,
        cells: Cells,
        held_out: HeldOut,
        review: SignalReview | None,
    ) -> None:
        super().__init__(task, scores, cells)
        self.held_out, self.review = held_out, review

    @cached_property
    def spans(self) -> list[Segment]:
        """The path's steps, with `?` for background that is more likely something else."""
        spans: list[Segment] = []
        for step, doubt in zip(self._steps, self._step_doubts, strict=True):
            label = UNKNOWN if doubt > 0.5 else step.label
            joins = bool(spans) and label == UNKNOWN == spans[-1].label
            spans.append(Segment(label, spans.pop().start if joins else step.start, step.end))
        return spans

    @property
    def probabilities(self) -> Floats:
        """(frames, actions)."""
        return super().probabilities * (1 - self.doubt[:, None])

    @cached_property
    def doubt(self) -> Floats:
        """(frames,): from 0 to 1."""
        lengths = [end - start for _, start, end in self._steps]
        doubt = np.repeat(self._step_doubts, lengths)
        if self._scores.signal is not None and self.cells.known.steps is None:
            doubt[self._scores.signal == UNFAMILIAR] = 1
        return doubt * ~self.cells.fixed

    @cached_property
    def observed(self) -> Bools:
        """(frames,): whether the signal, or a known fact, shows the frame's step."""
        seen = [
            self._is_known(step) or (self.support.is_observed(step) and doubt <= 0.5)
            for step, doubt in zip(self._steps, self._step_doubts, strict=True)
        ]
        return np.repeat(seen, [end - start for _, start, end in self._steps])

    @property
    def reliability(self) -> Floats:
        """(frames,): the factor on confidences."""
        return np.where(self.cells.fixed, 1.0, self.held_out.reliability)

    @cached_property
    def support(self) -> SupportTable:
        """What the signal says for any step."""
        return SupportTable(self._task, support_rows(self._scores))

    @property
    def doubted(self) -> list[tuple[int, int]]:
        """The model's frames `[start, end)` of the background that became `?`."""
        edges = self.cells.edges.tolist()
        pairs = zip(self._steps, self._step_doubts, strict=True)
        return [(edges[step.start], edges[step.end]) for step, doubt in pairs if doubt > 0.5]

    def _deviations_of(self, path: Path) -> list[DeviationSpan]:
        found = super()._deviations_of(path)
        if (
            path is not self._path
            or not self._task.settings.checks_support
            or self.cells.known.steps is not None
        ):
            return found
        unknown = [step for step in self.spans if step.label == UNKNOWN and step not in self._steps]
        return [
            each
            for each in found
            if (self._is_known(Segment(*each[1:])) or self.support.can_judge(each, self._steps))
            and not any(step.start <= each.end and each.start <= step.end for step in unknown)
        ]

    def _is_known(self, step: Segment) -> bool:
        return bool(self.cells.fixed[step.start : step.end].any())

    @cached_property
    def _step_doubts(self) -> Floats:
        steps = self._steps
        if self.cells.known.steps is not None:
            return np.zeros(len(steps))
        doubts = self._from_support(steps)
        if self.review is not None:
            edges = self.cells.edges
            for place, step in enumerate(steps):
                if step.label == BACKGROUND and not self._is_known(step):
                    strange = self.review.doubt_of_background(edges[step.start], edges[step.end])
                    # Beside recognised steps, it may well be something else that people do.
                    alone = step.end - step.start >= NEARLY_ALL * self.length
                    doubts[place] = max(doubts[place], strange if alone else min(strange, 0.5))
        return doubts

    @cached_property
    def supports(self) -> dict[int, float]:
        """By place on the path, the support of each step whose signal could be read."""
        return {
            place: sum(self.support.of(step))
            for place, step in enumerate(self._steps)
            if step.label not in (BACKGROUND, UNKNOWN) and not self.support.is_hidden(step)
        }

    def _from_support(self, steps: Sequence[Segment]) -> Floats:
        settings, places = self._task.settings, list(self.supports)
        if not (places and self.held_out.support):
            return np.zeros(len(steps))
        shares = np.array(list(self.supports.values())) / self.held_out.support
        # One step that is very clear, or not seen at all, says little about its neighbours.
        size = min(settings.doubt_steps, len(places))
        means = sliding_window_view(shares.clip(0, 1), size).mean(axis=1)
        means = means[(np.arange(len(places)) - size // 2).clip(0, len(means) - 1)]
        doubts = 0.5 * (1 - means / settings.undoubted_support).clip(0)
        doubts = np.maximum(doubts, self._from_disorder(steps, places))
        unseen = [not self.support.is_observed(steps[place]) for place in places]
        spread = np.interp(np.arange(len(steps)), places, doubts)
        spread[places] = np.maximum(doubts, settings.unobserved_doubt * np.array(unseen))
        return spread

    def _from_disorder(self, steps: Sequence[Segment], places: Sequence[int]) -> Floats:
        """A misread signal can support every step, in an order that nobody would follow."""
        settings, starts = self._task.settings, [steps[place].start for place in places]
        found = [
            each.start
            for each in super()._deviations_of(self._path)
            if each.kind in _OF_ORDER and not self._is_known(Segment(*each[1:]))
        ]
        at, own = np.sort(np.searchsorted(starts, found)), np.arange(len(places))
        reach = settings.doubt_steps
        near = at.searchsorted(own + reach, "right") - at.searchsorted(own - reach)
        return (settings.disorder_doubt * (near - settings.undoubted_deviations)).clip(0, 0.5)


class CheckedParse(ModelParse):
    """The `ModelParse` of the default method."""

    _decoding: CheckedDecoding

    @cached_property
    def notices(self) -> list[str]:
        """What to know about the signal: that it was rescaled, or why it is unfamiliar."""
        review = self._decoding.review
        return (
            []
            if review is None
            else review.notices(self._decoding.doubted, self.clock, self.length)
        )

    @property
    def supports(self) -> list[float]:
        """The nats with which the signal itself speaks for each step that could be seen."""
        return list(self._decoding.supports.values())

    def activity(self, names: Sequence[str]) -> Floats:
        """See `ModelParse.activity`."""
        doubt = self._own_frames(self._decoding.doubt)[:, None]
        return super().activity(names) * (1 - doubt) + doubt * np.equal(names, UNKNOWN)

    @property
    def _boundaries(self) -> Ints:
        return self._decoding.boundaries

    def _confidence(self, span: Segment) -> Floats:
        return super()._confidence(span) * self._reliability[span.start : span.end]

    def _is_observed(self, span: Segment) -> bool:
        return bool(self._observed[span.start : span.end].any())

    @cached_property
    def _reliability(self) -> Floats:
        return self._own_frames(self._decoding.reliability)

    @cached_property
    def _observed(self) -> Bools:
        known = self._own_frames(self._decoding.cells.fixed)
        return (self._own_frames(self._decoding.observed) & self._measured) | known


def parse_scores(
    task: Task,
    scores: StepScores,
    clock: Clock | None = None,
    length: int | None = None,
    *,
    known: Known | None = None,
    cells: Cells | None = None,
    held_out: HeldOut | None = None,
    review: SignalReview | None = None,
) -> CheckedParse:
    """Parse scores by the default method, and report on `length` frames of `clock`.

    `cells` that are given have the facts in them.
    """
    length = len(scores) if length is None else length
    cells = cells or Cells.of(len(scores), task.stride, length, known)
    decoding = CheckedDecoding(task, scores, cells, held_out or HeldOut(), review)
    return CheckedParse(decoding, clock or Clock(), length)
