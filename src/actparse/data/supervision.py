"""How much is known about each recording that a model learns from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, get_args

from actparse.data.recording import Recording
from actparse.data.segments import UNKNOWN

Supervision = Literal["timed", "partly", "marks", "steps", "unlabelled"]

_WORDS: dict[Supervision, str] = {
    "timed": "timed",
    "partly": "partly labelled",
    "marks": "with marks",
    "steps": "with a list of steps",
    "unlabelled": "unlabelled",
}


def supervision_of(recording: Recording) -> Supervision:
    """The most telling kind of label that a recording has."""
    known = recording.known
    if recording.labels is not None:
        return "partly" if any(each.label == UNKNOWN for each in recording.labels) else "timed"
    if known and (known.spans or known.marks):
        return "partly" if known.spans else "marks"
    return "steps" if known and known.steps is not None else "unlabelled"


def count_supervision(recordings: Iterable[Recording]) -> dict[Supervision, int]:
    """How many recordings there are of each kind that occurs."""
    counts = Counter(map(supervision_of, recordings))
    return {kind: counts[kind] for kind in get_args(Supervision) if counts[kind]}


def describe_supervision(counts: Mapping[Supervision, int]) -> str:
    """Such as "3 timed, 20 with marks"."""
    return ", ".join(f"{counts[kind]} {words}" for kind, words in _WORDS.items() if kind in counts)


def named_labels(recording: Recording) -> tuple[str, ...]:
    """The labels that training takes from a recording: the timed ones, or else its facts'."""
    if recording.labels is not None:
        return tuple(dict.fromkeys(segment.label for segment in recording.labels))
    return recording.known.labels if recording.known else ()
