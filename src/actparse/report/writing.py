"""Putting entries together into the page."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, cast

from actparse import web
from actparse.data.folds import Groups
from actparse.io.outputs import check_output, write_text
from actparse.report import overview
from actparse.report.entry import Entry
from actparse.study import Study
from actparse.web.traces import MAX_BYTES, Traces

_WANTED_SIZE = 9_500_000
_PACKAGE = "actparse.report"
_COMPONENTS = ("address", "tables", "timeline")
_SCRIPTS = ("data", "cycles", "recording", "groups", "overview", "main")


def write_report(
    path: str | PathLike[str],
    entries: Iterable[Entry],
    *,
    title: str | None = None,
    metrics: Mapping[str, float] | None = None,
    groups: Groups | None = None,
    failures: Mapping[str, str] | None = None,
    force: bool = False,
) -> None:
    """Write one HTML file that needs no other. `entries` come from `describe`.

    Parameters
    ----------
    path : path
        The file to write.
    entries : iterable of Entry
        One for each recording.
    title : str, optional
        By default the recording's name, or the count of recordings.
    metrics : mapping of str to float, optional
        Percentages for the top of the overview.
    groups : mapping or sequence, optional
        Each recording's group, such as its operator: by name, or in order.
    failures : mapping of str to str, optional
        The names of recordings that could not be parsed, each with the reason.
    force : bool
        Replace any file. Without it, only a report that is still as actparse wrote it.

    Raises
    ------
    UsageError
        If there are no entries, or only some have a clock.
    OutputError
        If the file may not be replaced.
    """
    study = Study(entries, groups, failures)
    given = cast("list[Entry]", study.observations)
    data = {
        "timed": study.timed,
        "failures": list(study.failures.items()),
        "swatches": web.swatches(label for entry in given for label in _labels(entry)),
        "metrics": [
            (name, float(value)) for name, value in (metrics or {}).items() if math.isfinite(value)
        ],
        "groups": study.groups,
        "cycles": overview.cycles(study),
        "checksNote": study.checks_note,
        "summary": [row._asdict() for row in study.summary_rows],
        "confusions": overview.confusions(given),
        "downloads": overview.downloads(study),
    }
    data["recordings"] = _recordings(given, _WANTED_SIZE - _size(data))
    title = title or (given[0].name if len(given) == 1 else f"{len(given):,} recordings")
    page = web.render(
        _PACKAGE, title=title, scripts=_SCRIPTS, data=data, connects=False, components=_COMPONENTS
    )
    write_text(path, page, "report", force=force)


def check_target(path: str | PathLike[str], *, force: bool = False) -> None:
    """Refuse a path that `write_report` would refuse, so that no work is wasted on it.

    Parameters
    ----------
    path : str or path
        Where the report is to go.
    force : bool
        Whether any file there may be replaced.

    Raises
    ------
    OutputError
        If the file cannot or should not be written.
    """
    check_output(path, "report", force=force)


def _recordings(entries: Sequence[Entry], size: int) -> list[dict[str, Any]]:
    """The entries as JSON. Their traces share what the steps leave of `size` bytes."""
    stored = [entry.to_json() for entry in entries]
    room = min(max(size - _size(stored), MAX_BYTES / 10), MAX_BYTES)
    doubts = _within([entry.doubt for entry in entries], room / 2)
    signals = _within([entry.signal for entry in entries], room - sum(x.size for x in doubts))
    return [
        {**rest, "doubt": doubt.to_json(), "signal": signal.to_json()}
        for rest, doubt, signal in zip(stored, doubts, signals, strict=True)
    ]


def _size(data: Any) -> int:
    return len(json.dumps(data, separators=(",", ":")))


def _within(traces: Sequence[Traces], room: float) -> list[Traces]:
    share = room / sum(each.size for each in traces)
    return [each.within(share * each.size) for each in traces]


def _labels(entry: Entry) -> Iterator[str]:
    yield from entry.actions
    for segment in (*entry.steps, *(entry.truth or ())):
        yield segment.label
