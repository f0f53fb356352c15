"""Assembling the pages, each as one document that requests no other."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import zlib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from actparse.plots.palette import colors, ink_on

_ALWAYS = ("common", "theme", "canvas")
_COMPONENTS = {
    "address": ("address",),
    "tables": ("tables",),
    "timeline": ("tooltip", "spans", "traces", "lanes", "timeline"),
}


def render(
    package: str,
    *,
    title: str,
    scripts: Sequence[str],
    data: Any,
    connects: bool,
    components: Sequence[str] = (),
) -> str:
    """The page made of `body.html`, `style.css` and the named `scripts` in the assets of `package`.

    Scripts find `data` in the constant `DATA`; it needs `timed` and `swatches`. They may use the
    `components` named: `address`, `tables` and `timeline`. Only a page that `connects` may reach
    its server.
    """
    shared, own = files(__name__), files(package) / "assets"
    used = [*_ALWAYS, *(name for component in components for name in _COMPONENTS[component])]
    sources = [*(shared / f"{name}.js" for name in used), *(own / f"{name}.js" for name in scripts)]
    script = "\n".join(source.read_text("utf-8") for source in sources)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'"
    return Template((shared / "page.html").read_text("utf-8")).substitute(
        policy=policy
        + "; img-src data:"
        + ("; connect-src 'self'; media-src 'self'" if connects else ""),
        generator=package,
        title=html.escape(title),
        style=(shared / "theme.css").read_text("utf-8") + (own / "style.css").read_text("utf-8"),
        body=(own / "body.html").read_text("utf-8"),
        # A label such as "</script>" must not end the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        script=script,
    )


def packed(content: bytes) -> str:
    """Bytes as text for a page's data, which `unpacked` in its script reads."""
    return base64.b64encode(zlib.compress(content, 1)).decode()


def swatches(actions: Iterable[str]) -> list[tuple[str, str, str]]:
    """Each action with its colour and the colour of text on it: what `DATA.swatches` holds."""
    return [(name, color, ink_on(color)) for name, color in colors(actions).items()]
