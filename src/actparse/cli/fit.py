"""`actparse fit`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.bars import progress_bars
from actparse.cli.reading import input_files, with_reading_options
from actparse.errors import UsageError

if TYPE_CHECKING:
    from actparse.data.recording import Recording
    from actparse.grammar import Grammar
    from actparse.model.base import Model


@with_reading_options
def fit(
    data: Annotated[
        list[Path] | None,
        typer.Argument(metavar="DATA", help="Recordings with any mix of labels, or their folder."),
    ] = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    grammar: options.GrammarFile = None,
    method: options.Method = "default",
    settings: options.MethodOptions = None,
    groups_file: Annotated[
        Path | None,
        typer.Option(
            "--groups",
            metavar="CSV",
            help="Rows of recording,group, such as who performed each. Each is held out whole.",
        ),
    ] = None,
    durations: Annotated[
        list[str] | None,
        typer.Option(
            "--duration",
            metavar="ACTION=SECONDS",
            help="Use no labels, but --grammar and rough lengths. Repeatable. Also takes a CSV "
            "file of them, or one length for all other actions.",
        ),
    ] = None,
    in_frames: Annotated[
        bool, typer.Option("--in-frames", help="Those lengths count frames.")
    ] = False,
    alignments: Annotated[
        Path | None,
        typer.Option(
            "--alignments",
            metavar="FOLDER",
            help="Also write the steps found in each recording without timed labels, to review.",
        ),
    ] = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Learn a task from recordings with timed labels, marks, lists of steps or none."""
    from actparse import io, parallel
    from actparse.methods import fitting

    data = data or []
    inputs = [
        *input_files(data, reading),
        *filter(None, [grammar, groups_file]),
        *(durations or ()),
    ]
    io.outputs.check_output(output, "model", inputs=inputs, force=force)
    task, chosen = options.read_grammar(grammar), options.method_options(settings)
    to_align: dict[Path, Recording] = {}
    if durations:
        if task is None or chosen or groups_file or alignments or method != "default":
            raise UsageError(
                "--duration needs --grammar, and takes no --method, --option, --groups or "
                "--alignments."
            )
        model = _without_labels(data, task, durations, in_frames, reading)
    elif data:
        with progress_bars():
            recordings = io.read_recordings(data, **reading)
            if groups_file:
                chosen["groups"] = io.read_groups(groups_file, [each.name for each in recordings])
            if alignments:
                to_align = _alignment_files(alignments, recordings, inputs, force)
            with parallel.using(jobs=jobs, scheduler=scheduler):
                model = fitting.fit(recordings, task, method=method, **chosen)
    else:
        raise UsageError("Give labelled recordings, or else --grammar and --duration.")
    model.save(output, force=force)
    console.show(model.summary())
    console.say(f"Wrote {output}.")
    for file, recording in to_align.items():
        steps = model.parse(recording, known=recording.known).segments
        io.outputs.write_text(file, io.format_labels(steps), "result", force=force)
    if alignments:
        console.say(f"Wrote the steps of {len(to_align)} untimed recordings in {alignments}.")


def _alignment_files(
    folder: Path, recordings: list[Recording], inputs: list[Any], force: bool
) -> dict[Path, Recording]:
    """The file for each recording that has no timed labels."""
    from actparse.io.outputs import FileSet, check_output

    if folder.resolve() in {Path(file).resolve().parent for file in inputs if Path(file).is_file()}:
        raise UsageError(
            f"In {folder}, the alignments would pass for your own labels. Choose another folder, "
            "and move each beside its recording once you have checked it."
        )
    files = {folder / f"{each.name}.labels.csv": each for each in recordings if each.labels is None}
    protected = FileSet(inputs)
    for file in files:
        check_output(file, "result", inputs=protected, force=force)
    return files


def _without_labels(
    examples: list[Path],
    grammar: Grammar,
    durations: list[str],
    in_frames: bool,
    reading: dict[str, Any],
) -> Model:
    """A model for another model's output. An example of that gives the channels and the rate."""
    from actparse import io
    from actparse.cli.durations import read_durations
    from actparse.training.cleaning import from_grammar
    from actparse.training.prediction_classes import example_classes

    channels, rate = None, reading.get("rate")
    if examples:
        first = io.find_signals(examples, **reading)[0]
        example = io.read_recording(first, **{**reading, "labels": False})
        channels, rate = (
            None if example.categorical else example_classes(example, grammar.actions),
            example.rate,
        )
    if not (rate or in_frames):
        raise UsageError("Lengths in seconds need --rate. If they count frames, say --in-frames.")
    lengths = read_durations(durations, grammar.actions)
    if rate and in_frames:
        lengths = {action: length / rate for action, length in lengths.items()}
    return from_grammar(grammar, lengths, rate=rate, channels=channels)
