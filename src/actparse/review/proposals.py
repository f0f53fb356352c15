"""The steps in view: a user's facts, and around them what a model proposes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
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
# A newly named step may overrun its cut by this share of its length. More is likely another one.
_UNKNOWN_OVERRUN = 0.25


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
    notices: Sequence[str] = ()

    @property
    def doubt(self) -> float | None:
        """The share of frames that the posterior expects to be wrong, or does not know."""
        return None if self.chances is None else float(1 - self.chances[:, :-1].max(axis=1).mean())


class _BlockParse(NamedTuple):
    starts: list[int]
    notices: list[str]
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
        # The one before serves an undo.
        self._kept = dict([*self._kept.items(), (near, found)][-2:])
        return found

    def _parse(self, known: Known) -> _BlockParse:
        parse = self._reparse(known)
        own = slice(self._start - self._first, self._end - self._first)
        lengths = [step.end - step.start for step in parse.segments]
        chances = parse.frame_probabilities[own]
        return _BlockParse(
            [self._first + start for _, start, _ in parse.spans if own.start <= start < own.stop],
            parse.notices,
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
        confidence = np.where(fixed, 1, parse.confidence)
        steps = _without_overruns(steps, _overruns(steps, parse, facts.cuts, fixed))
        observed = parse.observed | fixed
        return Proposal(steps, fixed, labels, parse.chances, confidence, observed, parse.notices)

    def _parse(self, known: Known) -> _BlockParse:
        starts, notices, *arrays = zip(*(block.given(known) for block in self._blocks), strict=True)
        return _BlockParse([*chain(*starts)], [*chain(*notices)], *map(np.concatenate, arrays))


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


def _overruns(
    steps: Sequence[Segment], parse: _BlockParse, cuts: Iterable[int], fixed: Bools
) -> dict[int, int | None]:
    """`Known` says which label a frame has, but not which it lacks, so a parse can ignore a cut.

    By the place of each step that is only its neighbour running on, that of the step on its other
    side, which should have its frames. It is None where a cut or the recording's end is there.
    """
    cuts, starts, heirs = set(cuts), set(parse.starts), {}
    ignored = {cut for cut in cuts - starts if parse.columns[cut - 1] == parse.columns[cut]}
    for place, (label, start, end) in enumerate(steps):
        if label == BACKGROUND or not ignored & {start, end} or fixed[start:end].any():
            continue
        side, far = (1, end) if start in ignored else (-1, start)
        source = steps[place - side]
        if label != UNKNOWN or end - start <= _UNKNOWN_OVERRUN * (source.end - source.start):
            heirs[place] = place + side if 0 < far < len(fixed) and far not in cuts else None
    return heirs


def _without_overruns(steps: Sequence[Segment], heirs: Mapping[int, int | None]) -> list[Segment]:
    labels, dropped = [step.label for step in steps], set()
    for place, heir in heirs.items():
        # Two overruns that meet have nobody to go to.
        if heir is None or heir in heirs:
            labels[place] = BACKGROUND
        else:
            labels[place] = labels[heir]
            dropped.add(max(place, heir))
    joined: list[Segment] = []
    for place, (label, (_, start, end)) in enumerate(zip(labels, steps, strict=True)):
        joins = place in dropped or (place > 0 and label == BACKGROUND == labels[place - 1])
        joined.append(Segment(label, joined.pop().start if joins else start, end))
    return joined
