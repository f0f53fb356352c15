"""The options of FOSAPT and CPD. Where the paper gives a value, it is the default."""

from __future__ import annotations

import math
from dataclasses import dataclass

from actparse.errors import UsageError
from actparse.methods.options import check_number


@dataclass(frozen=True)
class SearchOptions:
    """The keyword arguments of `fit(recordings, method="fosapt")`, and of `method="cpd"`.

    Symbols and sections are those of the FOSAPT paper. Both methods also take `detector`: a
    classifier with scikit-learn's `fit` and `predict_proba`, in place of the RAPTOR-style one.

    Parameters
    ----------
    future : int
        The size of the future activity list (III-D): the current step and those that come
        soonest after it. Only they can begin.
    bins : int
        B, the number of equal parts of an action that each get a sub-classifier (III-C). An action
        whose median length is shorter gets one bin per frame.
    resample_at, resample_to : int
        R_N and R_M (III-H): when there are `resample_at` particles, at most `resample_to` are kept.
    least_bins : int
        How many bins a particle must have covered before its step is accepted (III-I). More give
        later but steadier results.
    threshold : float, optional
        Phi (III-I): the log likelihood ratio per frame, in nats, that a particle must pass before
        its step is accepted. By default the value that 98% of held-out partial steps pass.

    Raises
    ------
    UsageError
        If an option is of the wrong type or out of range.

    Examples
    --------
    >>> SearchOptions(bins=8).resample_at
    120
    """

    future: int = 3
    bins: int = 15
    resample_at: int = 120
    resample_to: int = 100
    least_bins: int = 3  # the paper gives no number; a fifth of a step outlasts a stray match
    threshold: float | None = None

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
