"""Training on any mix of labels, so that the weaker ones do no harm."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from actparse import parallel, progress
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.data.supervision import count_supervision, named_labels, supervision_of
from actparse.grammar import Grammar
from actparse.model.default import DefaultModel
from actparse.training.settings import Settings
from actparse.training.weak.boundaries import with_refined_boundaries
from actparse.training.weak.orders import steps_of

# Those of the recordings that have real labels, with only those, by their place.
RealLabels = Mapping[int, Recording]
# From recordings that all have labels, their groups, and what is real among those labels.
Trainer = Callable[[Sequence[Recording], Sequence[Hashable] | None, RealLabels], DefaultModel]

_STAGE = "Learning"
# About so many stages report their progress in one ordinary fit.
_FIT_STAGES = 8


@dataclass(frozen=True)
class MixedTrainer:
    """Times the steps of recordings that have no timed labels, and then learns from all."""

    train: Trainer
    actions: Sequence[str]
    grammar: Grammar | None
    settings: Settings

    def fit(
        self, recordings: Sequence[Recording], groups: Sequence[Hashable] | None
    ) -> DefaultModel:
        """The model of all `recordings`, or that of their real labels alone if it is better."""
        counts = count_supervision(recordings)
        real = {n: one for n, each in enumerate(recordings) if (one := _with_real_labels(each))}
        recordings = [real[n] if _is_whole(real.get(n)) else x for n, x in enumerate(recordings)]
        if all(each.labels is not None for each in recordings):
            model = self.train(recordings, groups, real)
        elif self._lacks_actions(recordings):
            model = self._alone(real, groups)
        else:
            model = self._best(recordings, groups, real)
        model.held_out = replace(model.held_out, recordings=counts)
        return model

    def _best(
        self, recordings: Sequence[Recording], groups: Sequence[Hashable] | None, real: RealLabels
    ) -> DefaultModel:
        enough = len(real) >= self.settings.validation.least_recordings or (
            groups and len(real) > 1
        )
        has_rival = bool(enough) and _steps(real.values()) == _steps(recordings)
        with progress.as_one(_STAGE, 1 + _FIT_STAGES * (1 + has_rival)):
            alone = self._alone(real, groups) if has_rival else None
            if alone is None or (to_beat := alone.held_out.offline) is None:
                return self.train(self._aligned(recordings, alone), groups, real)
            kept = [n for n, each in enumerate(recordings) if supervision_of(each) != "unlabelled"]
            if len(kept) == len(recordings) or self._guesses_beat(to_beat, recordings, real):
                kept = list(range(len(recordings)))
            elif all(recordings[n].labels is not None for n in kept):
                return alone
            model = self.train(
                self._aligned([recordings[n] for n in kept], alone),
                groups and [groups[n] for n in kept],
                {kept.index(n): each for n, each in real.items()},
            )
        if len(kept) < len(recordings):
            model.held_out = replace(model.held_out, left_out="unlabelled")
        gain = (model.held_out.offline or 0) - to_beat
        return model if gain >= self.settings.weak.least_gain else alone

    def _aligned(
        self, recordings: Sequence[Recording], alone: DefaultModel | None = None
    ) -> list[Recording]:
        """Each with labels. The model of the real labels `alone` places their boundaries."""
        # Slow to import, and often not needed.
        from actparse.training.weak.alignment import Aligner

        aligned = Aligner(recordings, self.actions, self.grammar, self.settings).run()
        if alone is None:
            return aligned
        reach = round(self.settings.weak.boundary_reach * alone.task.timing.usual)
        with progress.listening(None):
            refine = partial(with_refined_boundaries, alone, reach)
            return parallel.apply(refine, zip(recordings, aligned, strict=True))

    def _guesses_beat(
        self, accuracy: float, recordings: Sequence[Recording], real: RealLabels
    ) -> bool:
        """Whether each part of the real labels, once hidden, is found clearly better than that.

        A model of its own guesses looks good on the timed recordings that led to them, so its
        held-out accuracy cannot tell whether unlabelled recordings help.
        """
        weak = self.settings.weak
        for turn in range(min(weak.hidden_parts, len(real))):
            hidden, given = list(real)[turn :: weak.hidden_parts], list(recordings)
            for place in hidden:
                given[place] = replace(given[place], labels=None, known=None)
            with progress.listening(None):
                aligned = self._aligned(given)
            truth, found = (
                np.concatenate([side[place].frame_labels() for place in hidden])
                for side in (real, aligned)
            )
            needed = (accuracy + weak.least_unlabelled_gain) / 100 * (truth != UNKNOWN).sum()
            if (truth == found).sum() <= needed:
                return False
        return True

    def _alone(self, real: RealLabels, groups: Sequence[Hashable] | None) -> DefaultModel:
        own = list(real.values())
        model = self.train(own, groups and [groups[n] for n in real], dict(enumerate(own)))
        model.held_out = replace(model.held_out, left_out="untimed")
        return model

    def _lacks_actions(self, recordings: Sequence[Recording]) -> bool:
        """Whether there are only spans, and so many of their actions come once that more exist.

        The rest of the recordings would then be filled with the wrong ones.
        """
        facts = [each.known for each in recordings if each.known]
        if self.grammar or any(each.labels for each in recordings):
            return False
        if any(known.marks or known.steps for known in facts):
            return False
        uses = Counter(step for known in facts for step in steps_of(known.spans))
        return 2 * list(uses.values()).count(1) > uses.total()


def _with_real_labels(recording: Recording) -> Recording | None:
    """The timed labels, or else the spans with `?` between them."""
    if recording.labels is not None:
        return recording
    if not (recording.known and recording.known.spans):
        return None
    labels: list[Segment] = []
    for label, start, end in sorted(recording.known.spans, key=lambda span: span.start):
        reached = labels[-1].end if labels else 0
        if start < reached:
            start, end = labels.pop().start, max(end, reached)
        elif start > reached:
            labels.append(Segment(UNKNOWN, reached, start))
        labels.append(Segment(label, start, end))
    if labels[-1].end < len(recording):
        labels.append(Segment(UNKNOWN, labels[-1].end, len(recording)))
    return replace(recording, labels=labels)


def _is_whole(recording: Recording | None) -> bool:
    return recording is not None and UNKNOWN not in named_labels(recording)


def _steps(recordings: Iterable[Recording]) -> set[str]:
    return {label for each in recordings for label in named_labels(each)} - {BACKGROUND, UNKNOWN}
