"""The metrics of MS-TCN (Abu Farha and Gall 2019) and FOSAPT (Iqbal et al. 2019), and calibration.

`compare` counts what one recording contributes, counts add up, and every metric is a property of
their sum.

>>> counts = compare("aaaabbbb", "aaaaabbb")
>>> counts.accuracy, counts.earliness
(87.5, 12.5)
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment, to_segments
from actparse.errors import DataError

# One label per frame, or segments that cover the recording.
Labelling = Sequence[str] | Sequence[Segment]

OVERLAPS = (10, 25, 50)
_ACCURATE_OVERLAP = 0.4


@dataclass
class Counts:
    """What the metrics are computed from. A run is a maximal stretch of one label.

    Counts of several recordings add up, and all metrics are percentages.

    Attributes
    ----------
    confusions : Counter
        Frames, by (true, predicted) label.
    true_runs, predicted_runs : Counter
        Runs, by label.
    hits : Counter
        Predicted runs that match a true one, by (overlap in percent, label).
    accurate : Counter
        True runs that a predicted run of their label overlaps by more than 40%, by label.
    untouched : Counter
        True runs that no predicted run of their label touches, by label.
    delays : list of (str, float)
        For each accurate run, its label and the share of it that passed before its match began.
    edits : list of float
        Each recording's edit score, from 0 to 1.
    unknown_frames : int
        Frames left out because their truth is `?`.
    """

    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)
    true_runs: Counter[str] = field(default_factory=Counter)
    predicted_runs: Counter[str] = field(default_factory=Counter)
    hits: Counter[tuple[int, str]] = field(default_factory=Counter)
    accurate: Counter[str] = field(default_factory=Counter)
    untouched: Counter[str] = field(default_factory=Counter)
    delays: list[tuple[str, float]] = field(default_factory=list)
    edits: list[float] = field(default_factory=list)
    unknown_frames: int = 0

    @property
    def frames(self) -> int:
        """How many frames were scored."""
        return self.confusions.total()

    @property
    def accuracy(self) -> float:
        """The share of frames with the right label, background included."""
        right = sum(count for (true, given), count in self.confusions.items() if true == given)
        return _percent(right, self.frames)

    @property
    def edit(self) -> float:
        """The edit score: 100 less the normalised Levenshtein distance between orders of steps."""
        return _percent(sum(self.edits), len(self.edits))

    def matches(self, overlap: int) -> tuple[int, int, int]:
        """Count the matches between predicted and true runs.

        Parameters
        ----------
        overlap : {10, 25, 50}
            The least intersection over union of a match, in percent.

        Returns
        -------
        tuple of int
            Hits, false positives and misses.
        """
        hits = sum(count for (at, _), count in self.hits.items() if at == overlap)
        return hits, self.predicted_runs.total() - hits, self.true_runs.total() - hits

    def f1(self, overlap: int) -> float:
        """The segmental F1 score.

        Parameters
        ----------
        overlap : {10, 25, 50}
            The least intersection over union of a match, in percent.

        Returns
        -------
        float
            From 0 to 100.
        """
        hits, false, missed = self.matches(overlap)
        return _percent(2 * hits, 2 * hits + false + missed)

    @property
    def segment_accuracy(self) -> float:
        """The share of true runs that a run of their label overlaps by more than 40%."""
        return _percent(self.accurate.total(), self.true_runs.total())

    @property
    def missing(self) -> float:
        """The share of true runs that no run of their label touches."""
        return _percent(self.untouched.total(), self.true_runs.total(), of_nothing=0.0)

    @property
    def earliness(self) -> float:
        """How far into an accurately found run its match begins, on average. Lower is better."""
        return _percent(sum(delay for _, delay in self.delays), len(self.delays), of_nothing=0.0)

    def metrics(self, *, online: bool = False) -> dict[str, float]:
        """All metrics, by their names in JSON.

        Parameters
        ----------
        online : bool
            Include earliness, which means something only for live labels.

        Returns
        -------
        dict
            Percentages.
        """
        return {
            "accuracy": self.accuracy,
            "edit": self.edit,
            **{f"f1@{overlap}": self.f1(overlap) for overlap in OVERLAPS},
            "segment_accuracy": self.segment_accuracy,
            "missing": self.missing,
            **({"earliness": self.earliness} if online else {}),
        }

    def by_label(self) -> dict[str, Counts]:
        """Split the counts by label.

        Returns
        -------
        dict
            Each label's `Counts`: its true frames, and its true and predicted runs.
        """
        parts: dict[str, Counts] = defaultdict(Counts)
        for pair, count in self.confusions.items():
            parts[pair[0]].confusions[pair] = count
        for key, count in self.hits.items():
            parts[key[1]].hits[key] = count
        for label, delay in self.delays:
            parts[label].delays.append((label, delay))
        for name in ("true_runs", "predicted_runs", "accurate", "untouched"):
            for label, count in getattr(self, name).items():
                getattr(parts[label], name)[label] = count
        return dict(sorted(parts.items()))


def pool(parts: Iterable[Counts]) -> Counts:
    """The counts of several recordings together."""
    total = Counts()
    for part in parts:
        for counter in fields(Counts):
            pooled = getattr(total, counter.name)
            pooled += getattr(part, counter.name)
            setattr(total, counter.name, pooled)
    return total


def compare(
    truth: Labelling, predicted: Labelling, *, ignore: Collection[str] = (BACKGROUND,)
) -> Counts:
    """Count one recording. Frames whose truth is `?` are cut out of both labellings first.

    Runs with a label in `ignore` count for accuracy, but not as steps.
    """
    true_runs, predicted_runs = as_runs(truth), as_runs(predicted)
    lengths = [runs[-1].end if runs else 0 for runs in (true_runs, predicted_runs)]
    if lengths[0] != lengths[1]:
        raise DataError(f"The truth has {lengths[0]} frames and the prediction {lengths[1]}.")
    counts, true_known, predicted_known = Counts(), list[Segment](), list[Segment]()
    for true, given, frames in overlay(true_runs, predicted_runs):
        if true == UNKNOWN:
            counts.unknown_frames += frames
        else:
            counts.confusions[true, given] += frames
            _extend(true_known, true, frames)
            _extend(predicted_known, given, frames)
    if true_known:
        _count_steps(
            counts,
            [run for run in true_known if run.label not in ignore],
            [run for run in predicted_known if run.label not in ignore and run.label != UNKNOWN],
        )
    return counts


def ignored_labels(others: Collection[str]) -> list[str]:
    """Background, and one or more other labels that are not to count as steps."""
    return sorted({BACKGROUND, *([others] if isinstance(others, str) else others)})


def as_runs(labelling: Labelling) -> list[Segment]:
    """The runs of one label. Gaps between segments are background, and equal neighbours merge."""
    given: list = list(labelling)
    if not given or not isinstance(given[0], (tuple, list)):
        return to_segments(given)
    runs: list[Segment] = []
    for label, start, end in given:
        reached = runs[-1].end if runs else 0
        if start < reached or end < start:
            raise DataError(f"The segment {label!r} at frame {start} overlaps or is out of order.")
        _extend(runs, BACKGROUND, start - reached)
        _extend(runs, label, end - start)
    return runs


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """The Levenshtein distance, by Myers' bit-parallel method: a column is one Python integer."""
    if not first:
        return len(second)
    places: dict[str, int] = defaultdict(int)
    for place, label in enumerate(first):
        places[label] |= 1 << place
    everywhere = (1 << len(first)) - 1
    rises, falls = everywhere, 0
    for label in second:
        equal = places[label] | falls
        level = (((equal & rises) + rises) ^ rises) | equal
        grew = (falls | ~(level | rises)) << 1 | 1
        shrank = (rises & level) << 1
        rises, falls = (shrank | ~(level | grew)) & everywhere, grew & level & everywhere
    return len(second) + rises.bit_count() - falls.bit_count()


def calibration_error(confidences: Floats, right: Bools, *, bins: int = 10) -> float:
    """The mean gap, from 0 to 1, between a label's probability and how often it is right.

    Both arrays have one entry per frame. Frames are grouped into `bins` equal probability ranges.
    """
    if not len(confidences):
        return 0.0
    groups = np.minimum((confidences * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(groups, confidences - right)).sum() / len(confidences))


def overlay(
    true_runs: Sequence[Segment], predicted_runs: Sequence[Segment]
) -> Iterator[tuple[str, str, int]]:
    """The true label, predicted label and length of each stretch in which neither changes."""
    reached = place = 0
    for true in true_runs:
        while reached < true.end:
            given = predicted_runs[place]
            end = min(true.end, given.end)
            yield true.label, given.label, end - reached
            reached, place = end, place + (end == given.end)


def _extend(runs: list[Segment], label: str, frames: int) -> None:
    if not frames:
        return
    end = runs[-1].end if runs else 0
    start = runs.pop().start if runs and runs[-1].label == label else end
    runs.append(Segment(label, start, end + frames))


def _count_steps(counts: Counts, truth: Sequence[Segment], predicted: Sequence[Segment]) -> None:
    orders = [run.label for run in truth], [run.label for run in predicted]
    counts.true_runs.update(orders[0])
    counts.predicted_runs.update(orders[1])
    counts.edits.append(1 - edit_distance(*orders) / max(len(truth), len(predicted), 1))

    # A true run can be matched only once, so the hits are the distinct true runs picked.
    picked: dict[int, set[Segment]] = {overlap: set() for overlap in OVERLAPS}
    for _, match, share in _best_matches(predicted, truth):
        for overlap in OVERLAPS:
            if share >= overlap / 100:
                picked[overlap].add(match)
    counts.hits.update((at, run.label) for at, runs in picked.items() for run in runs)

    counts.untouched.update(orders[0])
    for run, match, share in _best_matches(truth, predicted):
        counts.untouched[run.label] -= 1
        if share > _ACCURATE_OVERLAP:
            counts.accurate[run.label] += 1
            delay = max(match.start - run.start, 0) / (run.end - run.start)
            counts.delays.append((run.label, delay))


def _best_matches(
    runs: Sequence[Segment], others: Sequence[Segment]
) -> Iterator[tuple[Segment, Segment, float]]:
    """Each run that touches another of its label, the first with the highest IoU, and that IoU."""
    first = 0
    for run in runs:
        while first < len(others) and others[first].end <= run.start:
            first += 1
        best, highest = None, 0.0
        for place in range(first, len(others)):
            other = others[place]
            if other.start >= run.end:
                break
            shared = min(run.end, other.end) - max(run.start, other.start)
            share = shared / (max(run.end, other.end) - min(run.start, other.start))
            if other.label == run.label and share > highest:
                best, highest = other, share
        if best is not None:
            yield run, best, highest


def _percent(part: float, whole: float, *, of_nothing: float = 100.0) -> float:
    return 100 * part / whole if whole else of_nothing
