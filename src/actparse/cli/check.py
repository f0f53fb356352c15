"""actparse check"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from actparse.cli import console
from actparse.cli.reading import with_reading_options

if TYPE_CHECKING:
    from actparse.io.datasets.checking import Findings, RecordingSummary


@with_reading_options
def check(
    data: Annotated[list[Path], typer.Argument(help="Folders or files of signals and labels.")],
    reading: dict[str, Any],
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Say what was found in your files, and list every problem.

    Errors would stop `fit`, and make this command exit with 2. Warnings would not.
    """
    from actparse import io
    from actparse.cli.bars import progress_bars

    with progress_bars():
        findings = io.check(data, **reading)
    if as_json:
        console.show_json(findings.to_json())
    else:
        _show(findings)
    if findings.errors:
        raise typer.Exit(2)


def _show(findings: Findings) -> None:
    from actparse.io.names import listed, name_key

    recordings = findings.recordings
    if recordings:
        headers = [
            "recording",
            "signal",
            "frames",
            "rate",
            "channels",
            "missing",
            "labels",
            "steps",
        ]
        console.show_table(headers, map(_row, recordings))
        console.show()
    for title, names in (
        ("Channels", [name for one in recordings for name in one.channels]),
        ("Ignored columns", [name for one in recordings for name in one.ignored]),
    ):
        spellings: dict[str, str] = {}
        for name in names:
            spellings.setdefault(name_key(name), name)
        if names:
            console.show(f"{title}: {listed(spellings.values())}")
    if findings.labels:
        console.show("Labels: " + ", ".join(f"{k!r} ({n})" for k, n in findings.labels.items()))
    for kind, messages in (("Error", findings.errors), ("Warning", findings.warnings)):
        for message in messages:
            console.show(f"{kind}: {message}")
    counts = len(recordings), len(findings.errors), len(findings.warnings)
    console.show("Recordings read: {}. Errors: {}. Warnings: {}.".format(*counts))


def _row(found: RecordingSummary) -> list[object]:
    signal: list[object] = ["", "", "", "", ""]
    if found.kind:
        rate = f"{found.rate:g}" if found.rate else ""
        signal = [found.kind, found.frames, rate, len(found.channels), f"{found.missing:.1%}"]
    labels = [found.label_kind, found.segments] if found.label_kind else ["", ""]
    return [found.name, *signal, *labels]
