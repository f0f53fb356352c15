"""The options of FOSAPT and CPD. Where the paper gives a value, it is the default."""

from __future__ import annotations

import math
from dataclasses import dataclass

from actparse.errors import UsageError
from actparse.methods.options import check_number


@dataclass(frozen=True)
class SearchOptions:
    """The comments give the paper's symbols."""

    future: int = 3  # |FAL|
    bins: int = 15  # B
    resample_at: int = 120  # R_N
    resample_to: int = 100  # R_M
    least_bins: int = 3
    threshold: float | None = None  # phi; None calibrates it

    def __post_init__(self) -> None:
        for name in ("future", "bins", "least_bins"):
            check_number(self, name, 1, 1000, whole=True)
        for name in ("resample_at", "resample_to"):
            check_number(self, name, 1, 100_000, whole=True)
        check_number(self, "threshold", -math.inf)
        if self.resample_to > self.resample_at:
            raise UsageError(
                f"resample_to ({self.resample_to}) cannot exceed resample_at ({self.resample_at})."
            )
