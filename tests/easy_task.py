"""A tiny task that any method can learn in a moment: each step has its own level."""

import numpy as np

from actparse import Recording, io
from actparse.training import settings

LEVELS = {"background": (0, 0), "reach": (4, 0), "lift": (0, 4), "drop": (4, 4)}
STEPS = ("background", "reach", "lift", "drop", "background")

# For tests in which a fit need not be at its best.
QUICK = settings.Settings(
    sampling=settings.SamplingSettings(folds=3, most_rows=4000),
    augmentation=settings.AugmentationSettings(copies=1, least_units=0),
    monitor=settings.MonitorSettings(stretches=300),
    tuning=settings.TuningSettings(most_trials=3),
    validation=settings.ValidationSettings(omissions=1),
)


def perform(seed, steps=STEPS, name=None):
    rng = np.random.default_rng(seed)
    labels = np.repeat(steps, rng.integers(15, 30, len(steps))).tolist()
    values = np.array([LEVELS[label] for label in labels]) + rng.normal(0, 0.3, (len(labels), 2))
    return Recording(values, ["x", "y"], 10.0, labels, name or f"take{seed}")


def write(folder, seeds):
    for seed in seeds:
        io.write_recording(folder / f"take{seed}.csv", perform(seed))
    return folder
