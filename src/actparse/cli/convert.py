"""actparse convert"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.reading import with_reading_options


@with_reading_options
def convert(
    source: Annotated[Path, typer.Argument(help="A label file, a folder of them, or a signal.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file or folder to write.")],
    reading: dict[str, Any],
    format: Annotated[
        str | None,
        typer.Option(help="native, elan, audacity, json or mstcn. By default, the suffix's."),
    ] = None,
    average: Annotated[
        Path | None, typer.Option(help="A second labelling, to average the boundaries with.")
    ] = None,
    signal: Annotated[
        Path | None, typer.Option(help="The signal that the labels belong to, if not beside them.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Write labels or a signal in another format, or average two labellings."""
    from actparse import io

    files = io.convert(
        source, output, format=format, average_with=average, signal=signal, force=force, **reading
    )
    console.say(f"Wrote {files[0]}." if len(files) == 1 else f"Wrote {len(files)} files.")
