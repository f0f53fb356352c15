"""Which channel of another model's output is named after which action."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from actparse.arrays import Ints
from actparse.data.segments import BACKGROUND

_AFFIX = r"(?:p|probs?|probability|logits?|scores?|margins?|pred|class)"
_AFFIXED = re.compile(rf"{_AFFIX}[\W_]+(.+?)\W*|(.+?)[\W_]+{_AFFIX}")
_AXIS = re.compile(r"(?<=.)[\W_][xyzXYZ]$")
_NO_ACTION = (BACKGROUND, "other", "none", "null", "rest", "idle")


def classes_by_name(channels: Sequence[str], actions: Sequence[str]) -> Ints:
    """Each action's channel, or -1. `P(cut)`, `prob_cut` and `Cut logit` all stand for `cut`."""
    places: dict[str, int] = {}
    for place, channel in enumerate(channels):
        places[_key(channel)] = place
        if bare := _AFFIXED.fullmatch(channel.casefold()):
            places.setdefault(_key(bare[1] or bare[2]), place)
    exact = {channel: place for place, channel in enumerate(channels)}
    return np.array([exact.get(action, places.get(_key(action), -1)) for action in actions])


def class_channels(channels: Sequence[str], actions: Sequence[str]) -> tuple[str, ...]:
    """Of channels beside which other things were logged, those that are classes, by their names.

    >>> class_channels(["nose_x", "nose_y", "prob_cut", "cut", "prob_mix"], ["cut"])
    ('prob_cut', 'prob_mix')
    """
    steps = [action for action in actions if action != BACKGROUND]
    own = {_key(action) for action in actions}
    affixes = {c: found for c in channels if _key(c) not in own and (found := _affix(c))}
    for affix in dict.fromkeys(affixes.values()):
        alike = [channel for channel in affixes if affixes[channel] == affix]
        if (classes_by_name(alike, steps) >= 0).all():
            return tuple(c for c in channels if c in alike or _key(c) in _NO_ACTION)
    is_axis = [bool(_AXIS.search(channel)) and _key(channel) not in own for channel in channels]
    points = {_key(c[:-1]) for c, found in zip(channels, is_axis, strict=True) if found}
    return tuple(
        channel
        for channel in channels
        if _key(channel) in own or not (points and _key(channel).startswith(tuple(points)))
    )


def _affix(channel: str) -> tuple[str, str] | None:
    """What stands before and after the class in a name such as `P(cut)`."""
    if not (found := _AFFIXED.fullmatch(name := channel.casefold())):
        return None
    start, end = found.span(1 if found[1] else 2)
    return name[:start], name[end:]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
