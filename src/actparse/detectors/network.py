"""Small neural networks with one hidden layer and two softmax heads, on one-byte features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.features.windows import MISSING
from actparse.jit import kernel

_HIDDEN = 96
_BATCH = 128
_MOST_STEPS = 700
_MOST_EPOCHS = 12
_RATE = 4e-3
_DECAY = 0.3
_DROPOUT = 0.3
_NOISE = 0.2
_INPUT_SCALE = np.float32(1 / 48)


class Networks(NamedTuple):
    """Several networks, each of which reads the features in its row of `columns`.

    `first` is (networks, inputs + 1, hidden) and `second` (networks, hidden + 1, classes). The
    last row of each is the bias.
    """

    columns: Ints
    first: Floats
    second: Floats


def as_inputs(codes: Ints) -> Floats:
    """Features as numbers of about unit size. A missing one takes its usual value, 0."""
    return np.where(codes == MISSING, 0, codes).astype(np.float32) * _INPUT_SCALE


def train_network(
    codes: Ints, classes: Ints, heads: Sequence[slice], columns: Ints, rng: np.random.Generator
) -> Networks:
    """Learn from the features `columns`, given as `codes`.

    `classes` is (heads, rows), counted within each head, and -1 where a head skips the row.
    """
    inputs = np.ones((len(codes), len(columns) + 1), np.float32)
    inputs[:, :-1] = as_inputs(codes)
    shapes = (inputs.shape[1], _HIDDEN), (_HIDDEN + 1, heads[-1].stop)
    first, second = (rng.standard_normal(s, np.float32) / np.float32(s[0] ** 0.5) for s in shapes)
    moments = [np.zeros((2, weights.size), np.float32) for weights in (first, second)]
    # Sliding over one table of random numbers is much cheaper than drawing them for each batch.
    size = (4 * _BATCH, inputs.shape[1])
    kept = (rng.random(size) > _DROPOUT).astype(np.float32) / np.float32(1 - _DROPOUT)
    noise = _NOISE * rng.standard_normal(size, np.float32)
    kept[:, -1], noise[:, -1] = 1, 0
    hidden = np.ones((_BATCH, _HIDDEN + 1), np.float32)
    steps = int(np.clip(_MOST_EPOCHS * len(codes) // _BATCH, 100, _MOST_STEPS))
    for step in range(steps):
        rows, at = rng.integers(len(inputs), size=_BATCH), rng.integers(3 * _BATCH)
        batch = inputs[rows] * kept[at : at + _BATCH] + noise[at : at + _BATCH]
        np.maximum(batch @ first, 0, out=hidden[:, :-1])
        errors = hidden @ second
        for head, wanted in zip(heads, classes[:, rows], strict=True):
            _to_errors(errors[:, head], wanted)
        behind = (errors @ second[:-1].T) * (hidden[:, :-1] > 0)
        rate = np.float32(_RATE * min((step + 1) / 20, 1 - step / steps))
        _adam(first.ravel(), (batch.T @ behind).ravel(), moments[0], rate)
        _adam(second.ravel(), (hidden.T @ errors).ravel(), moments[1], rate)
    # The file holds half precision, and a loaded model must give the same scores.
    first, second = (w.astype(np.float16).astype(np.float32) for w in (first, second))
    return Networks(columns[None].astype(np.int64), first[None], second[None])


def _to_errors(logits: Floats, wanted: Ints) -> None:
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(np.maximum(logits, -30), out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    logits[np.arange(len(wanted)), wanted] -= 1
    logits[wanted < 0] = 0


@kernel
def _adam(weights: Floats, slopes: Floats, moments: Floats, rate: np.float32) -> None:
    means, squares = moments[0], moments[1]
    tiny = np.float32(1e-15)  # Keeps the moments of dead units from becoming slow denormals.
    for index in range(len(weights)):
        slope = slopes[index] + tiny
        means[index] += np.float32(0.1) * (slope - means[index])
        squares[index] += np.float32(0.01) * (slope * slope - squares[index])
        step = means[index] / (np.sqrt(squares[index]) + np.float32(1e-8))
        weights[index] -= rate * (step + np.float32(_DECAY) * weights[index])


def join_networks(networks: Sequence[Networks]) -> Networks:
    """All the networks together."""
    return Networks(*(np.concatenate(arrays) for arrays in zip(*networks, strict=True)))


@kernel
def predict(networks: Networks, split: int, codes: Ints, out: Floats) -> None:
    """Add the networks' mean probabilities to `out`. The second head begins at column `split`."""
    columns, first, second = networks
    inputs = np.ones(first.shape[1], np.float32)
    hidden, logits = np.ones(second.shape[1], np.float32), np.empty(out.shape[1], np.float32)
    for network in range(len(columns)):
        for row in range(len(codes)):
            for index in range(columns.shape[1]):
                code = codes[row, columns[network, index]]
                inputs[index] = 0 if code == MISSING else code * _INPUT_SCALE
            multiply(inputs, first[network], hidden)
            for unit in range(len(hidden)):
                hidden[unit] = max(hidden[unit], np.float32(0))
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


@kernel
def multiply(vector: Floats, matrix: Floats, out: Floats) -> None:
    """Write `vector @ matrix` to the front of `out`, in an order that no library can change."""
    width, whole = matrix.shape[1], len(matrix) - len(matrix) % 4
    for column in range(width):
        out[column] = 0
    for row in range(0, whole, 4):
        a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        for column in range(width):
            upper = a * matrix[row, column] + b * matrix[row + 1, column]
            out[column] += upper + c * matrix[row + 2, column] + d * matrix[row + 3, column]
    for row in range(whole, len(matrix)):
        for column in range(width):
            out[column] += vector[row] * matrix[row, column]
