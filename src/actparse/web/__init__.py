"""Assembling the report and the live page, each as one document that requests no other."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from collections.abc import Iterable, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from actparse.plots.palette import colors, ink_on


def render(package: str, *, title: str, scripts: Sequence[str], data: Any, connects: bool) -> str:
    """The page made of `body.html`, `style.css` and the named `scripts` in the assets of `package`.

    Scripts find `data` in the constant `DATA`. Only a page that `connects` may reach its server.
    """
    shared, own = files(__name__), files(package) / "assets"
    sources = [shared / "common.js", *(own / f"{name}.js" for name in scripts)]
    script = "\n".join(source.read_text("utf-8") for source in sources)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'"
    return Template((shared / "page.html").read_text("utf-8")).substitute(
        policy=policy + "; img-src data:" + ("; connect-src 'self'" if connects else ""),
        generator=package,
        title=html.escape(title),
        style=(shared / "theme.css").read_text("utf-8") + (own / "style.css").read_text("utf-8"),
        body=(own / "body.html").read_text("utf-8"),
        # A label such as "</script>" must not end the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        script=script,
    )


def swatches(actions: Iterable[str]) -> list[tuple[str, str, str]]:
    """Each action with its colour and the colour of text on it: what `DATA.swatches` holds."""
    return [(name, color, ink_on(color)) for name, color in colors(actions).items()]
