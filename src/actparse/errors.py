"""The errors that a user's input can cause."""

from __future__ import annotations

from collections.abc import Sequence

_NAMES_SHOWN = 5


class ActparseError(Exception):
    """Base of all errors that the user can fix. The message names the place and the cure."""


class GrammarError(ActparseError):
    """A grammar cannot be read or compiled."""


class DurationError(ActparseError):
    """A duration is absent or is not a distribution over lengths."""


class EvidenceError(ActparseError):
    """Scores have the wrong shape, names or values."""


class NoParseError(ActparseError):
    """No sequence of steps that the grammar allows can explain the evidence."""


class DataError(ActparseError):
    """A recording or its labels cannot be used."""


class ModelFileError(ActparseError):
    """A model file or tracker snapshot is damaged or of an unknown version."""


class OutputError(ActparseError):
    """A result cannot be written, or writing it would destroy something."""


class UsageError(ActparseError):
    """An argument or option has a value that makes no sense."""


class LimitError(ActparseError):
    """Input is past a stated limit."""


class MissingExtraError(ActparseError):
    """A feature needs an optional dependency."""


def listed(names: Sequence[str]) -> str:
    """The first few of `names`, for a message."""
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
