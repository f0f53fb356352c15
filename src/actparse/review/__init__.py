"""The page for labelling, correcting and learning. Needs the `serve` extra."""

from actparse.extras import require

for _module in ("starlette", "uvicorn"):
    require(_module, extra="serve")
