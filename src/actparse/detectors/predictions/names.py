"""Which channel of another model's output is named after which action."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from actparse.arrays import Ints

_AFFIX = r"(?:p|probs?|probability|logits?|scores?|margins?|pred|class)"
_AFFIXED = re.compile(rf"{_AFFIX}[\W_]+(.+?)\W*|(.+?)[\W_]+{_AFFIX}")


def classes_by_name(channels: Sequence[str], actions: Sequence[str]) -> Ints:
    """Each action's channel, or -1. `P(cut)`, `prob_cut` and `Cut logit` all stand for `cut`."""
    places: dict[str, int] = {}
    for place, channel in enumerate(channels):
        places[_key(channel)] = place
        if bare := _AFFIXED.fullmatch(channel.casefold()):
            places.setdefault(_key(bare[1] or bare[2]), place)
    exact = {channel: place for place, channel in enumerate(channels)}
    return np.array([exact.get(action, places.get(_key(action), -1)) for action in actions])


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
