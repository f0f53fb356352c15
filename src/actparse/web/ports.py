"""Opening the port of a page's server."""

from __future__ import annotations

import socket

from actparse.errors import UsageError


def listen(host: str, port: int) -> socket.socket:
    """A socket that listens. Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port."
        ) from error
    # Connections inherit this. Without it, small replies wait for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
