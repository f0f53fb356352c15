"""Bringing the content of an older model file up to the current format version.

A migration speaks only of stored values, never of today's classes or defaults, so that it keeps
its meaning when they change.
"""

from __future__ import annotations

from actparse.detectors.migrations import detector_1_to_2
from actparse.model.paper_migrations import changepoints_1_to_2, sin_1_to_2, tsc_1_to_2
from actparse.storage import Stored

VERSION = 2

# Version 1 files hold no settings. These are the constants of the release that wrote them.
_VERSION_1_SETTINGS = {
    "cut_rate": 0.05,
    "odd_start_share": 0.01,
    "restart_rate": 0.001,
    "outside_share": 0.5,
    "least_jump_gap_rate": 0.05,
    "swaps_per_arc": 0.0,
    "unfamiliar_nats": 36.0,
    "unseen_cycle_nats": 0.0,
    "least_spread": 0.0,
    "unknown_spread": 0.8,
    "pause_steps": 2.0,
    "shortest_phase": 2,
    "phase_spread_power": 0.41,
    "phase_shift": 0.68,
    "most_phase_shift": 0.7,
    "agreement": 80.0,
    "phase_agreement": 0.5,
    "least_support": 0.5,
    "checks_support": False,
    "most_full_arcs": 200_000,
    "unobserved_doubt": 0.25,
    "doubt_steps": 9,
    "undoubted_support": 0.6,
    "undoubted_deviations": 2,
    "disorder_doubt": 0.0,
    "plain_cut_cost": 0.25,
    "doubtful_cut_cost": 1.5,
    "restart_cost": 0.25,
    "unusual_spreads": 4.5,
    "unusual_factor": 2.5,
    "shortest_pause_steps": 0.5,
    "deviation_draws": 50,
    "least_deviation_share": 1 / 3,
    "lag_steps": 6.0,
    "least_lag": 64,
    "most_lag": 1200,
    "live_checked_steps": 48,
    "live_fresh_steps": 3,
    "live_draws": 20,
    "live_deviation_share": 0.8,
    "live_wait_steps": 0.0,
    "live_withdrawal_share": 0.0,
    "live_repeat_steps": 4.0,
    "forecast_floor": 0.0001,
    "forecast_tolerance": 0.01,
    "tracking": {
        "event_probability": 0.8,
        "repeat_frames": 8,
        "correctable_steps": 16,
        "pace_spread": 0.15,
        "pace_steps": 20,
        "pace_clip": 3.0,
        "least_length_spread": 0.1,
    },
}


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
        "task": _task(stored["task"]),
        "held_out": dict(zip(("offline", "live"), stored["held_out"], strict=True)),
        "monitor": {"brief_gap": 0, "usual_gap": 0, "signals": None},
        "detector": detector_1_to_2(stored["detector"], actions),
        "live_detector": detector_1_to_2(stored["live_detector"], actions),
    }


def _task(stored: Stored) -> Stored:
    timing = stored["timetable"]
    rows = {row["name"]: row for row in timing["actions"]}
    return {key: stored[key] for key in ("actions", "grammar", "phases", "notes")} | {
        # With no swaps in the graph, their rate is never read.
        "rates": stored["rates"] | {"swap": 0.01},
        "stride": 1,
        "graph": {key.replace("step_", "arc_"): item for key, item in stored["graph"].items()},
        "timing": {
            "lengths": {action: row["length"] for action, row in rows.items()},
            "gap_rates": {action: row["gap_rate"] for action, row in rows.items()},
            "gaps": {action: row["gap"] for action, row in rows.items() if row["gap"] is not None},
            **{key: timing[key] for key in ("idle_rate", "idle_mean", "recording_mean")},
        },
        "examples": dict(zip(rows, stored["examples"], strict=True)),
        "settings": _VERSION_1_SETTINGS,
    }


_UPGRADES = (_version_1_to_2,)
