"""A signal on an even clock, with its labels if it has any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats
from actparse.clock import Clock
from actparse.segments import Segment, fill_gaps, to_frame_labels


@dataclass(frozen=True, eq=False)
class Recording:
    """`values` is (frames, channels), with NaN where nothing was measured.

    `labels` are in frames; after construction they cover the recording, gaps as background.
    """

    values: Floats
    channels: Sequence[str] = ()
    rate: float | None = None
    labels: Sequence[Segment] | None = None
    name: str = "recording"
    origin: float = 0.0

    def __post_init__(self) -> None:
        values = np.asarray(self.values, dtype=float)
        values = values[:, None] if values.ndim == 1 else values
        channels = tuple(self.channels) or tuple(str(i) for i in range(values.shape[1]))
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "channels", channels)
        if self.labels is not None:
            object.__setattr__(self, "labels", tuple(fill_gaps(self.labels, len(values))))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def clock(self) -> Clock:
        """Converts this recording's frames to seconds and back."""
        return Clock(self.rate, self.origin)

    def frame_labels(self) -> list[str]:
        """One label per frame."""
        return to_frame_labels(self.labels or (), len(self))
