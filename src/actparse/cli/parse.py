"""`actparse parse`"""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.bars import progress_bars
from actparse.cli.reading import input_files, with_reading_options
from actparse.errors import ActparseError, DataError, UsageError, listed

if TYPE_CHECKING:
    from actparse.study import Observation


@with_reading_options
def parse(
    model_file: options.ModelFile,
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING", help="Recordings, or folders of them.")
    ],
    *,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="OUT", help="A label file; for several, a folder."),
    ] = None,
    label_format: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help="native, elan, audacity, json or mstcn."),
    ] = None,
    known: Annotated[
        list[Path] | None,
        typer.Option(
            "--known",
            metavar="FILE",
            help="A label, steps or marks file that the result must obey, or a folder of them. "
            "Repeatable.",
        ),
    ] = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="Each recording holds whole cycles only.")
    ] = False,
    as_json: options.Json = False,
    report_file: options.Report = None,
    study_file: Annotated[
        str | None,
        typer.Option(
            "--study", metavar="FILE", help="Also write a time study: an .xlsx file, or a folder."
        ),
    ] = None,
    groups_file: Annotated[
        Path | None,
        typer.Option(
            "--groups",
            metavar="CSV",
            help="Rows of recording,group, such as operators, to compare.",
        ),
    ] = None,
    force: options.Force = False,
    resume: Annotated[
        bool,
        typer.Option(
            "--resume", help="Skip outputs made from the same recording, model and options."
        ),
    ] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Find the steps and cycles of each recording."""
    from actparse import io, parallel
    from actparse.cli.batch import Facts, Outputs, Parsing, distinct_names, read_groups
    from actparse.cli.step_tables import say_findings, show_steps
    from actparse.methods.fitting import load
    from actparse.study.files import study_files

    signals = io.find_signals(recordings, **reading)
    several = len(signals) > 1 or any(path.is_dir() for path in recordings)
    if resume and (output is None or as_json or report_file or study_file):
        raise UsageError("--resume needs -o, and would leave gaps in --json, --report and --study.")
    if groups_file and not (report_file or study_file):
        raise UsageError("--groups needs --study or --report.")
    if label_format and output is None and (several or as_json):
        raise UsageError("With several recordings or --json, --format needs -o.")
    facts = Facts([path.absolute() if scheduler else path for path in known or ()], whole)
    inputs = [
        model_file,
        *facts.files(signals),
        *filter(None, [reading.get("labels"), groups_file]),
    ]
    outputs = Outputs(output, label_format, signals, inputs, several=several, force=force)
    if report_file is not None:
        outputs.check_other(report_file, "report", input_files(signals, reading))
    for file in study_files(study_file) if study_file else ():
        outputs.check_other(file, "study", input_files(signals, reading))
    names, failures = distinct_names(signals), dict[str, str]()
    groups = read_groups(groups_file, dict.fromkeys(names.values())) if groups_file else None
    settings = None if output is None else outputs.settings_hash(model_file, reading, facts)
    parsing = Parsing(load(model_file), reading, report_file is not None, settings, facts)

    wanted, skipped = [], Counter[str]()
    for signal in signals:
        with _going_on(several, names[signal], failures):
            progress = outputs.progress(signal, settings) if resume and settings else "due"
            if progress == "due":
                outputs.check(signal)
                wanted.append(signal)
            else:
                skipped[progress] += 1
    if done := skipped.total():
        console.say(f"Skipping {done} of {len(signals)} recordings, which are done.")
    if skipped["corrected"]:
        console.say(f"Keeping {skipped['corrected']} of them as changed since actparse wrote them.")

    # Notices are told with each result.
    logging.getLogger("actparse.signal").setLevel(logging.NOTSET if as_json else logging.ERROR)
    results = []
    # Workers of a cluster have a current folder of their own.
    named = [(names[signal], signal.absolute() if scheduler else signal) for signal in wanted]
    with progress_bars(), parallel.using(jobs=jobs, scheduler=scheduler):
        stage = "Recordings" if several else None
        for signal, result in zip(wanted, parallel.each(parsing, named, stage=stage), strict=True):
            with _going_on(several, names[signal], failures):
                if isinstance(result, ActparseError):
                    raise result
                outputs.write(signal, result)
                results.append(result)

    if results and (study_file or report_file):
        observations = [parsed.observation for parsed in results]
        _write_summaries(observations, groups, failures, study_file, report_file, force)
    if as_json:
        console.show_json([parsed.json for parsed in results] if several else results[0].json)
    elif output is None:
        show_steps(results, label_format, several=several)
    else:
        say_findings(results)
    if output is not None and results:
        console.say(f"Wrote {len(results)} in {output}." if several else f"Wrote {output}.")
    if failures:
        raise DataError(f"{len(failures)} of {len(signals)} recordings failed.")
    if unread := [parsed.observation.name for parsed in results if not parsed.is_recognised]:
        raise DataError(
            f"No part of {listed(unread)} is recognised: "
            "the signal is missing, or unlike all training."
        )


def _write_summaries(
    observations: Sequence[Observation],
    groups: Mapping[str, str] | None,
    failures: Mapping[str, str],
    study_file: str | None,
    report_file: Path | None,
    force: bool,
) -> None:
    if study_file:
        from actparse.cli.step_tables import say_totals
        from actparse.study import Study

        study = Study(observations, groups, failures)
        study.write(study_file, force=force)
        say_totals(study)
        console.say(f"Wrote {study_file}.")
    if report_file:
        from actparse import report

        entries = [each for each in observations if isinstance(each, report.Entry)]
        report.write_report(report_file, entries, groups=groups, failures=failures, force=force)
        console.say(f"Wrote {report_file}.")


@contextmanager
def _going_on(several: bool, name: str, failures: dict[str, str]) -> Iterator[None]:
    """A batch reports a bad recording, notes it in `failures`, and goes on."""
    try:
        yield
    except ActparseError as error:
        if not several:
            raise
        console.error(error)
        failures[name] = str(error)
