"""Bringing the content of an older model file up to the current format version.

A migration speaks only of stored values, never of today's classes or defaults, so that it keeps
its meaning when they change.
"""

from __future__ import annotations

from actparse.detectors.migrations import detector_1_to_2
from actparse.model.paper_migrations import changepoints_1_to_2, sin_1_to_2, tsc_1_to_2
from actparse.storage import Stored

VERSION = 2


def migrate(content: Stored, version: int) -> Stored:
    """`content` of a file with format `version`, as the current version would hold it."""
    for upgrade in _UPGRADES[version - 1 :]:
        content = upgrade(content)
    return content


def _version_1_to_2(content: Stored) -> Stored:
    method, stored = content["method"], content["model"]
    if method == "default":
        stored = _default_model(stored)
    elif method == "sin":
        stored = sin_1_to_2(stored)
    elif method in ("fosapt", "cpd"):
        stored = changepoints_1_to_2(stored, content["schema"]["channels"])
    elif method == "tsc":
        stored = tsc_1_to_2(stored)
    return content | {"model": stored}


def _default_model(stored: Stored) -> Stored:
    actions = len(stored["task"]["actions"])
    return stored | {
        "detector": detector_1_to_2(stored["detector"], actions),
        "live_detector": detector_1_to_2(stored["live_detector"], actions),
    }


_UPGRADES = (_version_1_to_2,)
