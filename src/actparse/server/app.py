"""The ASGI application: its addresses, and what happens when it starts and stops."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route, WebSocketRoute

from actparse.data.recording import Recording
from actparse.io.options import ReadOptions
from actparse.model.live.forecasting import ForecastingTracker
from actparse.server import sockets
from actparse.server.page import live_page
from actparse.server.player import RecordingPlayer
from actparse.server.protocol import RequestError, error_message, stream_name
from actparse.server.registry import MAX_STREAMS, StreamRegistry
from actparse.web.access import Access, AccessMiddleware

if TYPE_CHECKING:
    from actparse.model.base import Model

_PAGE_HEADERS = {"X-Frame-Options": "DENY", "Cache-Control": "no-store"}


def create_app(
    model: Model,
    *,
    access: Access | None = None,
    replay: Recording | None = None,
    max_streams: int = MAX_STREAMS,
    reading: Mapping[str, Any] | None = None,
    state: str | PathLike[str] | None = None,
) -> Starlette:
    """The live server as an ASGI application, to run under a server of your own.

    Run it in one process, since the streams live in its memory.

    Parameters
    ----------
    model : Model
        Tracks every stream.
    access : Access, optional
        Who may connect. By default, only this machine.
    replay : Recording, optional
        Played once in real time, into the stream of its name, when the server starts.
    max_streams : int
        The most streams kept at once.
    reading : mapping, optional
        How producers' rows are read, in the keywords of `read_recording`: `{"time_unit": "ms"}`.
    state : path, optional
        A folder in which streams and their finished cycles are kept, and from which they go on.

    Returns
    -------
    starlette.applications.Starlette
        The live page, the HTTP addresses and the WebSocket endpoints.
    """
    streams = StreamRegistry(model, max_streams, ReadOptions.of(reading or {}), state)
    players = [] if replay is None else [RecordingPlayer(replay, streams)]
    page, version = live_page(model, forecasts=_warm_up(model))

    async def show_page(_: Request) -> Response:
        return HTMLResponse(page, headers=_PAGE_HEADERS)

    async def list_streams(_: Request) -> Response:
        statuses = [stream.status() for stream in streams.open_streams()]
        return JSONResponse(statuses, headers={"Actparse-Page": version})

    async def one_stream(request: Request) -> Response:
        if request.method == "DELETE":
            await streams.delete(_named(request))
            return Response(status_code=204)
        return JSONResponse(streams.find(_named(request)).broadcast.snapshot())

    async def forecast(request: Request) -> Response:
        return JSONResponse(await streams.find(_named(request)).forecast())

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with asyncio.TaskGroup() as group:
            playing = [group.create_task(each.play()) for each in players]
            yield
            for task in playing:
                task.cancel()
        await streams.stop()

    return Starlette(
        routes=[
            Route("/", show_page),
            Route("/streams", list_streams),
            Route("/stream", one_stream, methods=["GET", "DELETE"]),
            Route("/forecast", forecast),
            WebSocketRoute("/feed", sockets.endpoint(sockets.feed, streams)),
            WebSocketRoute("/watch", sockets.endpoint(sockets.watch, streams)),
        ],
        middleware=[Middleware(AccessMiddleware, access=access or Access())],
        exception_handlers={RequestError: _refuse},
        lifespan=lifespan,
    )


def _named(request: Request) -> str:
    return stream_name(request.query_params.get("stream"))


async def _refuse(_: Request, error: Exception) -> Response:
    assert isinstance(error, RequestError)
    return JSONResponse(error_message(error), 400 if error.code == "bad_name" else 404)


def _warm_up(model: Model) -> bool:
    """Load the kernels now, so that no producer waits for them. True if the model forecasts."""
    tracker = model.track()
    for values in (np.zeros(len(model.channels)), None):
        tracker.update(values).to_json()
    if not isinstance(tracker, ForecastingTracker):
        return False
    tracker.forecast().to_json()
    return True
