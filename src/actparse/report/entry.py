"""What a report keeps of one parsed recording."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment, TimedSegment
from actparse.errors import UsageError
from actparse.evaluation.metrics import overlay
from actparse.report import uncertainty
from actparse.study import Observation, observe
from actparse.web.traces import Traces

if TYPE_CHECKING:
    from actparse.model.base import Model
    from actparse.model.segmentation import Segmentation


@dataclass(frozen=True, eq=False)
class Entry(Observation):
    """One recording's part of a report. `describe` makes it, and `write_report` takes it.

    It is an `Observation` with what the page draws. Positions and lengths are in frames.

    Attributes
    ----------
    name, clock, length, steps, deviations, cycles, notices, checks
        As in an `Observation`.
    channel_count : int
        The recording's number of channels.
    actions : sequence of str
        The model's actions.
    start_ranges : sequence of (int, int)
        For each step, the frames over which it takes over from the one before, from 10% to 90%.
    levels : sequence of sequences of Segment
        The occurrences of the grammar's rules, outermost first.
    usual : mapping
        By action, the model's 10%, 50% and 90% quantiles of its length.
    review : sequence of UncertainSpan
        The stretches with the most frames expected to be wrong, the worst first.
    truth : sequence of Segment, or None
        The recording's labels.
    mistakes : sequence of Segment
        Where the parse differs from the truth, with the true label.
    confusions : mapping
        Frames by (true, parsed) action. With no truth, as the probabilities expect them.
    doubt, signal : Traces
        Each frame's confidence and runner-up, and the channels, reduced for drawing.
    """

    actions: Sequence[str]
    start_ranges: Sequence[tuple[int, int]]
    levels: Sequence[Sequence[Segment]]
    usual: Mapping[str, Sequence[float]]
    review: Sequence[uncertainty.UncertainSpan]
    truth: Sequence[Segment] | None
    mistakes: Sequence[Segment]
    confusions: Mapping[tuple[str, str], float]
    channel_count: int
    doubt: Traces
    signal: Traces

    @property
    def accuracy(self) -> float | None:
        """The share of labelled frames that were parsed right, if there are any."""
        total = sum(self.confusions.values())
        if self.truth is None or not total:
            return None
        return sum(n for (actual, given), n in self.confusions.items() if actual == given) / total

    def to_json(self) -> dict[str, Any]:
        """The entry as the page's script reads it.

        Returns
        -------
        dict
            All but the traces. Steps are rows rather than objects, since there can be many.
        """
        return {
            "name": self.name,
            "frames": self.length,
            "origin": self.clock.origin,
            "period": self.clock.period,
            "accuracy": self.accuracy,
            "confidence": sum(s.confidence * (s.end - s.start) for s in self.steps) / self.length,
            "steps": [
                (*step, round(step.confidence, 3), *starts, int(_looks_seen(step)))
                for step, starts in zip(self.steps, self.start_ranges, strict=True)
            ],
            "levels": self.levels,
            "usual": list(self.usual.items()),
            "deviations": [
                (d.label, int(d.start), int(d.end), d.kind, round(float(d.probability), 3))
                for d in self.deviations
            ],
            "review": self.review,
            "truth": self.truth,
            "mistakes": self.mistakes,
            "notices": self.notices,
            "channelCount": self.channel_count,
        }


def describe(recording: Recording, parse: Segmentation, model: Model | None = None) -> Entry:
    """Reduce a parse to what a report shows.

    Parameters
    ----------
    recording : Recording
        What was parsed. Its labels, if it has any, are shown as the truth.
    parse : parse
        The result of `model.parse(recording)`.
    model : Model, optional
        Gives each action's usual length, to compare the steps with, the steps that it can check,
        and its rate to a recording that has no clock.

    Returns
    -------
    Entry
        Small enough to keep many, or to send between processes.

    Raises
    ------
    UsageError
        If the parse and the recording differ in length.
    """
    if parse.length != len(recording):
        raise UsageError(
            f"{recording.name} has {len(recording):,} frames, and the parse {parse.length:,}. "
            "Describe a parse together with the recording that it was made from."
        )
    confidence = parse.frame_confidence()
    levels = [_plain(level) for level in getattr(parse, "levels", ())]
    truth = None if recording.labels is None else _plain(recording.labels)
    if truth is None:
        confusions, mistakes = uncertainty.expected_confusions(parse), list[Segment]()
    else:
        confusions, mistakes = _compare(truth, parse.segments)
    return Entry(
        **vars(observe(recording.name, parse, model)),
        actions=parse.actions,
        start_ranges=uncertainty.start_ranges(parse),
        levels=levels,
        usual=_usual_lengths(model, parse.clock) if model else {},
        review=uncertainty.least_certain(parse, confidence),
        truth=truth,
        mistakes=mistakes,
        confusions=confusions,
        channel_count=len(recording.channels),
        doubt=Traces.of_parse(parse, confidence),
        signal=Traces.of_signal(recording, parse.spans, parse.actions),
    )


def _looks_seen(step: TimedSegment) -> bool:
    """A `?` claims nothing, so it is not drawn as a guess."""
    return step.observed or step.label == UNKNOWN


def _plain(segments: Sequence[Segment]) -> list[Segment]:
    return [Segment(str(label), int(start), int(end)) for label, start, end in segments]


def _usual_lengths(model: Model, clock: Clock) -> dict[str, list[float]]:
    scale = clock.rate / model.rate if clock.rate and model.rate else 1.0
    return {
        action: [round(scale * duration.quantile(share), 2) for share in (0.1, 0.5, 0.9)]
        for action, duration in model.durations.items()
        if action != BACKGROUND
    }


def _compare(
    truth: Sequence[Segment], steps: Sequence[Segment]
) -> tuple[dict[tuple[str, str], float], list[Segment]]:
    """Frames by (true, given) label, and the stretches in which the two differ."""
    frames: Counter[tuple[str, str]] = Counter()
    mistakes, start = [], 0
    for actual, given, count in overlay(truth, steps):
        if actual != UNKNOWN:
            frames[actual, given] += count
            if actual != given:
                mistakes.append(Segment(actual, start, start + count))
        start += count
    return dict(frames), mistakes
