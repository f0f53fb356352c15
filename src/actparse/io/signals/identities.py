"""Tables in long form, where a column says whose row it is: an animal's, a joint's, a video's."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.errors import DataError, LimitError
from actparse.io import cells, limits, roles
from actparse.io.names import listed, name_key, tidy
from actparse.io.options import ReadOptions, notice
from actparse.io.signals.columns import SAMPLE_ROWS
from actparse.io.signals.schema import TableSchema
from actparse.io.signals.table import Column, Table, Words

# A column of doubtful meaning tells rows apart only if there are this many to a moment.
_CROWDED = 1.2
_SURE_ROUNDS = 8
_WHOLE_NUMBER = re.compile(r"(-?)0*([1-9]\d*|0)(?:\.0)?")
_SUMMARIES = ("total", "totals", "sum", "mean", "average")
_VALUE_NAMES = ("value", "values", "val", "reading", "measurement")


def one_row_per_moment(table: Table, options: ReadOptions) -> TableSchema:
    """The schema of `table`, once the rows that `options` name are chosen and the rest spread."""
    schema = TableSchema(table, options)
    for option, wanted in (("observation", options.observation), ("subject", options.subject)):
        if wanted and (choice := _chosen_rows(schema, option, wanted)):
            schema = TableSchema(schema.table.part(*choice), options)
    if not (owners := find_owners(schema)):
        return schema
    return TableSchema(_spread(_without_stray_rows(schema, owners[0]), owners), options)


def possible_owners(schema: TableSchema) -> list[int]:
    """The columns that could say whose row it is, those with telling names first."""
    names, columns = schema.table.names, schema.columns
    named, texts = [], []
    for index in schema.candidates():
        if roles.identity_kind(names[index]):
            named += [index] * columns.holds_names(index)
        elif isinstance(column := schema.table.columns[index], Words):
            is_text = not (columns.is_numeric(index) or cells.is_moment(column.distinct[0]))
            texts += [index] * is_text
    return sorted(named, key=lambda index: not schema.is_identity(index)) + texts


def choosing_columns(schema: TableSchema, option: str) -> list[int]:
    """The columns whose values `--subject` or `--observation` can name."""
    return [i for i in possible_owners(schema) if _option(schema.table.names[i]) == option]


def is_called(owner: str, wanted: str) -> bool:
    """Whether `wanted` names this owner. `7` names `007` too."""
    return _owner_key(owner) == _owner_key(wanted)


def no_such_owner(problem: str, option: str, options: ReadOptions) -> None:
    """Complain that `option` names nobody in a signal. It may still be meant for the labels."""
    if options.labels is False:
        raise DataError(f"{problem}. Correct --{option}, or leave it out.")
    notice("%s, so --%s chooses none of its rows.", problem, option)


def find_owners(schema: TableSchema, mention: Callable[..., None] = notice) -> list[int]:
    """The columns that tell apart the rows of one moment. None are needed in most tables.

    Raises DataError if the rows have several owners, but cannot be laid side by side.
    """
    table, moment = schema.table, schema.moment_column()
    found = {index: _owner_words(schema, index) for index in possible_owners(schema)}
    varying = {
        index: words
        for index, words in found.items()
        if len(words.distinct) > 1 and (schema.is_identity(index) or _recurs(words))
    }
    if not varying:
        _refuse_unnamed_owners(schema, moment)
        return []
    keys = None if moment is None else _keys(schema, moment)
    moments = len(table) if keys is None else _distinct(keys)
    for index, words in varying.items():
        is_recording = roles.identity_kind(table.names[index]) == "recording"
        # A column of files can also name each frame's image.
        if is_recording and schema.is_identity(index) and 1 < len(_owners(words)) <= moments / 2:
            raise _choose(schema, index)
    if keys is not None and moments < len(table):
        crowded = len(table) >= _CROWDED * moments
        usable = {i: words for i, words in varying.items() if crowded or schema.is_identity(i)}
        if owners := _separating(keys, usable):
            _refuse_sessions(schema, owners, keys)
            return sorted(owners)
    for index, words in varying.items():
        _check_succession(schema, index, words, mention)
    _refuse_unnamed_owners(schema, moment)
    return []


def owner_prefix(names: Sequence[str], owners: Sequence[str]) -> str:
    """What the channels of one owner begin with, from its cells in the columns called `names`.

    >>> owner_prefix(["track", "landmark_id"], ["female", "7"])
    'female_landmark_7'
    """
    parts = []
    for name, cell in zip(names, owners, strict=True):
        owner, noun = cells.label(cell), roles.identity_noun(name)
        if (number := cells.number(owner)) is not None:
            # A body tracker's numbers have more digits than a float.
            digits = (owner.lstrip("0") or "0") if owner.isdigit() else f"{number:.15g}"
            owner = f"{noun}_{digits}" if number == number else f"no_{noun}"
        parts.append(owner)
    return "_".join(parts)


def owned_names(prefix: str, names: Sequence[str]) -> list[str]:
    """The channels of one owner. A column called `value` adds nothing to the owner's name."""
    return [prefix if name_key(name) in _VALUE_NAMES else f"{prefix}_{name}" for name in names]


def _option(name: str) -> str:
    return "observation" if roles.identity_kind(name) in ("recording", "episode") else "subject"


def _owner_key(owner: str) -> str:
    if whole := _WHOLE_NUMBER.fullmatch(text := tidy(owner)):
        return whole[1] + whole[2]
    return name_key(text)


def _owner_words(schema: TableSchema, index: int) -> Words:
    """A column of owners, each in the spelling that it mostly has."""
    words = schema.columns.words(index)
    keys = Words.of(map(_owner_key, words.distinct))
    if len(keys.distinct) == len(words.distinct):
        return words
    uses = np.bincount(words.codes, minlength=len(words.distinct))
    usual = {keys.codes[at]: words.distinct[at] for at in np.argsort(uses, kind="stable")}
    return Words([usual[code] for code in range(len(usual))], keys.codes[words.codes])


def _owners(words: Words) -> list[str]:
    return [text for text in words.distinct if text.strip() not in cells.MISSING]


def _recurs(words: Words) -> bool:
    return 2 * len(words.distinct) <= len(words.codes)


def _chosen_rows(schema: TableSchema, option: str, wanted: str) -> tuple[Ints, list[int]] | None:
    """The rows of one owner, and the columns that are left without the one that names it."""
    table, columns = schema.table, choosing_columns(schema, option)
    for index in columns:
        words = _owner_words(schema, index)
        hits = np.array([is_called(text, wanted) for text in words.distinct])
        if hits.any():
            others = [other for other in range(len(table.names)) if other != index]
            return np.flatnonzero(hits[words.codes]), others
    for index in filter(schema.is_identity, columns):
        present = listed(_owners(_owner_words(schema, index)))
        no_such_owner(
            f"{table.source} has no {table.names[index]} {wanted!r}, only {present}",
            option,
            schema.options,
        )
    return None


def _keys(schema: TableSchema, moment: int) -> Floats:
    seconds = schema.seconds if moment == schema.time else None
    return np.asarray(schema.columns.numbers(moment) if seconds is None else seconds, dtype=float)


def _distinct(keys: Floats) -> int:
    """Rows with no stamp count as one moment each."""
    if (keys[1:] > keys[:-1]).all():
        return len(keys)
    return len(np.unique(keys, equal_nan=False))


def _combined(codes: Ints, words: Words) -> Ints:
    return np.unique(codes * len(words.distinct) + words.codes, return_inverse=True)[1]


def _separating(keys: Floats, candidates: dict[int, Words]) -> list[int]:
    """The first candidates that, with the moment, leave no two rows alike."""
    groups: Ints = np.unique(keys, return_inverse=True, equal_nan=False)[1]
    used: list[int] = []
    for index, words in candidates.items():
        finer = _combined(groups, words)
        if finer.max() > groups.max():
            groups, used = finer, [*used, index]
        if groups.max() == len(keys) - 1:
            return used
    return []


def _choose(schema: TableSchema, index: int, cure: str = "split the file") -> DataError:
    name, owners = schema.table.names[index], _owners(_owner_words(schema, index))
    return DataError(
        f"{schema.table.source} mixes the rows of {listed(owners)}, as its column {name!r} "
        f"says. Choose one with --{_option(name)}, or {cure}."
    )


def _refuse_sessions(schema: TableSchema, owners: Sequence[int], keys: Floats) -> None:
    """Owners whose rows come one after the other may have been recorded one after the other."""
    for index in owners:
        kind = roles.identity_kind(schema.table.names[index])
        if kind in ("recording", "episode"):
            raise _choose(schema, index)
        words = _owner_words(schema, index)
        in_blocks = np.count_nonzero(np.diff(words.codes)) < len(words.distinct)
        if in_blocks and kind not in ("track", "part") and (keys[1:] < keys[:-1]).any():
            raise _choose(schema, index, "sort the rows by time if they were recorded together")


def _check_succession(
    schema: TableSchema, index: int, words: Words, mention: Callable[..., None]
) -> None:
    """For an owner that changes while time goes on, as when a tracker loses an animal."""
    name, owners = schema.table.names[index], _owners(words)
    kind, moment = roles.identity_kind(name), schema.moment_column()
    if kind == "recording" or len(owners) < 2:
        return
    changes = int(np.count_nonzero(np.diff(words.codes)))
    if kind is None:
        takes_turns = _goes_round(words) and (moment is None or _alternates(schema, len(owners)))
    else:
        is_measured = schema.columns.is_numeric(index) and not roles.is_identity_number(name)
        takes_turns = changes > max(len(words.codes) / 3, len(words.distinct))
        takes_turns = takes_turns and kind != "unknown" and not is_measured
    if takes_turns:
        raise _choose(schema, index, "give the rows of one moment the same time or frame number")
    if schema.is_identity(index) and (kind == "subject" or moment is None):
        raise _choose(schema, index)
    # A measurement comes back to its values, and an owner that has been replaced does not.
    is_replaced = kind != "part" and changes < len(words.distinct)
    if kind not in (None, "unknown") and (is_replaced or not schema.is_channel(index)):
        mention(
            "%s: its column %r names %s in turn, which are read as one recording.",
            *(schema.table.source, name, listed(owners)),
        )


def _goes_round(words: Words) -> bool:
    """Whether the texts follow each other in a fixed order, one row each."""
    count, codes = len(words.distinct), words.codes
    if len(codes) < _SURE_ROUNDS * count or len(_owners(words)) < count:
        return False
    return bool(np.mean(codes[count:] == codes[:-count]) > 0.9 and np.diff(codes[:count]).all())


def _alternates(schema: TableSchema, count: int) -> bool:
    """Whether a channel is far more like itself `count` rows on than in the next row."""
    rows = np.arange(min(len(schema.table) - count, SAMPLE_ROWS))
    steps = (_steps(schema, index, rows, rows + count) for index in schema.measured()[:64])
    return any(_is_far_off(*pair) for pair in steps)


def _steps(schema: TableSchema, index: int, rows: Ints, later: Ints) -> tuple[Floats, Floats]:
    """How much a column changes from `rows` to the next ones, and to the `later` ones."""
    numbers = schema.columns.numbers(index)
    here = numbers[rows].astype(float)
    return np.abs(numbers[rows + 1] - here), np.abs(numbers[later] - here)


def _is_far_off(to_next: Floats, to_later: Floats) -> bool:
    return bool(np.mean((to_next > 5 * to_later) & (to_later > 0)) > 0.6)


def _refuse_unnamed_owners(schema: TableSchema, moment: int | None) -> None:
    """Rows of one moment that are less alike than rows of two moments have different owners."""
    table = schema.table
    if moment is None:
        return
    column = table.columns[moment]
    keys = (column.codes if isinstance(column, Words) else column)[: 10 * SAMPLE_ROWS]
    firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    shared = firsts[:-1][np.diff(firsts) > 1]
    if len(shared) < max(3, len(firsts) / 4):
        return
    following = firsts[np.searchsorted(firsts, shared) + 1]
    far_off, numbering = [], []
    for index in schema.measured()[:64] if len(shared) >= _SURE_ROUNDS else ():
        within, across = _steps(schema, index, shared, following)
        if _is_far_off(within, across):
            far_off.append(table.names[index])
        elif np.mean((within >= 1) & (across == 0)) > 0.9:
            numbering.append(table.names[index])
    if far_off:
        cure = "Add a column `track` that says whose each row is"
        if numbering:
            cure = f"If the column {numbering[0]!r} says whose each row is, rename it `track`"
        raise DataError(
            f"{table.place(int(shared[0]) + 1)} repeats the {table.names[moment]!r} of the row "
            f"before, but its {far_off[0]!r} is far off, as if it were another animal's or "
            f"sensor's. {cure}."
        )


def _without_stray_rows(schema: TableSchema, owner: int) -> TableSchema:
    """An empty row, or a row of totals, would become an owner with channels of its own."""
    table, moment, words = schema.table, schema.moment_column(), _owner_words(schema, owner)
    assert moment is not None
    last = words.distinct[words.codes[-1]]
    if name_key(last) in _SUMMARIES and words.codes[-1] not in words.codes[:-1]:
        raise DataError(f"{table.place(len(table) - 1)} is a row of {last!r}. Remove it.")
    is_empty = np.isnan(_keys(schema, moment))
    for index in schema.measured() if is_empty.any() else ():
        is_empty &= np.isnan(schema.columns.numbers(index))
    if not is_empty.any():
        return schema
    kept = table.part(np.flatnonzero(~is_empty), range(len(table.names)))
    return TableSchema(kept, schema.options)


def _spread(schema: TableSchema, owners: Sequence[int]) -> Table:
    """One row for each moment, with each owner's channels beside the others'."""
    table, moment = schema.table, schema.moment_column()
    assert moment is not None
    keys = _keys(schema, moment)
    _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True, equal_nan=False)
    channels = [i for i in schema.measured() if i not in owners and i != moment]
    names = [table.names[index] for index in channels]
    shared = sorted(set(range(len(table.names))) - {*owners, *channels} - {*_clutter(schema)})
    _refuse_differing_labels(schema, owners[0], firsts[rows])
    words = [_owner_words(schema, index) for index in owners]
    codes: Ints = np.zeros(len(table), np.intp)
    for column in words:
        codes = _combined(codes, column)
    examples, titles = np.unique(codes, return_index=True)[1], [table.names[i] for i in owners]
    _check_size(table, titles, len(firsts), len(examples), len(channels))
    values = np.full((len(examples), len(channels), len(firsts)), np.nan)
    for place, index in enumerate(channels):
        values[codes, place, rows] = schema.columns.numbers(index)
    prefixes = [owner_prefix(titles, [w.distinct[w.codes[row]] for w in words]) for row in examples]
    wide = table.part(firsts, shared)
    all_names: list[str] = list(wide.names)
    columns: list[Column] = list(wide.columns)
    for owner in sorted(range(len(prefixes)), key=lambda at: _natural(prefixes[at])):
        all_names += owned_names(prefixes[owner], names)
        columns += list(values[owner])
    return replace(wide, names=all_names, columns=columns)


def _clutter(schema: TableSchema) -> list[int]:
    """Identities that play no part in spreading, such as a number beside each name."""
    return [index for index in schema.candidates() if schema.is_identity(index)]


def _refuse_differing_labels(schema: TableSchema, owner: int, first_rows: Ints) -> None:
    has_channels = bool(schema.measured())
    for index in schema.labels if schema.options.labels is True or not has_channels else ():
        codes = schema.columns.words(index).codes
        if (codes != codes[first_rows]).any():
            label = schema.table.names[index]
            raise _choose(schema, owner, f"give the rows of one moment the same {label!r}")


def _check_size(table: Table, titles: list[str], frames: int, owners: int, channels: int) -> None:
    size, most = frames * owners * channels, max(4 * len(table) * channels, limits.ADDED_VALUES)
    if owners * channels > limits.CHANNELS or size > min(most, limits.VALUES):
        raise LimitError(
            f"{table.source} has {owners:,} different {listed(titles)}, and with channels for "
            "each it would pass the limit on a table. Choose one with --subject, or join the "
            "tracks of each animal."
        )


def _natural(name: str) -> list[str]:
    """A key that sorts `track_2` before `track_10`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
