"""The baseline that looks at no signal: every step begins when it usually does."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from actparse.data.clock import Clock
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.evaluation.metrics import Labelling, as_runs

# A label and which of its occurrences this is. Background is known by the step before it.
_Slot = tuple[str, str, int]


@dataclass(frozen=True)
class FixedTimetable:
    """Labels, each with its start in seconds after the beginning of a recording."""

    starts: tuple[tuple[float, str], ...]

    @classmethod
    def learn(cls, examples: Sequence[tuple[Labelling, Clock]]) -> FixedTimetable:
        """The median start of each step that at least half of the examples have."""
        seen: dict[_Slot, list[float]] = defaultdict(list)
        for labels, clock in examples:
            for slot, start in _slots(as_runs(labels)):
                seen[slot].append(start * clock.period)
        needed = min(len(examples) / 2, max(map(len, seen.values()), default=0))
        usual = [(median(times), slot[0]) for slot, times in seen.items() if len(times) >= needed]
        return cls(tuple(sorted(usual)))

    def label(self, length: int, clock: Clock) -> list[Segment]:
        """Segments that cover `length` frames. The last step goes on, however long that is."""
        period = clock.period
        starts = self.starts or ((0.0, BACKGROUND),)
        # A median can lie halfway between frames, where the last bit must not decide.
        edges = [0, *(min(round(round(at / period, 6)), length) for at, _ in starts[1:]), length]
        return as_runs([Segment(label, *edges[k : k + 2]) for k, (_, label) in enumerate(starts)])


def _slots(runs: Sequence[Segment]) -> Iterator[tuple[_Slot, int]]:
    occurrences: Counter[str] = Counter()
    step = ""
    for label, start, _ in runs:
        if label not in (BACKGROUND, UNKNOWN):
            step = label
            occurrences[step] += 1
        if label != UNKNOWN:
            yield (label, step, occurrences[step]), start
