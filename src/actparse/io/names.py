"""Comparing names as people mean them, and listing them in messages."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from actparse.data.segments import BACKGROUND

_SHOWN = 12


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """The same for names that differ only in letter case, spacing or punctuation.

    >>> name_key("Hand X"), name_key("hand_x")
    ('hand_x', 'hand_x')
    """
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_.,:;/()\[\]-]+", "_", folded).strip("_")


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
