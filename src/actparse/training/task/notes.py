"""Telling the user where their labels and their grammar disagree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from actparse.data.segments import BACKGROUND
from actparse.grammar import Grammar
from actparse.grammar.alignment import Edit

_MOST_NOTES = 10
_VERBS = {"skipped": "lacks", "repeated": "repeats", "swapped": "has out of turn", "extra": "adds"}


def disagreements(
    grammar: Grammar,
    sequences: Sequence[Sequence[str]],
    names: Sequence[str],
    edits: Sequence[Sequence[Edit]],
) -> Iterator[str]:
    """Sentences about the recordings `names`, which have these steps and these `edits`."""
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
