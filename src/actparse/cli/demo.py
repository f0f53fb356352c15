"""`actparse demo`"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from actparse.cli import console, options, review, serve
from actparse.cli.bars import progress_bars
from actparse.errors import OutputError

if TYPE_CHECKING:
    from actparse.data.recording import Recording
    from actparse.model.base import Model
    from actparse.model.segmentation import Segmentation

_TAUGHT = 12
_NEW = 6
_LIVE_CYCLES = 100
_CYCLES_PER_MISTAKE = 3
_REVIEWED = Path("actparse-demo")
_REVIEW_LABELLED = 3

# A worker who struggles with the stem and forgets the screws.
_MISTAKES: list[str | tuple[str, float]] = [
    *("plate", "feet", ("stem", 12.0), "cable", "switch"),
    *("reflector", "lens", "sticker"),
]


def demo(
    *,
    report_file: Annotated[
        Path, typer.Option("--report", metavar="FILE", help="Where the report goes.")
    ] = Path("actparse-demo.html"),
    live: Annotated[
        bool, typer.Option("--live", help="Watch a simulated worker on the live page instead.")
    ] = False,
    reviewing: Annotated[
        bool,
        typer.Option("--review", help=f"Correct proposals in a page instead, in {_REVIEWED}/."),
    ] = False,
    port: serve.Port = 8765,
    no_browser: review.NoBrowser = False,
    write: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Only write the simulated files, to try commands on."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Simulate other workers.")] = 0,
    force: options.Force = False,
) -> None:
    """The whole job on a simulated assembly task, ending in a report."""
    from actparse import report, simulate

    recordings = simulate.assembly(_TAUGHT + _NEW, seed=seed)
    taught = recordings[:_TAUGHT]
    new = [*recordings[_TAUGHT:], simulate.perform(_MISTAKES, seed=seed, name="lamp_mistakes")]
    if write is not None:
        _write_files(write, taught, new, force)
    elif reviewing:
        _review(taught, new, port, no_browser, force)
    elif live:
        from actparse.server import Server

        serve.run(Server(_fit(taught), port=port, replay=_shift(seed)))
    else:
        report.check_target(report_file, force=force)
        model = _fit(taught)
        with progress_bars():
            parses = [model.parse(recording) for recording in new]
            entries = [report.describe(*pair, model) for pair in zip(new, parses, strict=True)]
        _show_steps(new[0], parses[0], entries[0].accuracy or 0.0)
        _show_deviations(parses[-1])
        report.write_report(report_file, entries, title="Simulated lamp assembly", force=force)
        console.say(f"\nOpen the report on all {len(new)} in a browser: {report_file.resolve()}")


def _fit(recordings: Sequence[Recording]) -> Model:
    from actparse import simulate
    from actparse.methods.fitting import fit

    console.say(f"Learning from {len(recordings)} simulated recordings of building a desk lamp.")
    with progress_bars():
        return fit(recordings, simulate.grammar())


def _review(
    taught: Sequence[Recording], new: Sequence[Recording], port: int, no_browser: bool, force: bool
) -> None:
    """A few labelled recordings show every step. Started again, it goes on where it stopped."""
    from actparse import io
    from actparse.io import provenance
    from actparse.review.workspace import Workspace

    first_with = {step.label: one for one in reversed(taught) for step in one.labels or ()}
    labelled = dict.fromkeys([*taught[:_REVIEW_LABELLED], *first_with.values()])
    recordings = [*labelled, *(replace(one, labels=None) for one in new)]
    files = [_REVIEWED / f"{recording.name}.csv" for recording in recordings]
    _refuse_foreign(_REVIEWED, force or bool(provenance.versions(files[0])))
    for file, recording in zip(files, recordings, strict=True):
        if not file.exists():
            io.write_recording(file, recording)
    console.say(f"{_REVIEWED}/ holds {len(files)} simulated recordings of building a desk lamp.")
    review.run(Workspace(_REVIEWED), port, no_browser, learn=True)


def _refuse_foreign(folder: Path, is_ours: bool) -> None:
    """Simulated recordings must not get among real ones."""
    if not is_ours and folder.is_dir() and any(folder.iterdir()):
        raise OutputError(f"{folder} is not empty. Choose another folder, or use --force.")


def _show_steps(recording: Recording, parse: Segmentation, accuracy: float) -> None:
    """Each parsed step, beside the true one that it overlaps most."""
    rows = []
    for step in parse.segments:
        true = max(
            recording.labels or (), key=lambda t: min(t.end, step.end) - max(t.start, step.start)
        )
        found, actual = (
            [span.label, *(f"{recording.clock.seconds(at):.2f}" for at in (span.start, span.end))]
            for span in (step, true)
        )
        rows.append([*found, f"{step.confidence:.0%}", *actual])
    console.show("\nA new recording, parsed from its hand tracks alone (times in seconds):\n")
    console.show_table(["parsed", "start", "end", "sure", "truth", "start", "end"], rows)
    console.show(f"\n{accuracy:.1%} of its frames have the right label.")


def _show_deviations(parse: Segmentation) -> None:
    console.show("\nAnother worker struggles with the stem and forgets the screws. Reported:\n")
    rows = [
        [found.kind, found.label, f"{found.start_time:.2f}", f"{found.probability:.0%}"]
        for found in parse.deviations
    ]
    console.show_table(["deviation", "step", "start", "sure"], rows)


def _shift(seed: int) -> Recording:
    """About an hour of work, with mistakes now and then."""
    import numpy as np

    from actparse import simulate
    from actparse.data.segments import BACKGROUND

    rng = np.random.default_rng(seed)
    steps: list[str | tuple[str, float]] = []
    for cycle in range(_LIVE_CYCLES):
        steps += _MISTAKES if cycle % _CYCLES_PER_MISTAKE == 1 else simulate.grammar().sample(rng)
        steps.append((BACKGROUND, 4.0))
    return replace(simulate.perform(steps, seed=rng, name="simulated worker"), labels=None)


def _write_files(
    folder: Path, taught: Sequence[Recording], new: Sequence[Recording], force: bool
) -> None:
    from actparse import io, simulate
    from actparse.io import provenance

    signals = {
        folder / part / f"{recording.name}.csv": recording
        for part, recordings in (("train", taught), ("new", new))
        for recording in recordings
    }
    grammar = folder / "lamp.grammar"
    _refuse_foreign(folder, force or bool(provenance.versions(grammar)))
    for file in signals:
        io.outputs.check_output(file, "signal", force=force)
        io.outputs.check_output(file.with_suffix(".labels.csv"), "labels", force=force)
    io.outputs.write_text(grammar, simulate.GRAMMAR, "grammar", force=force)
    for file, recording in signals.items():
        io.write_recording(file, recording, force=force)
    console.say(
        f"Wrote {len(taught) + len(new)} labelled, simulated recordings. In {folder}, try:\n"
        "  actparse fit train -o lamp.actparse --grammar lamp.grammar\n"
        "  actparse parse lamp.actparse new -o steps --report report.html\n"
        "  actparse serve lamp.actparse --replay new/lamp_mistakes.csv"
    )
