"""The steps in view: a user's facts, and around them what a model proposes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Float32s
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.model.default import DefaultModel
from actparse.review.facts import UNLABELLED, UserFacts

# A long recording is parsed in blocks, so that an edit costs the same at any length. Each block
# sees this many usual steps of its neighbours, and is this many margins long.
_MARGIN_STEPS = 6
_BLOCK_MARGINS = 4
# Where a step overruns its cut by this share of its length, the steps beyond should move too.
_LARGE_OVERRUN = 0.25


@dataclass(frozen=True, eq=False)
class Proposal:
    """Steps that cover a recording. With no model, what is not `fixed` is `UNLABELLED`.

    The other arrays have a row for each frame, and are None with no model. `chances` has a column
    for each of `labels`, of which `?` is the last. Unlike them, `confidence` allows for how little
    the model has seen.
    """

    steps: list[Segment]
    fixed: Bools
    labels: tuple[str, ...] = ()
    chances: Float32s | None = None
    confidence: Float32s | None = None
    observed: Bools | None = None

    @property
    def doubt(self) -> float | None:
        """The share of frames that the posterior expects to be wrong, or does not know."""
        return None if self.chances is None else float(1 - self.chances[:, :-1].max(axis=1).mean())


class _BlockParse(NamedTuple):
    starts: list[int]
    columns: np.ndarray
    chances: Float32s
    confidence: Float32s
    observed: Bools


class _ParsedBlock:
    """The frames `[start, end)`, scored once and parsed again only when facts near them change."""

    def __init__(
        self, model: DefaultModel, recording: Recording, start: int, end: int, margin: int
    ) -> None:
        self._start, self._end, self._labels = start, end, (*model.actions, UNKNOWN)
        self._first, self._last = max(start - margin, 0), min(end + margin, len(recording))
        self._reparse = model.reparser(recording.part(self._first, self._last))
        self._kept: dict[Known, _BlockParse] = {}

    def given(self, known: Known) -> _BlockParse:
        near = known.part(self._first, self._last)
        found = self._kept.pop(near, None) or self._parse(near)
        # A proposal takes up to two parses, and undoing it the two before.
        self._kept = dict([*self._kept.items(), (near, found)][-4:])
        return found

    def _parse(self, known: Known) -> _BlockParse:
        parse = self._reparse(known)
        own = slice(self._start - self._first, self._end - self._first)
        lengths = [step.end - step.start for step in parse.segments]
        chances = parse.frame_probabilities[own]
        return _BlockParse(
            [self._first + start for _, start, _ in parse.spans if own.start <= start < own.stop],
            np.repeat([self._labels.index(step.label) for step in parse.spans], lengths)[own],
            np.column_stack([chances, (1 - chances.sum(axis=1)).clip(0)]).astype(np.float32),
            parse.frame_confidence()[own].astype(np.float32),
            np.repeat([step.observed for step in parse.segments], lengths)[own],
        )


class Proposer:
    """Proposals for one recording by one model, or by none. They depend on the facts alone."""

    def __init__(self, recording: Recording, model: DefaultModel | None) -> None:
        self.model, self._length = model, len(recording)
        self._last: tuple[UserFacts, Proposal] | None = None
        if model is not None:
            own_frames = recording.rate / model.rate if recording.rate and model.rate else 1.0
            margin = max(round(_MARGIN_STEPS * model.task.timing.usual * own_frames), 1)
            count = max(round(len(recording) / (_BLOCK_MARGINS * margin) - 0.25), 1)
            edges = np.linspace(0, len(recording), count + 1).astype(int).tolist()
            self._blocks = [_ParsedBlock(model, recording, *own, margin) for own in pairwise(edges)]

    def given(self, facts: UserFacts) -> Proposal:
        """The steps, in which every fact holds to the frame."""
        if self._last is None or self._last[0] != facts:
            self._last = facts, self._propose(facts)
        return self._last[1]

    def _propose(self, facts: UserFacts) -> Proposal:
        fixed = np.zeros(self._length, bool)
        for _, start, end in facts.spans:
            fixed[start:end] = True
        if self.model is None or fixed.all():
            return Proposal(_overlaid([UNLABELLED], np.zeros(len(fixed), int), (), facts), fixed)
        labels = (*self.model.actions, UNKNOWN)
        # To the model, a step that was named since it learned is an unknown one.
        spans = [s if s.label in labels else s._replace(label=UNKNOWN) for s in facts.spans]
        parse = self._parse(Known(spans))
        steps = _overlaid(labels, parse.columns, parse.starts, facts)
        overruns = _overruns(steps, parse, facts.cuts, fixed)
        if any(each.is_large for each in overruns):
            marks = {each.frame: each.label for each in overruns if each.label in labels}
            parse = self._parse(Known(spans, [(label, frame) for frame, label in marks.items()]))
            steps = _overlaid(labels, parse.columns, parse.starts, facts)
            overruns = _overruns(steps, parse, facts.cuts, fixed)
        confidence = np.where(fixed, 1, parse.confidence)
        steps = _without_overruns(steps, overruns)
        return Proposal(steps, fixed, labels, parse.chances, confidence, parse.observed | fixed)

    def _parse(self, known: Known) -> _BlockParse:
        starts, *arrays = zip(*(block.given(known) for block in self._blocks), strict=True)
        return _BlockParse(
            [start for some in starts for start in some], *map(np.concatenate, arrays)
        )


def _overlaid(
    labels: Sequence[str], columns: np.ndarray, starts: Iterable[int], facts: UserFacts
) -> list[Segment]:
    """The steps of a parse with the facts on top. Within a fact, only a cut is a boundary."""
    names = list(dict.fromkeys([*labels, BACKGROUND, *(span.label for span in facts.spans)]))
    numbers = {name: number for number, name in enumerate(names)}
    columns, begins = columns.copy(), np.zeros(len(columns) + 1, bool)
    begins[list(starts)] = True
    for label, start, end in facts.spans:
        columns[start:end], begins[start + 1 : end] = numbers[label], False
    begins[list(facts.cuts)] = True
    begins[:-1] &= columns != numbers[BACKGROUND]
    begins[1:-1] |= columns[1:] != columns[:-1]
    begins[[0, -1]] = True
    edges = np.flatnonzero(begins).tolist()
    return [Segment(names[columns[start]], start, end) for start, end in pairwise(edges)]


class _Overrun(NamedTuple):
    """The step at `place` is only its neighbour running on past a cut. `frame` is next to that cut.

    Its frames go to `label`: to the step at `heir`, or with none to a step of their own.
    """

    place: int
    heir: int | None
    label: str
    frame: int
    is_large: bool


def _overruns(
    steps: Sequence[Segment], parse: _BlockParse, cuts: Iterable[int], fixed: Bools
) -> list[_Overrun]:
    """`Known` says which label a frame has, but not which it lacks, so a parse can ignore a cut."""
    cuts, starts, found = set(cuts), set(parse.starts), []
    ignored = {c for c in cuts - starts if parse.columns[c - 1] == parse.columns[c]}
    for index, (label, start, end) in enumerate(steps):
        if label == BACKGROUND or not ignored & {start, end} or fixed[start:end].any():
            continue
        side, frame, far = (1, start, end) if start in ignored else (-1, end - 1, start)
        source = steps[index - side]
        is_large = end - start > _LARGE_OVERRUN * (source.end - source.start)
        # Much that is unknown beside a newly named step is likely more such steps.
        if label == UNKNOWN and is_large:
            continue
        heir = index + side if 0 < far < len(fixed) and far not in cuts else None
        name = BACKGROUND if heir is None else steps[heir].label
        found.append(_Overrun(index, heir, name, frame, is_large))
    return found


def _without_overruns(steps: Sequence[Segment], overruns: Sequence[_Overrun]) -> list[Segment]:
    labels, dropped = [step.label for step in steps], set()
    indices = {each.place for each in overruns}
    for index, heir, label, *_ in overruns:
        # Two overruns that meet have nobody to go to.
        if heir is None or heir in indices:
            labels[index] = BACKGROUND
        else:
            labels[index] = label
            dropped.add(max(index, heir))
    joined: list[Segment] = []
    for index, (label, (_, start, end)) in enumerate(zip(labels, steps, strict=True)):
        joins = index in dropped or (index > 0 and label == BACKGROUND == labels[index - 1])
        joined.append(Segment(label, joined.pop().start if joins else start, end))
    return joined
