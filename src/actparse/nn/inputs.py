"""Recordings as a network's input, the same in training and in a detector."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.nn._torch import torch


def pad_recordings(recordings: Sequence[Recording]) -> tuple[torch.Tensor, list[int]]:
    """Make a padded batch. A missing value is its channel's last measured one, or 0 before any.

    Parameters
    ----------
    recordings : sequence of Recording
        With the same channels.

    Returns
    -------
    values : (batch, frames, channels) Tensor
        In PyTorch's default float type, padded with 0.
    lengths : list of int
        Each recording's number of frames.

    Examples
    --------
    >>> values, lengths = pad_recordings([Recording([1, np.nan, 3]), Recording([4])])
    >>> values[:, :, 0].tolist(), lengths
    ([[1.0, 1.0, 3.0], [4.0, 0.0, 0.0]], [3, 1])
    """
    dtype = torch.get_default_dtype()
    values = [torch.tensor(held(recording.values), dtype=dtype) for recording in recordings]
    return torch.nn.utils.rnn.pad_sequence(values, batch_first=True), list(map(len, recordings))


def held(values: Floats) -> Floats:
    """(frames, channels) with each NaN as the last number above it, or as 0 where there is none."""
    rows = np.where(np.isnan(values), 0, np.arange(len(values))[:, None])
    return np.nan_to_num(np.take_along_axis(values, np.maximum.accumulate(rows), axis=0))
