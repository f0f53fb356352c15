"""Comparing names as people mean them, and listing them in messages."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

_SHOWN = 12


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
        groups[name_key(name).replace("_", "") or name].append(name)
    return [group for group in groups.values() if len(group) > 1]


def listed(names: Iterable[object]) -> str:
    """The first few names, quoted."""
    quoted = [repr(str(name)[:80]) for name in names]
    more = f" and {len(quoted) - _SHOWN:,} more" if len(quoted) > _SHOWN else ""
    return ", ".join(quoted[:_SHOWN]) + more or "none"
