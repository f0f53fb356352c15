"""`actparse track`"""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.reading import input_files, with_reading_options
from actparse.errors import UsageError


@with_reading_options
def track(
    model_file: options.ModelFile,
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="A recording, or - for standard input.")
    ] = "-",
    *,
    forecast: Annotated[bool, typer.Option("--forecast", help="Add forecasts.")] = False,
    every: Annotated[
        int, typer.Option(metavar="N", min=1, help="Forecast on every Nth line only.")
    ] = 1,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a snapshot on stopping.")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from this snapshot.")
    ] = None,
    force: options.Force = False,
    reading: dict[str, Any],
) -> None:
    """Follow a task live: rows in, one JSON line out for each."""
    from actparse.io.datasets.signal_files import open_frames
    from actparse.io.options import ReadOptions
    from actparse.io.outputs import check_output
    from actparse.io.signals.live.reader import FrameReader
    from actparse.methods.fitting import load
    from actparse.model.live.forecasting import ForecastingTracker

    if save is not None:
        inputs = [model_file, *input_files([Path(source)] * (source != "-"), reading)]
        check_output(save, "snapshot", inputs=inputs, force=force)
    model = load(model_file)
    tracker: Any = model.track()
    if (forecast or save or resume) and not isinstance(tracker, ForecastingTracker):
        raise UsageError(f"The method {model.method} has no forecasts or snapshots.")
    if save is not None:
        tracker.snapshot()  # One that cannot be saved says so now, not when the stream ends.
    begin = None if resume is None else tracker.resume(resume).forecast().clock.origin
    reader = FrameReader(
        model.channels,
        ReadOptions.of(reading),
        model_rate=model.rate,
        begin=begin,
        points=tracker.points,
    )
    if source == "-" and sys.stdin.isatty():
        console.say(f"Waiting for rows of {', '.join(model.channels)}. Ctrl-D ends them.")

    with ExitStack() as stack:
        if save is not None:
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _interrupt))
        for number, row in enumerate(open_frames(source, reader)):
            if row.problem:
                console.warn(f"{row.problem}. The row counts as missing.")
            with _uninterrupted() if save else nullcontext():
                line = tracker.update(row.values, time=row.time).to_json()
                # A run that fails before its first row leaves an earlier snapshot alone.
                if save is not None and number == 0:
                    stack.callback(tracker.save, save, force=force)
            if forecast and number % every == 0:
                line["forecast"] = tracker.forecast().to_json()
            console.show_json(line)


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off a request to stop, so that no snapshot holds half an update."""
    requests: list[int] = []
    earlier = {
        kind: signal.signal(kind, lambda number, _: requests.append(number))
        for kind in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for kind, handler in earlier.items():
            signal.signal(kind, handler)
    if requests:
        raise KeyboardInterrupt
