"""The columns of a label table that say whose row it is: which recording, subject and tier."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from unicodedata import normalize

from actparse.errors import DataError
from actparse.io import cells, times
from actparse.io.labels.naming import mentioned_recording, recording_key
from actparse.io.names import listed

_OBSERVATION, _SUBJECT, _TIER = "observation", "subject", "tier"
_OWNER_WORDS = {
    _OBSERVATION: (
        *("observation", "recording", "video", "file", "filename", "filepath", "path"),
        *("movie", "media", "videoname", "videofile"),
    ),
    _SUBJECT: (
        *("subject", "animal", "person", "participant", "individual", "identity", "track"),
        *("worker", "operator", "actor", "performer", "patient", "user", "mouse", "rat"),
    ),
    _TIER: ("tier",),
}
# These may also number the parts of one recording. They own rows only if their times repeat.
_POSSIBLE_OWNER_WORDS = {
    _OBSERVATION: (
        *("session", "trial", "take", "run", "clip", "episode", "sequence", "demo", "day"),
        *("experiment", "source"),
    ),
    _TIER: ("annotator", "rater", "coder", "observer", "scorer", "labeler", "labeller"),
}
_QUALIFIERS = {"id", "uid", "name", "no", "nr", "num", "number", "idx", "index", "code", ""}
_FILE_WORDS = {"file", "filename", "path"}

Extent = tuple[float, float]


@dataclass
class Owner:
    """Some `rows` of a table, and whose they are. The other fields are those of `Labelling`."""

    rows: Sequence[int] = ()
    keys: Mapping[str, str] = field(default_factory=dict)
    key_columns: Mapping[str, str] = field(default_factory=dict)
    aliases: Sequence[str] = ()
    remarks: Sequence[str] = ()


def owner_key(header: str, *, possible: bool = False) -> str | None:
    """The key that a column of this name gives, if any.

    >>> owner_key("Video file name"), owner_key("animalID"), owner_key("video_fps")
    ('observation', 'subject', None)
    """
    words = set(times.words(header)) - _QUALIFIERS
    words = words - _FILE_WORDS or words
    known = _POSSIBLE_OWNER_WORDS if possible else _OWNER_WORDS
    return next((key for key in known if words and words <= set(known[key])), None)


def group_rows(
    source: str,
    columns: Mapping[str, Sequence[str]],
    count: int,
    extent: Callable[[Sequence[int]], Extent],
    recordings: Container[str],
) -> list[Owner]:
    """The `count` rows of a table, by owner.

    `columns` holds the cells of every column that has no other role, and `extent` gives the first
    and last time of some rows. `recordings` holds the keys of the recordings that may be named.
    """
    chosen: dict[str, list[str]] = {key: [] for key in _OWNER_WORDS}
    for header in columns:
        if key := owner_key(header):
            chosen[key].append(header)
    if naming := _naming_column(source, columns, recordings):
        chosen[_OBSERVATION] = list(dict.fromkeys([naming, *chosen[_OBSERVATION]]))
    values = {h: _filled_down(columns[h]) for headers in chosen.values() for h in headers}
    for header in columns:
        if header not in values and (key := owner_key(header, possible=True)):
            column = _filled_down(columns[header])
            if _times_repeat(_split(count, list(values.values())), column, extent):
                chosen[key].append(header)
                values[header] = column
    chosen = {key: headers for key, headers in chosen.items() if headers}
    keys = {key: _key_values(headers, values) for key, headers in chosen.items()}
    if len(observations := set(keys.get(_OBSERVATION, ()))) > 1 and "" in observations:
        raise DataError(
            f"{source}: its column {chosen[_OBSERVATION][0]!r} is empty in some rows, so it is "
            "unclear which recording they label. Fill it in."
        )
    groups = _split(count, list(keys.values()))
    if not count:
        return [Owner()]
    headers = {key: " and ".join(names) for key, names in chosen.items()}
    naming_headers = [h for h in columns if h in values and h not in chosen.get(_TIER, ())]
    unknown = {header: column for header, column in columns.items() if header not in values}
    return [
        Owner(
            rows,
            {key: column[rows[0]] for key, column in keys.items()},
            headers,
            _aliases([values[header][rows[0]] for header in naming_headers]),
            _doubts(source, rows, unknown, extent),
        )
        for rows in groups
    ]


def _doubts(
    source: str,
    rows: Sequence[int],
    columns: Mapping[str, Sequence[str]],
    extent: Callable[[Sequence[int]], Extent],
) -> list[str]:
    """A remark on the first column of unknown meaning that seems to tell owners apart."""
    for header, column in columns.items():
        if _times_repeat([rows], column, extent, in_blocks=True):
            return [
                f"{source}: the times repeat for each value in its column {header!r}. If that says "
                "whose row it is, rename it recording, subject or tier."
            ]
    return []


def _naming_column(
    source: str, columns: Mapping[str, Sequence[str]], recordings: Container[str]
) -> str | None:
    """The column that names the most recordings."""
    best, most, in_doubt = None, (0, False), False
    for header, column in columns.items() if recordings else ():
        distinct = {cells.label(cell) for cell in set(column)} - {""}
        named = [value for value in distinct if recording_key(value) in recordings]
        key = owner_key(header) or owner_key(header, possible=True)
        # Any column of numbers holds the names of recordings that are called 1, 2 and 3.
        if not (key or header.casefold() == "id" or any(map(cells.is_word, named))):
            continue
        if (score := (len(named), key == _OBSERVATION)) > most and named:
            best, most = header, score
            in_doubt = len(named) == 1 < len(distinct) and not key
    if best and in_doubt:
        raise DataError(
            f"{source}: its column {best!r} holds the name of a recording among other values: "
            f"{listed(dict.fromkeys(columns[best]))}. If it says whose row it is, rename it "
            "recording; if not, remove it."
        )
    return best


def _filled_down(column: Sequence[str]) -> list[str]:
    """Merged cells, and people, write an owner only in the first of its rows."""
    values = _spelled_alike(column)
    given = [value for value in values if value]
    if values and values[0] and len(given) < len(values) and len(set(given)) == len(given):
        for row in range(1, len(values)):
            values[row] = values[row] or values[row - 1]
    return values


def _spelled_alike(column: Sequence[str]) -> list[str]:
    """`ratA` and `RatA` are one owner, who keeps the first spelling."""
    first: dict[str, str] = {}
    tidied = {cell: cells.label(cell) for cell in dict.fromkeys(column)}
    spelled = {
        cell: first.setdefault(normalize("NFKC", text).casefold(), text)
        for cell, text in tidied.items()
    }
    return [spelled[cell] for cell in column]


def _key_values(headers: Sequence[str], values: Mapping[str, Sequence[str]]) -> Sequence[str]:
    """The first column's values, joined with the others' where it alone tells too little."""
    first = values[headers[0]]
    for header in headers[1:]:
        pairs = list(zip(first, values[header], strict=True))
        if len(set(pairs)) > len(set(first)):
            first = ["_".join(map(mentioned_recording, pair)) for pair in pairs]
    return first


def _aliases(values: Sequence[str]) -> list[str]:
    """A file may be named after any of its owners, or after all: P01_trial2."""
    parts = [mentioned_recording(value) for value in values if value]
    names = dict.fromkeys([*parts, "_".join(parts), "_".join(parts[::-1])])
    # That subject 1 is in the recording 1 may well be chance.
    return [name for name in names if name and not name.isdigit()]


def _split(count: int, columns: Sequence[Sequence[str]]) -> list[Sequence[int]]:
    if not columns:
        return [range(count)]
    groups = defaultdict(list)
    for row, values in enumerate(zip(*columns, strict=True)):
        groups[values].append(row)
    return list(groups.values())


def _times_repeat(
    groups: Sequence[Sequence[int]],
    column: Sequence[str],
    extent: Callable[[Sequence[int]], Extent],
    *,
    in_blocks: bool = False,
) -> bool:
    """Whether the column parts some group into runs of rows that cover the same time."""
    for rows in groups:
        parts = defaultdict(list)
        for row in rows:
            parts[column[row]].append(row)
        if not 1 < len(parts) < len(rows):
            continue
        # Values that take turns, as left and right do, also cover the same time. Notes differ.
        if in_blocks and (
            2 * len(parts) > len(rows)
            or any(part[-1] - part[0] >= len(part) for part in parts.values())
        ):
            continue
        for (start, end), (later, last) in pairwise(sorted(map(extent, parts.values()))):
            if min(end, last) - later > min(end - start, last - later) / 2:
                return True
    return False
