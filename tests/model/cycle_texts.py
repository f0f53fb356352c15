"""Parsed steps written as text, with the deviations and cycles that a model would give them."""

import actparse as ap
from actparse.data.records import Deviation
from actparse.data.segments import BACKGROUND, TimedSegment
from actparse.model.cycles.finder import CycleFinder
from actparse.model.task.deviations import find_deviations
from actparse.study import Observation
from actparse.training.task.learning import learn_task

CHAIN = "Task -> a b c d e? f"
WHOLE = "- a b c d f - a b c d e f -"


def segments_of(text):
    """`-` is background. `x:30` lasts 30 frames, not 10; `x!` was not seen; `x~` is in doubt."""
    segments = []
    for word in text.split():
        name, _, length = word.partition(":")
        label, start = name.rstrip("!~"), segments[-1].end if segments else 0
        span = BACKGROUND if label == "-" else label, start, start + int(length or 10)
        segments.append(TimedSegment(*span, *span[1:], 0.3 if "~" in name else 1, "!" not in name))
    return segments


def task_of(grammar, example=WHOLE):
    grammar = ap.Grammar.from_text(grammar) if isinstance(grammar, str) else grammar
    actions = dict.fromkeys([*grammar.actions, BACKGROUND])
    return learn_task([segments_of(example)], list(actions), grammar)


def cycles_of(task, text, probability=0.9, **options):
    segments = segments_of(text)
    deviations = _deviations(task, segments, probability)
    return CycleFinder.of_task(task).find(segments, deviations, **options)


def observation(name, text, clock=None, checks=None, notices=()):
    task, segments = task_of(CHAIN), segments_of(text)
    deviations = _deviations(task, segments, 0.9)
    cycles = CycleFinder.of_task(task).find(segments, deviations, checks)
    clock, length = clock or ap.Clock(10.0), segments[-1].end
    return Observation(name, clock, length, segments, deviations, cycles, notices, checks)


def _deviations(task, segments, probability):
    return [Deviation(*x, *x[2:], probability) for x in find_deviations(task, segments)]
