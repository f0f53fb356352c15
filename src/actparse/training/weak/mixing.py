"""Training on any mix of labels, so that the weaker ones do no harm."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.data.supervision import count_supervision, named_labels
from actparse.grammar import Grammar
from actparse.model.default import DefaultModel
from actparse.training.settings import Settings
from actparse.training.weak.alignment import align

# From recordings that all have labels, their groups, and the places of those whose labels are real.
Trainer = Callable[[Sequence[Recording], Sequence[Hashable] | None, Sequence[int]], DefaultModel]


def train_on_mix(
    train: Trainer,
    recordings: Sequence[Recording],
    groups: Sequence[Hashable] | None,
    actions: Sequence[str],
    grammar: Grammar | None,
    settings: Settings,
) -> DefaultModel:
    """Time the steps of the recordings that have no timed labels, and learn from all."""
    counts = count_supervision(recordings)
    recordings = [_timed_if_covered(each) for each in recordings]
    timed = [place for place, each in enumerate(recordings) if each.labels is not None]
    if len(timed) == len(recordings):
        model = train(recordings, groups, timed)
    else:
        model = train(align(recordings, actions, grammar, settings), groups, timed)
        own = [recordings[place] for place in timed]
        if model.held_out.offline is not None and _named(own) >= _named(recordings) - {BACKGROUND}:
            alone = train(own, groups and [groups[place] for place in timed], range(len(own)))
            if (alone.held_out.offline or 0) > model.held_out.offline:
                model, alone.held_out = alone, replace(alone.held_out, timed_only=True)
    model.held_out = replace(model.held_out, recordings=counts)
    return model


def _timed_if_covered(recording: Recording) -> Recording:
    """Spans that follow each other from the first frame to the last leave nothing to find."""
    if recording.labels is not None or not recording.known:
        return recording
    spans = sorted(recording.known.spans, key=lambda span: span.start)
    covered = [0, *(span.end for span in spans)] == [*(s.start for s in spans), len(recording)]
    return replace(recording, labels=spans) if covered else recording


def _named(recordings: Sequence[Recording]) -> set[str]:
    return {label for recording in recordings for label in named_labels(recording)}
