"""The page's server. It writes files, so it serves this machine alone."""

from __future__ import annotations

import json

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from actparse import web
from actparse.review.commands import PageCommand, answer
from actparse.review.workspace import Workspace
from actparse.web.access import Access, AccessMiddleware
from actparse.web.ports import listen

_HOST = "127.0.0.1"
_LONGEST_COMMAND = 16_384
# Another site can neither frame the page nor show the video, for which it would send no origin.
_HEADERS = {
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class ReviewServer:
    """The port is opened at once, and served by `run`. Port 0 takes any that is free."""

    def __init__(self, workspace: Workspace, port: int) -> None:
        config = uvicorn.Config(
            _application(workspace), log_level="error", timeout_graceful_shutdown=1
        )
        self._uvicorn, self._socket = uvicorn.Server(config), listen(_HOST, port)
        self.url = f"http://{_HOST}:{self._socket.getsockname()[1]}/"

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        with self._socket:
            self._uvicorn.run(sockets=[self._socket])

    def stop(self) -> None:
        """End `run`, from any thread."""
        self._uvicorn.should_exit = True


def _application(workspace: Workspace) -> Starlette:
    folder = workspace.folder.path.absolute().name.encode("utf-8", "replace").decode()
    page = web.render(
        "actparse.review",
        title=f"Review: {folder}",
        scripts=["connection", "lanes", "player", "names", "panels", "editor", "main"],
        data={"timed": True, "swatches": [], "folder": folder},
        connects=True,
        components=["address", "timeline"],
    )

    async def show_page(_: Request) -> Response:
        return HTMLResponse(page, headers=_HEADERS)

    def video(request: Request) -> Response:
        file = workspace.video(request.query_params.get("recording", ""))
        return FileResponse(file, headers=_HEADERS) if file else Response(status_code=404)

    async def command(request: Request) -> Response:
        # A browser lets no other site send this type without asking first.
        if request.headers.get("content-type") != "application/json":
            return PlainTextResponse("Send application/json.", 415)
        if int(request.headers.get("content-length", _LONGEST_COMMAND)) >= _LONGEST_COMMAND:
            return PlainTextResponse("The command is too long.", 413)
        try:
            asked = msgspec.json.decode(await request.body(), type=PageCommand)
        except msgspec.DecodeError as error:
            return PlainTextResponse(str(error), 400)
        reply = json.dumps(await run_in_threadpool(answer, workspace, asked))
        return Response(reply, media_type="application/json", headers=_HEADERS)

    return Starlette(
        routes=[
            Route("/", show_page),
            Route("/video", video),
            Route("/command", command, methods=["POST"]),
        ],
        middleware=[Middleware(AccessMiddleware, access=Access())],
    )
