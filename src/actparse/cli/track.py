"""`actparse track`"""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.reading import input_files, with_reading_options
from actparse.errors import NoParseError, UsageError

if TYPE_CHECKING:
    from actparse.data.state import State
    from actparse.io.signals.live.reader import Fact
    from actparse.model.live.feed import Feed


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
    state: options.StateFolder = None,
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
    from actparse.io.provenance import file_hash
    from actparse.io.signals.live.reader import Fact, FrameReader
    from actparse.methods.fitting import load
    from actparse.model.live.feed import Feed
    from actparse.model.live.forecasting import ForecastingTracker
    from actparse.model.live.state_folder import StateFolder

    if state and resume:
        raise UsageError("--state goes on from its own folder. Leave out --resume.")
    if save is not None:
        inputs = [model_file, *input_files([Path(source)] * (source != "-"), reading)]
        check_output(save, "snapshot", inputs=inputs, force=force)
    model = load(model_file)
    tracker: Any = model.track()
    if (forecast or save or resume or state) and not isinstance(tracker, ForecastingTracker):
        raise UsageError(f"The method {model.method} has no forecasts or snapshots.")
    if save is not None:
        tracker.snapshot()  # One that cannot be saved says so now, not when the stream ends.
    begin = None if resume is None else tracker.resume(resume).forecast().clock.origin
    if source == "-" and sys.stdin.isatty():
        console.say(f"Waiting for rows of {', '.join(model.channels)}. Ctrl-D ends them.")

    with ExitStack() as stack:
        files = None if state is None else stack.enter_context(StateFolder(state)).files()
        feed, is_file = Feed(tracker, model.schema, files), source != "-" and Path(source).is_file()
        if save or state:
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _interrupt))
            stack.callback(feed.close)
        if state:
            feed.use_source(file_hash(Path(source)) if is_file else "")
        if done := feed.next_seq * is_file:
            console.say(f"The first {done:,} rows of {source} have been tracked, and are left out.")
            feed.go_on()
        if feed.unsent:
            console.show_json(feed.unsent)
            feed.mark_sent()
        reader = FrameReader(
            *(model.channels, ReadOptions.of(reading)),
            model_rate=model.rate,
            begin=begin,
            points=tracker.points,
        )
        for number, row in islice(enumerate(open_frames(source, reader)), done, None):
            with _uninterrupted() if save or state else nullcontext():
                if isinstance(row, Fact):
                    line = _observe(feed, row, number).to_json()
                else:
                    if row.problem:
                        console.warn(f"{row.problem}. The row counts as missing.")
                    line = feed.update(row, number).to_json()
                # A run that fails before its first row leaves an earlier snapshot alone.
                if save is not None and number == done:
                    stack.callback(tracker.save, save, force=force)
            if forecast and number % every == 0:
                line["forecast"] = tracker.forecast().to_json()
            console.show_json(line)
            feed.mark_sent()
        if state:
            with _uninterrupted():
                feed.end_cycle()


def _observe(feed: Feed, fact: Fact, number: int) -> State:
    try:
        return feed.observe(fact, number)
    except (NoParseError, UsageError) as error:
        console.warn(f"{error} The event is left out.")
        return feed.tracker.state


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
