"""Detectors of older model files, in today's stored form.

Constants that an older release held in its code are written out, so that its models keep their
results when the defaults change.
"""

from __future__ import annotations

import numpy as np

from actparse.storage import Stored

_PHASES = 3
_WINDOW_KINDS = {
    "windows": "windows",
    "live windows": "causal windows",
    "own classifier": "user's classifier",
}


def detector_1_to_2(stored: Stored, actions: int) -> Stored:
    """Either detector of a default model with so many actions."""
    weights = dict(stored["weights"])
    weights["insertion"] = weights.pop("step")
    if stored["kind"] == "scores":
        return _predictions(stored) | {"weights": weights}
    sizes = {"name": stored.get("own"), "actions": actions, "phases": _PHASES}
    if stored["kind"] == "own detector":
        return {"kind": "user's detector", "weights": weights, **sizes}
    if stored["kind"] == "own classifier":
        classifier = sizes | {"signature": stored["signature"]}
    else:
        classifier = _ensemble(stored["ensemble"])
    kind = _WINDOW_KINDS[stored["kind"]]
    return _windows(stored["perception"]) | {
        "kind": kind,
        "weights": weights,
        "classifier": classifier,
    }


def _predictions(stored: Stored) -> Stored:
    names = ("own", "confusion", "bias", "prior", "start")
    return {
        "kind": "predictions" if len(stored["start"]) else "causal predictions",
        "means": {"sharpness": stored["sharpness"], "usual": stored["usual"]},
        "classes": stored["classes"],
        "background": stored["background"],
        "coefficients": {name: stored[name].astype("float32") for name in names},
    }


def _ensemble(stored: Stored) -> Stored:
    forests = {
        head: stored[head] | {"offsets": stored[head]["steps"]} for head in ("phases", "starts")
    }
    return stored | forests | {"smoothing": 1e-3}


def _windows(stored: Stored) -> Stored:
    calibration = stored["calibration"]
    classes = len(calibration["phases"]) + len(calibration["starts"])
    constants = {
        "baseline_factor": 3.0,
        "baseline_span": 500 * stored["unit"],
        "reward": 1.0,
        "start_while_still": -12.0,
        "idle_margin": 0.0,
        "idle_gain": 0.0,
    }
    return {
        "pipeline": {name: stored[name] for name in ("signals", "windows", "unit", "channels")},
        "calibration": calibration
        | {
            "floor": 0.01,
            "shares": np.ones(classes, np.float32),
            "powers": np.zeros((0, 2), np.float32),
        },
        "anomalies": stored["oddities"] | constants,
        "background": stored["background"],
    }
