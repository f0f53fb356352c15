"""`actparse serve`"""

from __future__ import annotations

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.reading import with_reading_options

if TYPE_CHECKING:
    from actparse.server import Server

Port = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")]


@with_reading_options
def serve(
    model_file: options.ModelFile,
    *,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play this recording in real time.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Port = 8765,
    token: Annotated[
        str | None,
        typer.Option(
            metavar="SECRET",
            envvar="ACTPARSE_TOKEN",
            help="What clients must bring. The variable keeps it out of the process list.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A host name that clients may use. Repeatable."),
    ] = None,
    max_streams: Annotated[int, typer.Option(metavar="N", help="The most streams to keep.")] = 64,
    state: options.StateFolder = None,
    reading: dict[str, Any],
) -> None:
    """Track streams of frames over WebSocket, with a live page."""
    from actparse import io
    from actparse.methods.fitting import load
    from actparse.server import Access, Server

    access = Access(token, allow_host or ())
    model = load(model_file)
    played = None if replay is None else io.read_recording(replay, **{**reading, "labels": False})
    # With --replay, the reading options describe that file and not the producers' rows.
    streams: dict[str, Any] = {"replay": played} if replay else {"reading": reading}
    run(
        Server(
            model,
            host=host,
            port=port,
            access=access,
            max_streams=max_streams,
            state=state,
            **streams,
        )
    )


def run(server: Server) -> None:
    """Say where the page is, and serve until Ctrl-C."""
    console.say(f"The live page is at {server.url}  (Ctrl-C stops the server)")
    # Frames should wait neither for a sweep of all that start-up made, nor long for a forecast.
    gc.freeze()
    sys.setswitchinterval(0.0005)
    server.run()
