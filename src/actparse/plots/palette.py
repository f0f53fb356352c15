"""One colour for each action, in plots and pages alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from threading import Lock

from actparse.data.segments import BACKGROUND, UNKNOWN

# After the first twelve, each colour is the farthest in OKLab from all before it.
_PALETTE = """
    #3f7fc4 #f0923b #45a369 #d9565c #8e6fc9 #3fb8c4 #e6c440 #e58bbb
    #96653f #a3c65a #2b6f77 #9dbdf2 #88226a #62e3c3 #106a10 #4c40a6
    #f4c4b2 #9a1c16 #a08e10 #be529a #6a5276 #a6d6be #be8e82 #eebef4
    #ca88f4 #585828 #9aac82 #8240a6 #a694be #105894 #10acf4 #58e2f4
    #a06a82 #7c94f4 #708258 #ca6410 #58ca9a #ac3a5e #f48882 #764640
    #8eee88 #588ea0 #5e8810 #108258 #d6b276 #d0dc94 #5e64d0 #82a610
    #7070a0 #d0a010 #b876b8 #cae258 #b24c3a #c4a6ee #e26494 #dca6b2
    #70a0d0 #be8846 #f49af4 #106446 #944c88 #109a8e #58be5e #7c6a10
""".split()  # noqa: SIM905

# Remembered, because two plots often see different subsets of a task's actions.
_given = {BACKGROUND: "#dfe3e8", UNKNOWN: "#9aa1ab"}
_lock = Lock()


def colors(actions: Iterable[str]) -> dict[str, str]:
    """The colour that plots and pages give each action.

    An action keeps its colour for the life of the process. New actions get theirs in alphabetical
    order, so a task looks the same in every run.

    Parameters
    ----------
    actions : iterable of str
        The actions' names.

    Returns
    -------
    dict
        By action, its colour as `#rrggbb`.

    Examples
    --------
    >>> colors(["cut", "peel"])["cut"] == colors(["mix", "cut"])["cut"]
    True
    """
    names = list(dict.fromkeys(actions))
    with _lock:
        everywhere = Counter(_given.values())
        here = Counter(_given[name] for name in names if name in _given)
        for name in sorted(set(names) - set(_given)):
            color = _given[name] = min(_PALETTE, key=lambda c: (here[c], everywhere[c]))
            here[color] += 1
        return {name: _given[name] for name in names}


def ink_on(color: str) -> str:
    """Black or white, whichever reads best on `color`. Its contrast is always above 4.5 to 1."""
    parts = (part / 255 for part in bytes.fromhex(color[1:]))
    red, green, blue = (x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in parts)
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else "#ffffff"
