"""The schema of live rows that share their column names, kept up as more of them come."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from actparse.data.recording import numbered_channels
from actparse.errors import DataError
from actparse.io import cells, roles
from actparse.io.names import listed, match_channels
from actparse.io.options import ReadOptions
from actparse.io.signals import identities
from actparse.io.signals.live.channels import ChannelPicker
from actparse.io.signals.poses import PointMemory
from actparse.io.signals.schema import TableSchema
from actparse.io.signals.table import Column, Table, Words, cell_text

# The schema is decided on the first row, and again on the latest rows when so many have come.
_REVIEWS = (3, 4, 8, 16, 32, 64, 256, 1024)
_KEPT_ROWS = 64
# Of a model's channels, this many are enough for the schema to look at.
_SAMPLED_CHANNELS = 8
_MOST_OWNERS = 1000


class LiveColumns:
    """What the columns of `header` mean to a model with `channels`, from the `first` row on.

    `owners` are the columns whose cells lead the names of the model's channels, in long form.
    `strangers` are columns of numbers that are none of its channels.
    """

    def __init__(
        self,
        header: Table,
        first: Sequence[Any],
        channels: Sequence[str],
        options: ReadOptions,
        points: PointMemory,
    ) -> None:
        self.names, self._header = header.names, header
        self._channels, self._options = channels, options
        self._new_picker = partial(ChannelPicker, channels=channels, memory=points)
        self._picker = self._new_picker(self.names, markers=header.markers)
        self._rows: deque[Sequence[Any]] = deque(maxlen=_KEPT_ROWS)
        self._count, self._review_is_due = 0, False
        self._pickers: dict[str, ChannelPicker] = {}
        self.ticks = 1.0
        self._sure_time: int | None = -1
        self._adopt(schema := self._schema([first], header.decimal))
        self.moment = schema.moment_column()
        self.strangers = [at for at in schema.measured() if at not in self._picker.columns]
        self.predictions = None if schema.measured() else schema.predictions()
        self._watched = identities.possible_owners(schema)
        asked = {"subject": options.subject, "observation": options.observation}
        self._choices = [
            (wanted, columns)
            for option, wanted in asked.items()
            if wanted and (columns := self._choosing(option, wanted, first))
        ]
        self.owners = [] if self._picker.found else self._find_owners(first)
        if not (self._picker.found or self.owners):
            self._match_by_position()

    @property
    def is_of_use(self) -> bool:
        """Whether such rows can give any of the channels."""
        return bool(self._picker.found or self.owners) or self.predictions is not None

    @property
    def awaits_unit(self) -> bool:
        """Whether the stamps' unit is to be told from the stated rate, which takes a few rows."""
        in_doubt = self.time is not None and not self.schema.stated_ticks
        return in_doubt and bool(self._header.remarked_rate) and self._count < _REVIEWS[0]

    def leaves_out(self, row: Sequence[Any]) -> bool:
        """Whether the row is another's than `--subject` and `--observation` name."""
        return bool(self._choices) and not all(
            any(identities.is_called(cell_text(row[at]), wanted) for at in columns)
            for wanted, columns in self._choices
        )

    def picker_for(self, row: Sequence[Any]) -> ChannelPicker:
        """What takes the model's channels from this row."""
        if not self.owners:
            return self._picker
        if (prefix := self._prefix(self.owners, row)) not in self._pickers:
            if len(self._pickers) == _MOST_OWNERS:
                self._pickers.clear()
            self._pickers[prefix] = self._new_picker(self._owned(self.owners, row))
        return self._pickers[prefix]

    def add(self, row: Sequence[Any], decimal: str, mention: Callable[..., None]) -> None:
        """Take note of a row. Raises DataError if the rows so far would be refused in a file."""
        previous = self._rows[-1] if self._rows else row
        if self.owners and self._rows and self._same_moment(previous, row):
            return
        self._rows.append(row)
        self._count += 1
        self._review_is_due |= self._count in _REVIEWS
        watched = () if self.owners else self._watched
        changed = watched and any(row[at] != previous[at] for at in watched)
        if not (changed or self._review_is_due):
            return
        schema = self._schema(self._rows, decimal)
        if not self.owners and (owners := identities.find_owners(schema, mention)):
            name, found = self.names[owners[0]], schema.columns.words(owners[0]).distinct
            raise DataError(
                f"{self._header.source} mixes the rows of {listed(found)}, as its column "
                f"{name!r} says, but the model follows one. Choose it with --subject."
            )
        if self._review_is_due:
            self._adopt(schema)
            self._review_is_due = False

    def finish(self, decimal: str) -> None:
        """Decide on the rows of a source that ended before its first review."""
        if 1 < self._count < _REVIEWS[0]:
            self._adopt(self._schema(self._rows, decimal))

    def _same_moment(self, row: Sequence[Any], other: Sequence[Any]) -> bool:
        return self.moment is not None and row[self.moment] == other[self.moment]

    def _adopt(self, schema: TableSchema) -> None:
        # The unit that the first rows gave stays, though the source may later slow down or jump.
        if schema.time != self._sure_time:
            self.ticks = schema.ticks or 1.0
        if self._count >= _REVIEWS[0] and schema.time is not None:
            self._sure_time = schema.time if schema.columns.steps(schema.time).any() else -1
        self.schema, self.time = schema, schema.time
        self.counter = schema.counter if schema.time is None else None

    def _schema(self, rows: Sequence[Sequence[Any]], decimal: str) -> TableSchema:
        known = self._picker.columns
        unread, blank = set(known[_SAMPLED_CHANNELS:]), np.full(len(rows), np.nan)
        columns = [
            blank if at in unread else _column([row[at] for row in rows], decimal)
            for at in range(len(self.names))
        ]
        table = replace(self._header, columns=columns, decimal=decimal, locate=lambda _: "a row")
        return TableSchema(table, self._options, known)

    def _choosing(self, option: str, wanted: str, first: Sequence[Any]) -> list[int]:
        return [
            at
            for at in identities.choosing_columns(self.schema, option)
            if roles.identity_kind(self.names[at])
            or identities.is_called(cell_text(first[at]), wanted)
        ]

    def _prefix(self, owners: Sequence[int], row: Sequence[Any]) -> str:
        titles = [self.names[at] for at in owners]
        return identities.owner_prefix(titles, [cell_text(row[at]) for at in owners])

    def _owned(self, owners: Sequence[int], row: Sequence[Any]) -> list[str]:
        return identities.owned_names(self._prefix(owners, row), self.names)

    def _find_owners(self, row: Sequence[Any]) -> list[int]:
        """The columns that make this row's names the model's, or else all that say whose it is."""
        chosen = {at for _, columns in self._choices for at in columns}
        possible = sorted([at for at in self._watched if at not in chosen][:6])
        if self.moment is None or not possible:
            return []
        for count in (1, 2, 3):
            for owners in combinations(possible, count):
                positions = match_channels(self._owned(owners, row), self._channels)
                if any(at in self.strangers for at in positions):
                    return list(owners)
        endings = tuple(f"_{self.names[at]}" for at in self.strangers)
        is_long = any(channel.endswith(endings) for channel in self._channels)
        return [at for at in possible if is_long and roles.identity_kind(self.names[at])]

    def _match_by_position(self) -> None:
        """As in a file, unnamed channels on either side go by their order."""
        found = tuple(self.names[at] for at in self.strangers)
        numbered = numbered_channels(len(self._channels))
        if len(found) == len(numbered) and numbered in (found, tuple(self._channels)):
            renamed = dict(zip(self.strangers, self._channels, strict=True))
            names = [renamed.get(at, name) for at, name in enumerate(self.names)]
            self._picker, self.strangers = self._new_picker(names), []


def _column(given: Sequence[Any], decimal: str) -> Column:
    """Numbers if most cells are. A spoilt cell was reported with its row, and is missing here."""
    words = Words.of(given)
    numbers = np.array([cells.reading(text, decimal) for text in words.distinct], dtype=object)
    if 2 * np.count_nonzero(np.equal(numbers, np.array(None))[words.codes]) >= len(given):
        return words
    values = numbers.astype(float)[words.codes]
    return np.where(np.isinf(values), np.nan, values)
