"""`actparse fit`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.bars import progress_bars
from actparse.cli.reading import with_reading_options


@with_reading_options
def fit(
    data: Annotated[
        list[Path], typer.Argument(metavar="DATA...", help="Labelled recordings, or their folder.")
    ],
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    grammar: options.GrammarFile = None,
    method: options.Method = "default",
    settings: options.MethodOptions = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Learn a task from labelled recordings."""
    from actparse import io, parallel
    from actparse.model import fitting

    inputs = [*io.input_files(data), *filter(None, [grammar])]
    io.atomic.check_output(output, inputs=inputs, force=force)
    task, chosen = options.read_grammar(grammar), options.method_options(settings)
    with progress_bars():
        recordings = io.read_recordings(data, **reading)
        with parallel.using(jobs=jobs, scheduler=scheduler):
            model = fitting.fit(recordings, task, method=method, **chosen)
    model.save(output)
    console.show(model.summary())
    console.say(f"Wrote {output}.")
