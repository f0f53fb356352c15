"""Recordings in coarse cells: their features, and what is known of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.features.pipeline import FeaturePipeline
from actparse.features.windows import MISSING
from actparse.grammar import Grammar
from actparse.training.settings import Settings
from actparse.training.signals import learn_signals
from actparse.training.targets import time_unit
from actparse.training.windows import around, learn_windows

_SAMPLE_ROWS = 4000
_GRAMMAR_SAMPLES = 20


@dataclass(frozen=True, eq=False)
class CellSequence:
    """One recording, in which cell `i` is the frames from `edges[i]` up to `edges[i + 1]`.

    `labels` are the timed ones, if it has any. They and `known` count cells.
    """

    name: str
    edges: Ints
    features: Floats
    labels: Sequence[Segment] | None
    known: Known

    def __len__(self) -> int:
        return len(self.features)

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


def to_cells(
    recordings: Sequence[Recording], usual: float, settings: Settings
) -> tuple[list[CellSequence], float]:
    """The recordings in cells, and the usual step's length in those."""
    stride = max(round(usual / settings.weak.cells_per_step), 1)
    edges = [_edges(each, stride, settings.weak.phases) for each in recordings]
    features = _features(recordings, edges, usual, settings)
    sequences = [
        CellSequence(each.name, cuts, rows, _labels(each, cuts), _facts(each).on_cells(cuts))
        for each, cuts, rows in zip(recordings, edges, features, strict=True)
    ]
    return sequences, usual / stride


def _step_lengths(labels: Sequence[Segment]) -> list[float]:
    return [end - start for label, start, end in labels if label not in (BACKGROUND, UNKNOWN)]


def _facts(recording: Recording) -> Known:
    """Nothing can be learned of a step that has no name, so its frames are left free."""
    known = recording.known if recording.known and recording.labels is None else Known()
    return replace(
        known,
        spans=tuple(span for span in known.spans if span.label != UNKNOWN),
        marks=tuple(mark for mark in known.marks if mark.label != UNKNOWN),
        steps=known.steps and tuple(step for step in known.steps if step != UNKNOWN),
    )


def _edges(recording: Recording, stride: int, phases: int) -> Ints:
    known = _facts(recording)
    stride = max(min(stride, len(recording) // (phases * len(known.steps or ()) + 1)), 1)
    return known.cut_cells(np.append(np.arange(0, len(recording), stride), len(recording)))


def _centres(edges: Ints) -> Ints:
    return (edges[:-1] + edges[1:]) // 2


def _labels(recording: Recording, edges: Ints) -> list[Segment] | None:
    if recording.labels is None:
        return None
    ends = _centres(edges).searchsorted([segment.end for segment in recording.labels]).tolist()
    spans = zip(recording.labels, [0, *ends], ends, strict=False)
    return [Segment(old.label, start, end) for old, start, end in spans if end > start]


def _features(
    recordings: Sequence[Recording], edges: Sequence[Ints], usual: float, settings: Settings
) -> list[Floats]:
    """Principal components of the short windows. Long ones would let boundaries drift."""
    from sklearn.utils.extmath import randomized_svd

    values, first = [each.values for each in recordings], recordings[0]
    unit = time_unit([[Segment("step", 0, round(usual))]], first.rate, settings.features)
    signals = learn_signals(values, first.channels, unit, settings.features)
    table = around(unit)
    table = table[np.abs(table[:, 1:]).max(axis=1) <= settings.weak.reach * unit]
    windows = learn_windows(signals, table, values, unit)
    pipeline = FeaturePipeline(signals, windows, unit, len(first.channels))
    codes = parallel.apply(lambda n: pipeline.at(values[n], _centres(edges[n])), range(len(values)))
    every = 1 + sum(map(len, codes)) // _SAMPLE_ROWS
    sample = _decoded(np.concatenate([rows[::every] for rows in codes]))
    centre = sample.mean(axis=0)
    _, sizes, directions = randomized_svd(
        sample - centre, settings.weak.components, n_iter=2, random_state=0
    )
    directions *= np.sqrt(len(sample) / max(np.square(sizes).mean(), 1e-9))
    return [(_decoded(rows) - centre) @ directions.T for rows in codes]


def _decoded(codes: Ints) -> Floats:
    return np.where(codes == MISSING, 0, codes).astype(np.float32)
