"""The papers' methods in older model files, in today's stored form. `migrations` calls these."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from actparse.arrays import Ints
from actparse.storage import Stored

_COORDINATE = re.compile(r"(.*)(?:^|[_.: -])([xyz])", re.IGNORECASE)


def sin_1_to_2(stored: Stored) -> Stored:
    """Version 1 held the detectors' scalings and mixtures as loose arrays."""
    old = stored["detector"]
    if stored["evidence"] == "words":
        codebook = old["codebook"]
        scaling = {"centre": codebook["mean"], "spread": codebook["spread"]}
        new = {
            "codebook": codebook | {"scaling": scaling, "change_frames": codebook["lag"]},
            "longest": old["reach"],
        }
    elif stored["evidence"] == "events":
        locations = {key: old[key] for key in ("weights", "means", "covariances")}
        new = {"locations": locations, "location_of": old["place_of"], "start_delay": old["delay"]}
    else:
        scaling = {key: old[key] for key in ("centre", "spread")}
        new = {"scaling": scaling, "start_delay": old["delay"]}
    return stored | {
        "background": _background(stored),
        "durations": _durations(stored),
        "detector": old | new,
    }


def changepoints_1_to_2(stored: Stored, channels: Sequence[str]) -> Stored:
    """FOSAPT or CPD. Version 1 read the groups of channels from their names at each load."""
    learned, points = stored["learned"], _points(channels)
    raptor = learned["raptor"] and {
        "scaling": dict(zip(("centre", "spread"), learned["raptor"]["scaling"], strict=True)),
        "edges": _group_edges(points, len(channels)),
        **dict(zip(("weights", "means", "precisions"), learned["raptor"]["mixtures"], strict=True)),
    }
    return stored | {
        "options": stored["options"] | {"threshold": learned["threshold"]},
        "background": _background(stored),
        "features": {
            "channel_count": len(channels),
            "points": points,
            "change_frames": learned["lag"],
        },
        "actions": learned | {"durations": _durations(learned)},
        "raptor": raptor,
        "priors": learned["shares"],
    }


def tsc_1_to_2(stored: Stored) -> Stored:
    """Version 1 held all mixtures in one list."""
    old = stored["transitions"]
    regimes, by_state, *by_time = old["mixtures"]
    clusters = {
        "space": {key: old[key] for key in ("centre", "axes", "window")},
        "regimes": regimes,
        "by_state": by_state,
        "by_time": by_time,
        "opens": old["kept"],
    }
    return stored | {"clusters": clusters}


def _background(stored: Stored) -> Stored:
    return dict(zip(("before", "between", "after"), stored["idleness"], strict=True))


def _durations(stored: Stored) -> list[Stored]:
    return [{"table": table, "decay": decay} for table, decay in stored["durations"]]


def _points(channels: Sequence[str]) -> Ints:
    """As version 1 read them: names that end in a separator and an axis, with the most axes."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(channels):
        if match := _COORDINATE.fullmatch(name):
            found[match[1]][match[2].lower()] = column
    size = max(map(len, found.values()), default=0)
    points = [[p[axis] for axis in sorted(p)] for p in found.values() if len(p) == size > 1]
    return np.array(points, np.int64).reshape(len(points), size)


def _group_edges(points: Ints, channels: int) -> Ints:
    """Points, other channels in threes, and the centre of five or more points, with changes."""
    count, axes = points.shape
    threes, rest = divmod(channels - points.size, 3)
    sizes = [axes] * count + [3] * threes + [rest] * (rest > 0) + [axes] * (count >= 5)
    return 2 * np.cumsum([0, *sizes])
