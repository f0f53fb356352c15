"""Recordings in coarse cells, and what is known of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from actparse.arrays import Ints
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.grammar import Grammar

_GRAMMAR_SAMPLES = 20


@dataclass(frozen=True, eq=False)
class CellSequence:
    """One recording, in which cell `i` is the frames from `edges[i]` up to `edges[i + 1]`.

    `labels` are the timed ones, if it has any. They and `known` count cells.
    """

    name: str
    edges: Ints
    labels: Sequence[Segment] | None
    known: Known

    @classmethod
    def of(cls, recording: Recording, stride: int, phases: int) -> CellSequence:
        """Cells of `stride` frames, or fewer where that leaves the facts no room."""
        known = _facts(recording)
        stride = max(min(stride, len(recording) // (phases * len(known.steps or ()) + 1)), 1)
        edges = known.cut_cells(np.append(np.arange(0, len(recording), stride), len(recording)))
        cells = cls(recording.name, edges, None, known.on_cells(edges))
        return replace(cells, labels=recording.labels and cells.in_cells(recording.labels))

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def centres(self) -> Ints:
        """The middle frame of each cell."""
        return (self.edges[:-1] + self.edges[1:]) // 2

    def in_cells(self, labels: Sequence[Segment]) -> list[Segment]:
        """From the recording's frames. Each cell has the label of its middle."""
        ends = self.centres.searchsorted([segment.end for segment in labels]).tolist()
        spans = zip(labels, [0, *ends], ends, strict=False)
        return [Segment(old.label, start, end) for old, start, end in spans if end > start]

    def in_frames(self, labels: Sequence[Segment]) -> list[Segment]:
        """From cells to the recording's frames."""
        edges = self.edges.tolist()
        return [Segment(label, edges[start], edges[end]) for label, start, end in labels]


def usual_step(recordings: Sequence[Recording], grammar: Grammar | None) -> float:
    """A rough length of a step in frames, from the best kind of label that there is."""
    facts = [(each.known or Known(), len(each)) for each in recordings if each.labels is None]
    timed = [step for each in recordings for step in each.labels or ()]
    listed = [size / len(known.steps) for known, size in facts if known.steps for _ in known.steps]
    marked = [
        after.frame - before.frame
        for known, _ in facts
        for before, after in pairwise(sorted(known.marks, key=lambda mark: mark.frame))
    ]
    spans = [span for known, _ in facts for span in known.spans]
    for lengths in (_step_lengths(timed), listed, _step_lengths(spans), marked):
        if lengths:
            return max(float(np.median(lengths)), 1.0)
    rng = np.random.default_rng(0)
    counts = [len(grammar.sample(rng)) for _ in range(_GRAMMAR_SAMPLES)] if grammar else [1]
    return max(float(np.median([size for _, size in facts]) / max(np.mean(counts), 1)), 1.0)


def _step_lengths(labels: Sequence[Segment]) -> Sequence[float]:
    return [end - start for label, start, end in labels if label not in (BACKGROUND, UNKNOWN)]


def _facts(recording: Recording) -> Known:
    """Nothing can be learned of a step that has no name, so its frames are left free."""
    known = recording.known if recording.known and recording.labels is None else Known()
    return Known(
        [span for span in known.spans if span.label != UNKNOWN],
        [mark for mark in known.marks if mark.label != UNKNOWN],
        known.steps and [step for step in known.steps if step != UNKNOWN],
    )
