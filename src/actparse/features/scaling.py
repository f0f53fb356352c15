"""Bringing columns to zero mean and unit spread."""

from __future__ import annotations

import warnings

import numpy as np

from actparse.arrays import Floats


def robust_scaling(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's centre and inverse spread, unmoved by a few wild values."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)  # Columns that are missing throughout.
        ordered = np.sort(np.where(np.isfinite(rows), rows, np.nan), axis=0)
        last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
        low, high = (
            ordered[np.rint(last * at).astype(int), np.arange(len(last))] for at in (0.005, 0.995)
        )
        tame = np.where(high > low, ordered.clip(low, high), ordered)
        centres, spreads = np.nanmean(tame, axis=0), np.nanstd(tame, axis=0)
        varies = np.isfinite(spreads) & (spreads > 1e-12 * np.abs(centres))
        return np.nan_to_num(centres), np.where(varies, 1 / spreads, 1.0)
