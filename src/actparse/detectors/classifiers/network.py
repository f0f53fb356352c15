"""Small neural networks with one hidden layer and two softmax heads, on one-byte features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from actparse.arrays import Floats, Int64s, Ints
from actparse.features.windows import MISSING
from actparse.jit import intrinsic, kernel, subroutine
from actparse.storage import require, require_shape, require_within

_INPUT_SCALE = np.float32(1 / 48)
# The bits of a half-precision number, moved into place, are a single that is this much smaller.
_HALF_SCALE = np.float32(2.0**112)
_LARGEST_HALF = np.float32(65504)


class Perceptrons(NamedTuple):
    """Several networks, each of which reads the features in its row of `columns`.

    `first` is (networks, inputs + 1, hidden) and `second` (networks, hidden + 1, classes). The
    last row of each is the bias.
    """

    columns: Int64s
    first: Floats
    second: Floats

    def check(self, features: int, classes: int) -> None:
        """Raise `ValueError` unless they take so many features to so many classes."""
        columns, first, second = self
        require_shape(columns, (None, None), "network")
        require(len(columns), "network")
        require_within(columns, 0, features, "network")
        require_shape(first, (len(columns), columns.shape[1] + 1, None), "network")
        require_shape(second, (len(columns), first.shape[2] + 1, classes), "network")

    def astype(self, kind: type) -> Perceptrons:
        """With weights of another precision. Files hold half."""
        return Perceptrons(self.columns, self.first.astype(kind), self.second.astype(kind))

    def as_bits(self) -> Perceptrons:
        """What `predict` takes. Memory limits its speed, so weights stay at half precision."""
        columns, first, second = self.astype(np.float16)
        return Perceptrons(columns, first.view(np.int16), second.view(np.int16))


def as_inputs(codes: Ints) -> Floats:
    """Features as numbers of about unit size. A missing one takes its usual value, 0."""
    return np.where(codes == MISSING, 0, codes).astype(np.float32) * _INPUT_SCALE


def join_perceptrons(networks: Sequence[Perceptrons]) -> Perceptrons:
    """All the networks together."""
    return Perceptrons(*(np.concatenate(arrays) for arrays in zip(*networks, strict=True)))


@kernel
def predict(networks: Perceptrons, split: int, codes: Ints, out: Floats) -> None:
    """Add the networks' mean probabilities to `out`. The second head begins at column `split`."""
    columns, first, second = networks
    inputs, logits = np.empty(first.shape[1], np.float32), np.empty(out.shape[1], np.float32)
    hidden = np.empty(second.shape[1], np.float32)
    inputs[-1] = hidden[-1] = _HALF_SCALE
    for network in range(len(columns)):
        for row in range(len(codes)):
            for index in range(columns.shape[1]):
                code = codes[row, np.uint64(columns[network, index])]
                inputs[index] = 0 if code == MISSING else code * (_INPUT_SCALE * _HALF_SCALE)
            multiply(inputs, first[network], hidden)
            for unit in range(len(hidden) - 1):
                hidden[unit] = min(max(hidden[unit], np.float32(0)), _LARGEST_HALF) * _HALF_SCALE
            multiply(hidden, second[network], logits)
            for begin, end in ((0, split), (split, len(logits))):
                highest, total = logits[begin], np.float32(0)
                for kind in range(begin, end):
                    highest = max(highest, logits[kind])
                for kind in range(begin, end):
                    logits[kind] = np.exp(max(logits[kind] - highest, np.float32(-30)))
                    total += logits[kind]
                for kind in range(begin, end):
                    out[row, kind] += logits[kind] / (total * np.float32(len(columns)))


@intrinsic
def _cell(_: Any, stored: Any) -> Any:
    """A single itself, or the half with these 16 bits over `_HALF_SCALE`."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        if stored == types.float32:
            return args[0]
        word = ir.IntType(32)
        moved = builder.shl(builder.sext(args[0], word), word(13))
        return builder.bitcast(builder.and_(moved, word(0x8FFFE000)), ir.FloatType())

    return (types.float32(stored), generate) if stored in (types.float32, types.int16) else None


@subroutine
def multiply(vector: Floats, matrix: Floats, out: Floats) -> None:
    """Write `vector @ matrix` to the front of `out`, in an order that no library can change."""
    width, whole = matrix.shape[1], len(matrix) - len(matrix) % 4
    for column in range(width):
        out[column] = 0
    for row in range(0, whole, 4):
        a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        for column in range(width):
            upper = a * _cell(matrix[row, column]) + b * _cell(matrix[row + 1, column])
            lower = c * _cell(matrix[row + 2, column]) + d * _cell(matrix[row + 3, column])
            out[column] += upper + lower
    for row in range(whole, len(matrix)):
        for column in range(width):
            out[column] += vector[row] * _cell(matrix[row, column])
