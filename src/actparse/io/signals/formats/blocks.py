"""What files in several parts share: choosing a part, and naming its channels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from actparse.errors import DataError
from actparse.io.names import listed, name_key, tidy


def choose_block(present: Sequence[str], wanted: str | None, path: Path) -> str:
    """The part of a file that `--block` asks for, or else the first."""
    if not present or (wanted and name_key(wanted) not in present):
        raise DataError(
            f"{path} has no block {wanted or 'of data'}. --block takes {listed(present)}."
        )
    return name_key(wanted) if wanted else present[0]


def without_subject(names: Sequence[str]) -> list[str]:
    """`Anna:wrist` as `wrist` if there is one subject, so that models carry over to the next."""
    subjects = {name.partition(":")[0] for name in names if ":" in name}
    return [tidy(name.split(":", 1)[-1] if len(subjects) == 1 else name) for name in names]


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """`names`, with `_2`, `_3` and so on after those that came before."""
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 or not name else f"{name}_{seen[name]}")
    return numbered
