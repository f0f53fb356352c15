"""Listening on a port."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import uvicorn

from actparse.data.recording import Recording
from actparse.errors import UsageError
from actparse.server.app import create_app
from actparse.server.protocol import MAX_MESSAGE
from actparse.server.registry import MAX_STREAMS
from actparse.web.access import Access, is_loopback
from actparse.web.ports import listen

if TYPE_CHECKING:
    from actparse.model.base import Model


class Server:
    """The live server on a port of its own. The port is opened at once, and served by `run`.

    Parameters
    ----------
    model : Model
        Tracks every stream.
    host : str
        The address to listen on. Any but a loopback address needs a token in `access`.
    port : int
        0 takes any free port, which `url` then tells.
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

    Raises
    ------
    UsageError
        If the port cannot be opened, other machines could connect without a token, or another
        process uses `state`.
    """

    def __init__(
        self,
        model: Model,
        *,
        host: str = "127.0.0.1",
        port: int = 8765,
        access: Access | None = None,
        replay: Recording | None = None,
        max_streams: int = MAX_STREAMS,
        reading: Mapping[str, Any] | None = None,
        state: str | PathLike[str] | None = None,
    ) -> None:
        self._access = access or Access()
        if self._access.token is None and not is_loopback(host):
            raise UsageError(
                f"Other machines could reach {host!r}, so serving there needs a token. "
                "Set ACTPARSE_TOKEN to a long secret, or leave out --host."
            )
        config = uvicorn.Config(
            create_app(
                model,
                access=self._access,
                replay=replay,
                max_streams=max_streams,
                reading=reading,
                state=state,
            ),
            # Uvicorn's own lines at lower levels hold addresses, and so tokens.
            log_level="error",
            # Somewhat too large gets a reply. Past this, a message is not even read.
            ws_max_size=4 * MAX_MESSAGE,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        self._uvicorn = uvicorn.Server(config)
        self._socket = listen(host, port)

    @property
    def url(self) -> str:
        """The live page's address on this machine, with the token if there is one."""
        address, port = self._socket.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        query = f"?{urlencode({'token': self._access.token})}" if self._access.token else ""
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/{query}"

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        with self._socket:
            self._uvicorn.run(sockets=[self._socket])

    def stop(self) -> None:
        """End `run`, from any thread."""
        self._uvicorn.should_exit = True
