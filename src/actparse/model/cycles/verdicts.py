"""Whether one cycle was done right."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from actparse.caching import cached_property
from actparse.data.cycle import Cycle, Verdict
from actparse.data.records import Deviation
from actparse.data.segments import BACKGROUND, UNKNOWN, TimedSegment
from actparse.grammar.alignment import Edit
from actparse.model.cycles.dividing import Attempt
from actparse.model.cycles.pattern import CyclePattern

FAULTS = ("skipped", "swapped", "repeated", "unknown")
# A fault is likely above this probability, and a step is in doubt below this confidence.
LIKELY = 0.5
# A step counts as checked if its omission was caught in this share of held-out trials.
LEAST_CHECK = 0.5


def unchecked_steps(checks: Mapping[str, float]) -> list[str]:
    """The actions whose omission a model with these `checks` would mostly not notice."""
    return [action for action, share in checks.items() if share < LEAST_CHECK]


@dataclass(eq=False)
class CycleEvidence:
    """An attempt at a cycle, and what lies around it.

    `blind` are the stretches in and next to it where the signal is unfamiliar or missing, and
    `outages` all the long ones.
    `first_cut` and `last_cut` say whether its first and last steps were seen only in part.
    """

    pattern: CyclePattern
    attempt: Attempt
    blind: Sequence[TimedSegment]
    outages: Collection[TimedSegment]
    first_cut: bool
    last_cut: bool

    def __post_init__(self) -> None:
        self.alignment = self.pattern.align(self.attempt.labels, *self.attempt[1:])
        self.edits = [edit for edit in self.alignment.edits if edit.label != BACKGROUND]
        work = [step for step in self.attempt.steps if step.label != BACKGROUND]
        self.first, self.last = work[0], work[-1]
        self.deviations: list[Deviation] = []

    def skips(self, label: str | None = None) -> bool:
        """Whether it lacks this step, or any."""
        return any(edit.kind == "skipped" and label in (edit.label, None) for edit in self.edits)

    def judge(self, checks: Mapping[str, float], *, reports_faults: bool) -> Cycle:
        """The cycle with its verdict, once it has its `deviations`."""
        faults = [
            f"{found.kind} {'step' if found.label == UNKNOWN else found.label}"
            for found in self._faults
            if found.probability > LIKELY
        ]
        doubts = list(self._doubts())
        if not reports_faults:
            doubts.append("this method does not look for mistakes")
        verdict: Verdict = "fail" if faults else "unsure" if doubts else "pass"
        weak = set(unchecked_steps(checks))
        return Cycle(
            self.first.start,
            self.last.end,
            self.first.start_time,
            self.last.end_time,
            self.pattern.variant(self.alignment.paths[0].arcs),
            not self._gaps,
            verdict,
            tuple(dict.fromkeys([*faults, *self._gaps] if faults else doubts)),
            tuple(self.deviations),
            tuple(dict.fromkeys(step.label for step in self._needed(lambda x: x.label in weak))),
        )

    @cached_property
    def _hidden(self) -> dict[TimedSegment, list[Edit]]:
        """For each blind stretch, the missing steps that were due in it."""
        steps, hidden = self.attempt.steps, {stretch: list[Edit]() for stretch in self.blind}
        for edit in self.edits:
            after = steps[edit.position - 1].end if edit.position else -1
            before = steps[edit.position].start if edit.position < len(steps) else float("inf")
            for stretch in self.blind:
                if edit.kind == "skipped" and after <= stretch.start and stretch.end <= before:
                    hidden[stretch].append(edit)
        return hidden

    @cached_property
    def _seen_edits(self) -> list[Edit]:
        hidden = {edit for edits in self._hidden.values() for edit in edits}
        return [edit for edit in self.edits if edit not in hidden]

    @cached_property
    def _is_cut_off(self) -> bool:
        return self.alignment.started_late or self.alignment.stopped_early

    @cached_property
    def _gaps(self) -> list[str]:
        """Why its length is not that of a whole cycle."""
        lost = any(
            len(edits) > 1 or stretch in self.outages if self._is_inside(stretch) else edits
            for stretch, edits in self._hidden.items()
        )
        left_out = sum(edit.kind == "skipped" for edit in self.edits)
        gaps = {
            "its start was not seen": self.first_cut or self.alignment.started_late,
            "its end was not seen": self.last_cut or self.alignment.stopped_early,
            "the signal was lost for part of it": lost,
            "most of its steps are missing": not lost and left_out > len(self.attempt.steps),
        }
        return [gap for gap, holds in gaps.items() if holds]

    @cached_property
    def _faults(self) -> list[Deviation]:
        """The deviations of order, but for those that come of what could not be seen.

        One unknown step in place of one needed step is a fault. In place of several, it is more
        likely the sensor's. Deviations that read across a cut may blame steps that are in order.
        """
        hidden = {edit.label for edits in self._hidden.values() for edit in edits}
        lost = [stretch for stretch, edits in self._hidden.items() if len(edits) > 1]
        edited = {edit.label for edit in self._seen_edits}
        return [
            found
            for found in self.deviations
            if found.kind in FAULTS
            and not (found.kind == "skipped" and found.label in hidden)
            and not any(stretch.start <= found.start < stretch.end for stretch in lost)
            and (found.label in (UNKNOWN, *edited) or (edited and not self._is_cut_off))
        ]

    def _doubts(self) -> Iterator[str]:
        yield from self._gaps
        yield from (f"{x.label} was not seen" for edits in self._hidden.values() for x in edits)
        reported: Sequence[Deviation | Edit] = [
            found for found in self._faults if found.label != UNKNOWN
        ]
        for fault in reported or self._seen_edits:
            yield f"perhaps {'unknown' if fault.kind == 'extra' else fault.kind} {fault.label}"
        if any(stretch.label == UNKNOWN and self._is_inside(stretch) for stretch in self.blind):
            yield "part of the signal is unfamiliar"
        for step in self._needed(lambda step: not step.observed or step.confidence < LIKELY):
            yield f"{step.label} {'is in doubt' if step.observed else 'was not seen'}"

    def _needed(self, chosen: Callable[[TimedSegment], bool]) -> list[TimedSegment]:
        labels = self.attempt.labels
        return [
            step
            for at, step in enumerate(self.attempt.steps)
            if step.label != BACKGROUND and chosen(step) and self.pattern.needs(labels, at)
        ]

    def _is_inside(self, stretch: TimedSegment) -> bool:
        return self.first.start < stretch.start < self.last.end
