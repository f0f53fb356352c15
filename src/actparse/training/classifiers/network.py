"""Training a small network with two softmax heads, by AdamW."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.detectors.classifiers.network import Perceptrons, as_inputs
from actparse.jit import kernel
from actparse.training.settings import NetworkSettings


def train_network(
    codes: Ints,
    classes: Ints,
    heads: Sequence[slice],
    columns: Ints,
    rng: np.random.Generator,
    settings: NetworkSettings,
) -> Perceptrons:
    """Learn from the features `columns`, given as `codes`.

    `classes` is (heads, rows), counted within each head, and -1 where a head skips the row.
    """
    classes, places = _by_first_appearance(classes, heads)
    count, decay = settings.batch, np.float32(settings.weight_decay)
    inputs = np.ones((len(codes), len(columns) + 1), np.float32)
    inputs[:, :-1] = as_inputs(codes)
    shapes = (inputs.shape[1], settings.hidden), (settings.hidden + 1, heads[-1].stop)
    first, second = (rng.standard_normal(s, np.float32) / np.float32(s[0] ** 0.5) for s in shapes)
    for head, wanted in zip(heads, classes, strict=True):
        second[:, head.start + wanted.max(initial=-1) + 1 : head.stop] = 0
    moments = [np.zeros((2, weights.size), np.float32) for weights in (first, second)]
    # Sliding over one table of random numbers is much cheaper than drawing them for each batch.
    size = (4 * count, inputs.shape[1])
    kept = (rng.random(size) > settings.dropout).astype(np.float32) / np.float32(
        1 - settings.dropout
    )
    noise = settings.input_noise * rng.standard_normal(size, np.float32)
    kept[:, -1], noise[:, -1] = 1, 0
    hidden = np.ones((count, settings.hidden + 1), np.float32)
    updates = settings.epochs * len(codes) // count
    updates = min(max(updates, settings.least_updates), settings.most_updates)
    for update in range(updates):
        rows, at = rng.integers(len(inputs), size=count), rng.integers(3 * count)
        batch = inputs[rows] * kept[at : at + count] + noise[at : at + count]
        np.maximum(batch @ first, 0, out=hidden[:, :-1])
        errors = hidden @ second
        for head, wanted in zip(heads, classes[:, rows], strict=True):
            _to_errors(errors[:, head], wanted)
        behind = (errors @ second[:-1].T) * (hidden[:, :-1] > 0)
        rate = np.float32(settings.learning_rate * min((update + 1) / 20, 1 - update / updates))
        _adam(first.ravel(), (batch.T @ behind).ravel(), moments[0], rate, decay)
        _adam(second.ravel(), (hidden.T @ errors).ravel(), moments[1], rate, decay)
    return Perceptrons(
        columns[None].astype(np.int64), first[None], second.take(places, axis=1)[None]
    ).astype(np.float16)


def _by_first_appearance(classes: Ints, heads: Sequence[slice]) -> tuple[Ints, Ints]:
    """`classes` numbered as they first come, and each old column's new place.

    What is learned then does not depend on how the classes' names sort.
    """
    renumbered, places = [], []
    for head, wanted in zip(heads, classes, strict=True):
        everything = np.append(wanted[wanted >= 0], np.arange(head.stop - head.start))
        ranks = np.unique(everything, return_index=True)[1].argsort().argsort()
        renumbered.append(np.append(ranks, -1)[wanted])
        places.append(head.start + ranks)
    return np.array(renumbered), np.concatenate(places)


def _to_errors(logits: Floats, wanted: Ints) -> None:
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(np.maximum(logits, -30), out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    logits[np.arange(len(wanted)), wanted] -= 1
    logits[wanted < 0] = 0


@kernel
def _adam(
    weights: Floats, slopes: Floats, moments: Floats, rate: np.float32, decay: np.float32
) -> None:
    means, squares = moments[0], moments[1]
    tiny = np.float32(1e-15)  # Keeps the moments of dead units from becoming slow denormals.
    for index in range(len(weights)):
        slope = slopes[index] + tiny
        means[index] += np.float32(0.1) * (slope - means[index])
        squares[index] += np.float32(0.01) * (slope * slope - squares[index])
        move = means[index] / (np.sqrt(squares[index]) + np.float32(1e-8))
        weights[index] -= rate * (move + decay * weights[index])
