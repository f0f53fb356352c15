"""Who may talk to a page's server. Needs the `serve` extra."""

from __future__ import annotations

import html
import ipaddress
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from actparse.errors import ActparseError, UsageError

SHORTEST_TOKEN = 16


class RequestError(ActparseError):
    """A request cannot be served. `code` is the reason, for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Access:
    """Who may use a server. With no token, only this machine may.

    Parameters
    ----------
    token : str, optional
        A secret of at least 16 characters that every request must then bring.
    host_names : sequence of str
        The names, besides `localhost`, by which clients may address the server.

    Raises
    ------
    UsageError
        If the token is too short, or there are host names and no token.
    """

    token: str | None = field(default=None, repr=False)
    host_names: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.token is not None and len(self.token) < SHORTEST_TOKEN:
            raise UsageError(
                f"A token needs at least {SHORTEST_TOKEN} characters. Make one with: "
                'python -c "import secrets; print(secrets.token_urlsafe())"'
            )
        if self.host_names and self.token is None:
            raise UsageError("Serving under another host name needs a token. Set ACTPARSE_TOKEN.")

    def check(self, connection: HTTPConnection) -> None:
        """Refuse a request that may not be served.

        Parameters
        ----------
        connection : starlette.requests.HTTPConnection
            An HTTP request or a WebSocket handshake.

        Raises
        ------
        ActparseError
            If its host name, its origin or its token is not allowed.
        """
        host = connection.headers.get("host", "").lower()
        # A foreign site can point its own name at this machine, but not an address.
        if not self._is_ours(_host_name(host)):
            raise RequestError("host", "Unknown host name. The server allows it with --allow-host.")
        origin = connection.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise RequestError("origin", "Pages from other sites may not use this server.")
        if self.token is None:
            if not (connection.client and is_loopback(connection.client.host)):
                raise RequestError("token", "Without a token, this server serves only its machine.")
        elif not secrets.compare_digest(_offered_token(connection).encode(), self.token.encode()):
            raise RequestError("token", "Give the server's token, as ?token= or as a bearer token.")

    def _is_ours(self, name: str) -> bool:
        if is_loopback(name) or name in (known.lower() for known in self.host_names):
            return True
        return self.token is not None and _address(name) is not None


class AccessMiddleware:
    """ASGI middleware that applies an `Access` to requests and WebSockets alike."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] != "lifespan":
                self.access.check(HTTPConnection(scope))
        except RequestError as error:
            status = 401 if error.code == "token" else 403
            message = {"type": "error", "code": error.code, "message": str(error)}
            response: Response = JSONResponse(message, status)
            if "text/html" in HTTPConnection(scope).headers.get("accept", ""):
                response = HTMLResponse(_refusal_page(error), status)
            await response(scope, receive, send)
        else:
            await self.app(scope, receive, send)


def _refusal_page(error: RequestError) -> str:
    advice = "<p>Open the whole address that actparse printed when it started.</p>"
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>No access</title>'
        '<meta name="viewport" content="width=device-width"><meta name="color-scheme" '
        'content="light dark"><body style="font: max(18px, 1.5vw) system-ui; margin: 8vw">'
        f"<h1>No access</h1><p>{html.escape(str(error))}</p>{advice * (error.code == 'token')}"
    )


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _offered_token(connection: HTTPConnection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else connection.query_params.get("token", "")
