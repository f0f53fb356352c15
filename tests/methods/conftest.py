import numpy as np
import pytest

import actparse as ap

LEVELS = {"background": (0, 0), "lift": (3, 0), "turn": (3, 3), "drop": (0, 3)}


def perform(steps, seed=0, name="take"):
    """Each action holds two noisy channels at a level of its own. `steps` are (label, frames)."""
    labels = [label for label, length in steps for _ in range(length)]
    noise = np.random.default_rng(seed).normal(scale=0.3, size=(len(labels), 2))
    return ap.Recording(np.array([LEVELS[x] for x in labels]) + noise, ["p", "q"], 10, labels, name)


def takes(count, first=0, order=("background", "lift", "turn", "drop", "background")):
    recordings = []
    for seed in range(first, first + count):
        lengths = np.random.default_rng(seed).integers(24, 37, len(order))
        recordings.append(perform(list(zip(order, lengths, strict=True)), seed, f"take{seed}"))
    return recordings


def accuracy(labels, recording):
    return np.mean(np.array(labels) == np.array(recording.frame_labels()))


@pytest.fixture(scope="session")
def fitted():
    """Models of `takes(6)`, each fitted once."""
    models = {}

    def fit(method, **options):
        key = method, *options.items()
        if key not in models:
            models[key] = ap.fit(takes(6), method=method, **options)
        return models[key]

    return fit
