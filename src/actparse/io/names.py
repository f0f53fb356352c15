"""Comparing names as people mean them, and listing them in messages."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from actparse.data.segments import BACKGROUND
from actparse.errors import DataError

_SHOWN = 12


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """The same for names that differ only in letter case, spacing or punctuation.

    >>> name_key("Hand X"), name_key("hand_x")
    ('hand_x', 'hand_x')
    """
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_.,:;/()\[\]-]+", "_", folded).strip("_")


def match_channels(found: Sequence[str], wanted: Sequence[str]) -> list[int | None]:
    """Where each wanted channel is among `found`, whatever its letter case. None if absent."""
    exact = {name: index for index, name in enumerate(found)}
    taken = set(wanted)
    alike = defaultdict(list)
    for index, name in enumerate(found):
        if name not in taken:
            alike[name_key(name)].append(index)
    positions: list[int | None] = []
    for name in wanted:
        candidates = [exact[name]] if name in exact else alike[name_key(name)]
        if len(candidates) > 1:
            matches = listed(found[index] for index in candidates)
            raise DataError(f"{matches} could each be the channel {name!r}. Rename all but one.")
        positions.append(candidates[0] if candidates else None)
    return positions


def tidy(text: str) -> str:
    """`text` without the differences that cannot be seen: padding, and how accents are stored."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", "").strip()


def look_alikes(names: Iterable[str]) -> list[list[str]]:
    """The groups of distinct names that differ only in letter case, spacing or punctuation."""
    groups = defaultdict(list)
    for name in dict.fromkeys(names):
        # Between digits a separator matters: 1_11 is not 11_1.
        groups[re.sub(r"(?<!\d)_|_(?!\d)", "", name_key(name)) or name].append(name)
    return [group for group in groups.values() if len(group) > 1]


def label_look_alikes(labels: Iterable[str]) -> list[str]:
    """A message for each group of labels that are probably meant as one."""
    return [
        f"The labels {listed(group)} differ only in case or spacing, and count as different "
        "actions. Spell them alike if they are one."
        for group in look_alikes([*labels, BACKGROUND])
    ]


def listed(names: Iterable[object]) -> str:
    """The first few names, quoted."""
    quoted = [repr(str(name)[:80]) for name in names]
    more = f" and {len(quoted) - _SHOWN:,} more" if len(quoted) > _SHOWN else ""
    return ", ".join(quoted[:_SHOWN]) + more or "none"
