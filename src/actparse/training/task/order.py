"""The order of a task's steps, and how often the training labels depart from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.grammar import Grammar
from actparse.grammar.alignment import Edit
from actparse.grammar.graph import Graph
from actparse.grammar.weights import learn_weights
from actparse.model.task.deviations import explain
from actparse.model.task.order import DeviationRates
from actparse.model.task.timing import TaskTiming

# People are more careful in a demonstration than at work, so learned rates never go below these.
PRIOR_RATES = DeviationRates(skip=0.02, repeat=0.02, jump=0.003, pause=0.03)

_PRIOR_STEPS = 50
_HIGHEST_RATE = 0.3
_MOST_NOTES = 10
_VERBS = {"skipped": "lacks", "repeated": "repeats", "swapped": "has out of turn", "extra": "adds"}


class LearnedOrder(NamedTuple):
    """A grammar, its graph with learned weights, and what the labels did otherwise."""

    grammar: Grammar
    graph: Graph
    rates: DeviationRates
    notes: list[str]


def learn_order(
    labels: Sequence[Sequence[Segment]],
    names: Sequence[str],
    timing: TaskTiming,
    given: Grammar | None,
) -> LearnedOrder:
    """Weigh the given grammar, or one induced from the labels."""
    labels = [_bridged(segments) for segments in labels]
    ignored = {UNKNOWN} if given and BACKGROUND in given.actions else {UNKNOWN, BACKGROUND}
    sequences = [[label for label, _, _ in each if label not in ignored] for each in labels]
    if given is None:
        from actparse.grammar.induction import induce

        grammar = induce([sequence for sequence in sequences if sequence])
    else:
        grammar = given
    graph = learn_weights(grammar, sequences)
    edits = [_edits(graph, timing, segments) for segments in labels]
    counts = Counter(edit.kind for each in edits for edit in each)
    steps = sum(map(len, sequences)) + counts["skipped"]

    def rate(count: int, least: float) -> float:
        return min(max((count + 0.5) / (steps + _PRIOR_STEPS), least), _HIGHEST_RATE)

    rates = PRIOR_RATES._replace(
        skip=rate(counts["skipped"] + counts["swapped"], PRIOR_RATES.skip),
        repeat=rate(counts["repeated"], PRIOR_RATES.repeat),
        jump=rate(counts["swapped"] + counts["extra"], PRIOR_RATES.jump),
    )
    notes = [] if given is None else list(_notes(given, sequences, names, edits))
    return LearnedOrder(grammar, graph, rates, notes)


def _bridged(segments: Sequence[Segment]) -> list[Segment]:
    """`a ? a` is taken for one `a`, of which the middle was not seen."""
    joined: list[Segment] = []
    for segment in segments:
        if [before.label for before in joined[-2:]] == [segment.label, UNKNOWN]:
            joined[-2:] = [segment._replace(start=joined[-2].start)]
        else:
            joined.append(segment)
    return joined


def _edits(graph: Graph, timing: TaskTiming, segments: Sequence[Segment]) -> list[Edit]:
    """A step that is missing next to unknown time may have been done in it."""
    if all(segment.label in (BACKGROUND, UNKNOWN) for segment in segments):
        return []
    steps, alignment = explain(graph, timing, segments)
    return [
        edit
        for edit in alignment.edits
        if edit.label not in (BACKGROUND, UNKNOWN)
        and not (
            edit.kind == "skipped"
            and UNKNOWN in (step.label for step in steps[max(edit.position - 1, 0) :][:2])
        )
    ]


def _notes(
    grammar: Grammar,
    sequences: Sequence[Sequence[str]],
    names: Sequence[str],
    edits: Sequence[Sequence[Edit]],
) -> Iterator[str]:
    users: dict[str, str] = {}
    for name, sequence in zip(names, sequences, strict=True):
        users = dict.fromkeys(sequence, name) | users
    for action in grammar.actions:
        if action not in users and action != BACKGROUND:
            yield (
                f"The grammar's step {action!r} is missing from {_some(names)}. With no example "
                "it cannot be recognised: label one, or take it out of the grammar."
            )
    for label, name in users.items():
        if label not in grammar.actions:
            yield (
                f"{name} has the label {label!r}, which the grammar lacks. It may come anywhere, "
                "and is reported as a deviation; add it to the grammar if it belongs to the task."
            )
    departures = []
    for name, each in zip(names, edits, strict=True):
        told = (edit for edit in each if edit.label in users and edit.label in grammar.actions)
        if what := list(dict.fromkeys(f"{_VERBS[edit.kind]} {edit.label!r}" for edit in told)):
            departures.append(f"Against the grammar, {name} {_some(what)}.")
    yield from departures[:_MOST_NOTES]
    if len(departures) > _MOST_NOTES:
        yield f"{len(departures) - _MOST_NOTES} more recordings depart from the grammar."


def _some(items: Sequence[str]) -> str:
    rest = f" and {len(items) - 5} more" if len(items) > 5 else ""
    return ", ".join(items[:5]) + rest
