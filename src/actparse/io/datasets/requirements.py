"""What recordings must be like to learn from. `fit` and `check` both ask here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.errors import DataError
from actparse.io.conform import common_channels, common_rate, conform


def prepare_for_learning(
    recordings: Sequence[Recording],
) -> tuple[list[Recording], tuple[str, ...], float | None]:
    """The recordings with the same channels and rate, and those channels and that rate."""
    require_labels([recording.name for recording in recordings if recording.labels is None])
    channels, rate = common_channels(recordings), common_rate(recordings)
    prepared = [prepare_one(recording, channels, rate) for recording in recordings]
    require_steps(segment.label for one in prepared for segment in one.labels or ())
    return prepared, channels, rate


def prepare_one(recording: Recording, channels: Sequence[str], rate: float | None) -> Recording:
    """A recording with the common channels and rate, in which it must have some values."""
    conformed = conform(recording, channels, rate)
    if np.isnan(conformed.values).all():
        raise DataError(f"{recording.name} has no measured values. Leave it out.")
    return conformed


def require_labels(unlabelled: Sequence[str]) -> None:
    """Refuse the recordings of these names, which have no labels."""
    if unlabelled:
        others = f" and {len(unlabelled) - 1} more have" if len(unlabelled) > 1 else " has"
        raise DataError(
            f"{unlabelled[0]}{others} no labels. Put them beside each recording as "
            "NAME.labels.csv, with start,end,label, or leave those recordings out."
        )


def require_steps(labels: Iterable[str]) -> None:
    """Refuse labels among which there is no step."""
    if not set(labels) - {BACKGROUND, UNKNOWN}:
        raise DataError("There are no labelled steps to learn from, only background or `?`.")
