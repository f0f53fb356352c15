"""Short names for the array types used throughout."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# Kernels are compiled for exact types, so what a model file holds for them names its own. Loading
# enforces these widths; type checkers cannot follow them through NumPy's arithmetic.
if TYPE_CHECKING:
    Float32s = Floats
    Float64s = Floats
    Int8s = Ints
    Int32s = Ints
    Int64s = Ints
else:
    Float32s, Float64s = NDArray[np.float32], NDArray[np.float64]
    Int8s, Int32s, Int64s = NDArray[np.int8], NDArray[np.int32], NDArray[np.int64]
