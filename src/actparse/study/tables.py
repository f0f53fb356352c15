"""The tables of a time study."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count, pairwise
from operator import attrgetter
from os import PathLike
from typing import TYPE_CHECKING, get_type_hints

from actparse.data.folds import Groups, groups_in_order
from actparse.errors import UsageError
from actparse.model.cycles.verdicts import unchecked_steps
from actparse.study.files import StudyTable, write_tables
from actparse.study.observation import Observation, observe
from actparse.study.rows import CycleRow, DeviationRow, RecordingRows, StepRow, has_stamps
from actparse.study.summary import SummaryRow, summarise_rows

if TYPE_CHECKING:
    import pandas as pd

    from actparse.data.recording import Recording
    from actparse.model.base import Model

# The types of the columns that may be empty, where pandas would otherwise guess.
_TYPES = {int | None: "Int64", float | None: float, datetime | None: "datetime64[us]"}
_ROW_TYPES = {
    "cycles": CycleRow,
    "steps": StepRow,
    "deviations": DeviationRow,
    "summary": SummaryRow,
}


class Study:
    """Cycles, steps and deviations of parsed recordings, and their statistics.

    Times are seconds on each recording's clock. Where none has a rate, they are frames, and the
    columns `seconds` are empty. Incomplete cycles and inferred steps are listed, and stay out of
    the statistics.

    Parameters
    ----------
    observations : iterable of Observation
        One for each recording, from `observe`. A name that comes again gets a number.
    groups : mapping or sequence, optional
        Each recording's group, such as its operator: by name, or in order.
    failures : mapping of str to str, optional
        The names of recordings that could not be parsed, each with the reason.

    Raises
    ------
    UsageError
        If there are no observations, or only some have a clock.
    DataError
        If a recording has no group.

    Examples
    --------
    >>> import actparse as ap
    >>> model = ap.from_grammar(ap.Grammar.from_text("Tea -> boil pour"), {"boil": 4, "pour": 3},
    ...                         rate=2)
    >>> parse = model.parse((["boil"] * 8 + ["pour"] * 6) * 2)
    >>> Study([observe("monday", parse, model)]).cycles[["cycle", "seconds", "verdict"]]
       cycle  seconds verdict
    0      1      7.0    pass
    1      2      7.0    pass
    """

    def __init__(
        self,
        observations: Iterable[Observation],
        groups: Groups | None = None,
        failures: Mapping[str, str] | None = None,
    ) -> None:
        given = list(observations)
        if not given:
            raise UsageError("At least one parsed recording is needed.")
        self.timed, self.failures = _is_timed(given), dict(failures or {})
        self.observations = _named_apart(given)
        names = [observation.name for observation in given]
        self.groups: Sequence[str | None] = [None] * len(names)
        if groups is not None:
            self.groups = [str(group) for group in groups_in_order(names, groups)]
        recordings = list(map(RecordingRows, self.observations, self.groups))
        self.cycle_rows = [row for rows in recordings for row in rows.cycles]
        self.step_rows = [row for rows in recordings for row in rows.steps]
        self.deviation_rows = [row for rows in recordings for row in rows.deviations]
        if _share_a_clock(given):
            for table in (self.cycle_rows, self.step_rows, self.deviation_rows):
                table.sort(key=attrgetter("start"))
        unit = "s" if self.timed else "frames"
        self.summary_rows = summarise_rows(self.cycle_rows, self.step_rows, unit)

    @classmethod
    def of(
        cls, model: Model, recordings: Iterable[Recording], groups: Groups | None = None
    ) -> Study:
        """Parse recordings, and make their study.

        Parameters
        ----------
        model : Model
            The task.
        recordings : iterable of Recording
            Each may hold any number of cycles.
        groups : mapping or sequence, optional
            Each recording's group: by name, or in order.

        Returns
        -------
        Study
        """
        return cls((observe(each.name, model.parse(each), model) for each in recordings), groups)

    @property
    def cycles(self) -> pd.DataFrame:
        """A row for each cycle, with its `seconds`, `verdict` and `reason`."""
        return self._frame("cycles")

    @property
    def steps(self) -> pd.DataFrame:
        """A row for each step, with its `seconds` and the idle time before it."""
        return self._frame("steps")

    @property
    def deviations(self) -> pd.DataFrame:
        """A row for each deviation, with its cycle."""
        return self._frame("deviations")

    @property
    def summary(self) -> pd.DataFrame:
        """Statistics of cycles, of each step and of idle time: over all, and then by group."""
        return self._frame("summary")

    @property
    def notes(self) -> pd.DataFrame:
        """What the figures do not cover: unchecked steps, odd signals and failed recordings."""
        return self._frame("notes")

    @property
    def checks_note(self) -> str | None:
        """A sentence on the steps whose omission would not be noticed, if there are any."""
        checks = [each.checks for each in self.observations if each.checks is not None]
        if weak := dict.fromkeys(action for each in checks for action in unchecked_steps(each)):
            return (
                f"A pass does not cover the steps that the model cannot check: {', '.join(weak)}."
            )
        if not all(checks):
            return "Which steps the model can check is not known. Fitting it anew measures that."
        return None

    def tables(self) -> dict[str, StudyTable]:
        """All tables as plain rows.

        Returns
        -------
        dict
            By the name of its sheet, each table's `columns` and `rows`.
        """
        return {
            "cycles": StudyTable(CycleRow._fields, self.cycle_rows),
            "steps": StudyTable(StepRow._fields, self.step_rows),
            "deviations": StudyTable(DeviationRow._fields, self.deviation_rows),
            "summary": StudyTable(SummaryRow._fields, self.summary_rows),
            "notes": StudyTable(("recording", "note"), list(self._notes())),
        }

    def write(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the tables.

        Parameters
        ----------
        path : path
            An `.xlsx` file, which gets a sheet for each table, or a folder, which gets CSV files.
        force : bool
            Replace any file. Without it, only a study that is still as actparse wrote it.

        Raises
        ------
        UsageError
            If the path has another suffix.
        OutputError
            If a file may not be replaced.
        LimitError
            If a table has more rows than a sheet holds.
        """
        write_tables(path, self.tables(), force=force)

    def _notes(self) -> Iterator[tuple[str | None, str]]:
        if self.checks_note:
            yield None, self.checks_note
        yield from ((name, f"Not parsed: {reason}") for name, reason in self.failures.items())
        yield from ((each.name, text) for each in self.observations for text in each.notices)

    def _frame(self, name: str) -> pd.DataFrame:
        import pandas as pd

        table = self.tables()[name]
        frame = pd.DataFrame(list(table.rows), columns=list(table.columns))
        hints = get_type_hints(_ROW_TYPES[name]) if name in _ROW_TYPES else {}
        return frame.astype({key: _TYPES[hint] for key, hint in hints.items() if hint in _TYPES})


def _is_timed(observations: Sequence[Observation]) -> bool:
    untimed = [each.name for each in observations if not each.clock.rate]
    if 0 < len(untimed) < len(observations):
        raise UsageError(
            f"{untimed[0]} counts frames, and other recordings count seconds, so their times "
            "cannot be added. Give it a time column or a rate."
        )
    return not untimed


def _named_apart(observations: Sequence[Observation]) -> list[Observation]:
    taken, seen, named = {each.name for each in observations}, set(), []
    for each in observations:
        if each.name in seen:
            name = next(name for n in count(2) if (name := f"{each.name} ({n})") not in taken)
            taken.add(name)
            each = replace(each, name=name)
        seen.add(each.name)
        named.append(each)
    return named


def _share_a_clock(observations: Sequence[Observation]) -> bool:
    """Whether times can be compared: they are stamps, or the recordings follow one another."""
    spans = sorted((each.clock.origin, each.clock.seconds(each.length)) for each in observations)
    in_series = all(before[1] <= after[0] for before, after in pairwise(spans))
    return in_series or all(map(has_stamps, observations))
