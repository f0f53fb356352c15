"""Lets results show themselves in a notebook without depending on the code that draws them.

A class's `_repr_html_` asks for a kind of view. The top-level package says which function draws
each kind, by name, so that nothing is imported until a notebook asks.
"""

from __future__ import annotations

from importlib import import_module

_renderers: dict[str, tuple[str, str]] = {}


def register(module: str, **functions: str) -> None:
    """For each kind of view, name the function of `module` that renders a value as HTML."""
    _renderers.update({kind: (module, function) for kind, function in functions.items()})


def html(kind: str, value: object) -> str:
    """`value`, as the renderer of `kind` shows it."""
    module, function = _renderers[kind]
    return str(getattr(import_module(module), function)(value))
