"""Live tracking over WebSocket, with a page to watch it. Needs the `serve` extra."""

from actparse.extras import require

for _module in ("starlette", "uvicorn", "websockets"):
    require(_module, extra="serve")

from actparse.server.app import create_app  # noqa: E402
from actparse.server.running import Server  # noqa: E402
from actparse.web.access import Access  # noqa: E402

__all__ = ["Access", "Server", "create_app"]
