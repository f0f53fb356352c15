"""What recordings must be like to learn from. `fit` and `check` both ask here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.data.supervision import named_labels, supervision_of
from actparse.errors import DataError
from actparse.io.conform import common_channels, common_rate, conform


def prepare_for_learning(
    recordings: Sequence[Recording], has_grammar: bool = False
) -> tuple[list[Recording], tuple[str, ...], float | None]:
    """The recordings with the same channels and rate, and those channels and that rate."""
    channels, rate = common_channels(recordings), common_rate(recordings)
    prepared = [prepare_one(recording, channels, rate) for recording in recordings]
    unlabelled = [each.name for each in prepared if supervision_of(each) == "unlabelled"]
    if not (has_grammar and unlabelled):
        require_steps((label for each in prepared for label in named_labels(each)), unlabelled)
    return prepared, channels, rate


def prepare_one(recording: Recording, channels: Sequence[str], rate: float | None) -> Recording:
    """A recording with the common channels and rate, in which it must have some values."""
    conformed = conform(recording, channels, rate)
    if np.isnan(conformed.values).all():
        raise DataError(f"{recording.name} has no measured values. Leave it out.")
    return conformed


def require_labels(untimed: Sequence[str], method: str) -> None:
    """Refuse the recordings of these names, which lack the timed labels that `method` needs."""
    if untimed:
        raise DataError(
            f"{_have(untimed)} no labels with times, which the method {method} needs. Put them "
            "beside each recording as NAME.labels.csv, or use the default method."
        )


def require_steps(labels: Iterable[str], unlabelled: Sequence[str] = ()) -> None:
    """Refuse labels among which there is no step. `unlabelled` names recordings with none."""
    if set(labels) - {BACKGROUND, UNKNOWN}:
        return
    if unlabelled:
        raise DataError(
            f"{_have(unlabelled)} no labels, so there is no step to learn. Put NAME.labels.csv "
            "(start,end,label), NAME.marks.csv (time,label) or NAME.steps.txt (one step a line) "
            "beside some recordings, or give a grammar."
        )
    raise DataError("There are no labelled steps to learn from, only background or `?`.")


def _have(names: Sequence[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more have" if len(names) > 1 else " has")
