"""Held-out stretches of the training recordings, and tasks that were learned without them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, pairwise
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.records import DeviationKind
from actparse.data.segments import Segment
from actparse.model.expansion.graph import expand
from actparse.model.task.task import Task
from actparse.training.fold_tasks import held_out_edits
from actparse.training.mistakes import Mistake, step_places, with_mistakes
from actparse.training.splicing import Splice, lingering
from actparse.training.targets import frame_actions
from actparse.training.training_set import TrainingSet

_KINDS: tuple[DeviationKind, ...] = ("long", "swapped", "skipped", "repeated")


class Trial(NamedTuple):
    """A signal that the detectors of `fold` never saw, and the mistakes that were made in it."""

    fold: int
    values: Floats
    labels: Sequence[Segment]
    mistakes: Sequence[Mistake] = ()

    def with_mistakes(self, wanted: Mapping[int, DeviationKind]) -> Trial:
        """See `mistakes.with_mistakes`."""
        splice, mistakes = with_mistakes(self.labels, wanted)
        return Trial(self.fold, self.values[splice.frames], splice.labels, mistakes)

    def with_slow_steps(self, numbers: Sequence[int], factor: float) -> Trial:
        """The steps with these numbers last `factor` times as long."""
        places = step_places(self.labels)
        splice = lingering(self.labels, {places[number]: factor for number in numbers})
        return Trial(self.fold, self.values[splice.frames], splice.labels)

    def truth(self, actions: Sequence[str]) -> Ints:
        """Each frame's place in `actions`, or -1 where it is unknown."""
        return frame_actions(self.labels, actions)


@dataclass(frozen=True, eq=False)
class Trials:
    """`tasks` has the task for each fold. Work is counted in cells x arcs, never in seconds."""

    data: TrainingSet
    task: Task
    tasks: Mapping[int, Task]

    @cached_property
    def intact(self) -> list[Trial]:
        """Every held-out stretch with a step in it. Long ones are cut into several."""
        settings, trials = self.data.settings.tuning, []
        cells = np.clip(
            settings.work / self._arcs / 8, settings.shortest_clip, settings.longest_clip
        )
        for number, fold, begin, end in self.data.parts:
            whole = Splice.whole(self.data.labels[number])
            count = math.ceil((end - begin) / (cells * self.task.stride))
            edges = np.linspace(begin, end, count + 1).astype(int)
            for first, last in pairwise(edges):
                labels = whole.part(first, last).labels
                if step_places(labels):
                    trials.append(Trial(fold, self.data.values[number][first:last], labels))
        return trials

    @property
    def new_orders(self) -> float:
        """The share of the recordings whose order their fold's task does not allow."""
        return float(np.mean([bool(edits) for edits in held_out_edits(self.data, self.tasks)]))

    def spread(self, work: float) -> list[Trial]:
        """Evenly spread `intact` trials that take about so much work to parse."""
        share = min(work / max(sum(map(self.work, self.intact)), 1), 1)
        places = np.linspace(
            0, len(self.intact), math.ceil(share * len(self.intact)), endpoint=False
        )
        return [self.intact[place] for place in places.astype(int)]

    def for_tuning(self) -> list[Trial]:
        """Demonstrations are orderly, so the grammar alone may get them right. Every other trial
        therefore has mistakes, which only weights that heed the signal can follow.
        """
        settings, kinds = self.data.settings.tuning, cycle(_KINDS)
        trials, every = self.spread(settings.work), settings.mistake_every
        if 2 * sum(map(self.work, trials)) <= settings.work:
            trials = [trial for trial in trials for _ in range(2)]
        for turn in range(1, len(trials), 2):
            count = len(step_places(trials[turn].labels))
            numbers = range(turn // 2 % min(every, count), count, every) if count > 2 else ()
            wanted = {number: next(kinds) for number in numbers}
            slow = [number for number, kind in wanted.items() if kind == "long"]
            trial = trials[turn].with_slow_steps(slow, settings.slow_factor)
            trials[turn] = trial.with_mistakes({n: wanted[n] for n in wanted if n not in slow})
        return trials

    def omissions(self) -> Iterator[Trial]:
        """Trials with steps cut out, until each action has had enough or the work is spent."""
        settings, spent = self.data.settings.validation, 0.0
        tried: Counter[str] = Counter()
        order = np.random.default_rng(0).permutation(len(self.intact)).tolist()
        left = {place: dict(enumerate(_steps(self.intact[place]))) for place in order}
        for least in range(1, settings.omissions + 1):
            before = -1
            while before < (before := tried.total()) and spent < settings.omission_work:
                for place in order:
                    wanted: dict[int, DeviationKind] = {}
                    for number, label in list(left[place].items()):
                        gap = number - max(wanted, default=-math.inf)
                        if tried[label] < least and gap >= settings.omission_spacing:
                            wanted[number] = "skipped"
                            tried[left[place].pop(number)] += 1
                    if wanted:
                        spent += self.work(self.intact[place])
                        yield self.intact[place].with_mistakes(wanted)

    def work(self, trial: Trial) -> float:
        """What it takes to parse `trial`."""
        return len(trial.values) / self.task.stride * self._arcs

    @cached_property
    def _arcs(self) -> int:
        return len(expand(self.task.in_cells, pauses=False).roles)


def _steps(trial: Trial) -> list[str]:
    """The labels of the steps that can be cut out and leave another."""
    labels = [trial.labels[place].label for place in step_places(trial.labels)]
    return labels if len(labels) > 1 else []
