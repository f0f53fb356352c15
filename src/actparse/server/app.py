"""The ASGI application: its addresses, and what happens when it starts and stops."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import numpy as np
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route, WebSocketRoute

from actparse.data.recording import Recording
from actparse.server import sockets
from actparse.server.access import Access, Guard
from actparse.server.hub import MAX_STREAMS, Hub
from actparse.server.page import live_page
from actparse.server.protocol import RequestError, error_message, stream_name
from actparse.server.replay import Replay

if TYPE_CHECKING:
    from actparse.model.base import Model

_PAGE_HEADERS = {"X-Frame-Options": "DENY", "Cache-Control": "no-store"}


def create_app(
    model: Model,
    *,
    access: Access | None = None,
    replay: Recording | None = None,
    max_streams: int = MAX_STREAMS,
) -> Starlette:
    """An application that tracks streams with `model`, and plays `replay` once it starts."""
    hub = Hub(model, max_streams)
    replays = [] if replay is None else [Replay(replay, hub)]
    page = live_page(model, forecasts=_warm_up(model))

    async def show_page(_: Request) -> Response:
        return HTMLResponse(page, headers=_PAGE_HEADERS)

    async def list_streams(_: Request) -> Response:
        return JSONResponse([stream.status() for stream in hub.open_streams()])

    async def one_stream(request: Request) -> Response:
        if request.method == "DELETE":
            hub.delete(_named(request))
            return Response(status_code=204)
        return JSONResponse(hub.find(_named(request)).snapshot())

    async def forecast(request: Request) -> Response:
        return JSONResponse(await hub.find(_named(request)).forecast())

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with asyncio.TaskGroup() as group:
            playing = [group.create_task(each.play()) for each in replays]
            yield
            for task in playing:
                task.cancel()
        hub.forecaster.stop()

    return Starlette(
        routes=[
            Route("/", show_page),
            Route("/streams", list_streams),
            Route("/stream", one_stream, methods=["GET", "DELETE"]),
            Route("/forecast", forecast),
            WebSocketRoute("/feed", sockets.endpoint(sockets.feed, hub)),
            WebSocketRoute("/watch", sockets.endpoint(sockets.watch, hub)),
        ],
        middleware=[Middleware(Guard, access=access or Access())],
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
    if not hasattr(tracker, "forecast"):
        return False
    tracker.forecast().to_json()
    return True
