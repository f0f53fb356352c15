"""A tiny task that any method can learn in a moment: each step has its own level."""

import numpy as np

from actparse import Recording, io

LEVELS = {"background": (0, 0), "reach": (4, 0), "lift": (0, 4), "drop": (4, 4)}
STEPS = ("background", "reach", "lift", "drop", "background")


def perform(seed, steps=STEPS, name=None):
    rng = np.random.default_rng(seed)
    labels = np.repeat(steps, rng.integers(15, 30, len(steps))).tolist()
    values = np.array([LEVELS[label] for label in labels]) + rng.normal(0, 0.3, (len(labels), 2))
    return Recording(values, ["x", "y"], 10.0, labels, name or f"take{seed}")


def write(folder, seeds):
    for seed in seeds:
        io.write_recording(folder / f"take{seed}.csv", perform(seed))
    return folder
