"""Putting entries together into the page."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from actparse import web
from actparse.errors import UsageError
from actparse.io.atomic import check_output, write_text
from actparse.report import overview
from actparse.report.entry import Entry
from actparse.report.tracks import MAX_BYTES

_PACKAGE = "actparse.report"
_SCRIPTS = ("widgets", "data", "lanes", "timeline", "recording", "overview", "main")


def write_report(
    path: str | PathLike[str],
    entries: Iterable[Entry],
    *,
    title: str | None = None,
    metrics: Mapping[str, float] | None = None,
    force: bool = False,
) -> None:
    """Write one HTML file that needs no other. `entries` come from `describe`.

    `metrics` are figures for the top of the overview. Only `force` replaces a file that is not
    itself a report.
    """
    check_target(path, force=force)
    given = list(entries)
    if not given:
        raise UsageError("A report needs at least one parsed recording.")
    share = MAX_BYTES / sum(entry.tracks.size for entry in given)
    shown = [replace(e, tracks=e.tracks.within(share * e.tracks.size)) for e in given]
    data = {
        "timed": all(entry.clock.rate for entry in given),
        "swatches": web.swatches(label for entry in given for label in _labels(entry)),
        "metrics": [
            (name, float(value)) for name, value in (metrics or {}).items() if math.isfinite(value)
        ],
        "recordings": [entry.to_json() for entry in shown],
        "cycles": overview.cycle_times(given),
        "variation": overview.variation(given),
        "confusions": overview.confusions(given),
    }
    title = title or (given[0].name if len(given) == 1 else f"{len(given):,} recordings")
    write_text(path, web.render(_PACKAGE, title=title, scripts=_SCRIPTS, data=data, connects=False))


def check_target(path: str | PathLike[str], *, force: bool = False) -> None:
    """Refuse a path that `write_report` would refuse, so that no work is wasted on it."""
    check_output(path, force=force or _is_report(Path(path)))


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'<meta name="generator" content="{_PACKAGE}">'.encode() in file.read(200)


def _labels(entry: Entry) -> Iterator[str]:
    yield from entry.actions
    for segment in (*entry.steps, *(entry.truth or ())):
        yield segment.label
