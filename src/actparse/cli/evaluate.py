"""`actparse evaluate`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.bars import progress_bars
from actparse.cli.metric_tables import show_evaluation
from actparse.cli.reading import input_files, with_reading_options


@with_reading_options
def evaluate(
    data: Annotated[
        list[Path], typer.Argument(metavar="DATA", help="Labelled recordings, or their folder.")
    ],
    *,
    groups: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV", help="Rows of recording,group. Each group is held out in turn."
        ),
    ] = None,
    grammar: options.GrammarFile = None,
    method: options.Method = "default",
    settings: options.MethodOptions = None,
    online: Annotated[
        bool, typer.Option("--online", help="Score the live tracker's labels, as first given.")
    ] = False,
    ignore: options.Ignore = None,
    as_json: options.Json = False,
    report_file: options.Report = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Cross-validate a method on labelled recordings."""
    from actparse import evaluation, io, parallel

    fitting, describe = options.method_options(settings), None
    if report_file is not None:
        from actparse import report

        inputs = [*input_files(data, reading), *filter(None, [groups, grammar])]
        io.outputs.check_output(report_file, "report", inputs=inputs, force=force)
        describe = report.describe
    task = options.read_grammar(grammar)
    held_out = io.read_groups(groups) if groups is not None else _groups_beside(data)
    with progress_bars():
        recordings = io.read_recordings(data, **reading)
        with parallel.using(jobs=jobs, scheduler=scheduler):
            result = evaluation.evaluate(
                recordings,
                held_out,
                grammar=task,
                method=method,
                online=online,
                ignore=ignore or (),
                keep=describe,
                **fitting,
            )
    show_evaluation(result, method, as_json=as_json)
    if report_file is not None:
        entries = [outcome.kept for outcome in result.outcomes]
        title = f"Cross-validation of {data[0].resolve().name}"
        report.write_report(report_file, entries, title=title, metrics=result.metrics, force=force)
        console.say(f"Wrote {report_file}.")


def _groups_beside(data: list[Path]) -> dict[str, str] | None:
    """The groups that come with a folder: an MS-TCN set's splits, or FOLDER.groups.csv."""
    from actparse import io

    if len(data) > 1 or not data[0].is_dir():
        return None
    beside = Path(f"{data[0].resolve()}.groups.csv")
    found = io.read_groups(beside) if beside.is_file() else io.find_groups(data[0])
    if found is not None:
        console.say(f"Holding out the groups of {beside if beside.is_file() else data[0]}.")
    return found
