"""How parses, forecasts, models and grammars show themselves in a notebook."""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from actparse.grammar import Grammar
from actparse.inference.forecast import Forecast
from actparse.inference.parse import Parse
from actparse.model.base import Model
from actparse.model.segmentation import Segmentation
from actparse.plots import canvas, diagram, distributions
from actparse.plots.ribbons import segments, steps_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 100
_MOST_CHARACTERS = 20_000
_MOST_ACTIONS = 120


def parse_html(parse: Segmentation | Parse) -> str:
    """The ribbon, with the steps and any deviations folded under it."""
    clock, steps = canvas.clock_of(parse), steps_of(parse)
    unit = canvas.unit(clock)

    def times(span: Any) -> list[str]:
        return [f"{clock.seconds(at):.{2 if clock.rate else 0}f}" for at in (span.start, span.end)]

    headers = [f"start ({unit})", f"end ({unit})"]
    parts = [
        _picture(segments, parse, "The steps along time"),
        _table("steps", ["step", *headers], [[step.label, *times(step)] for step in steps]),
    ]
    if isinstance(parse, Segmentation) and (deviations := parse.deviations):
        rows = [[d.kind, d.label, *times(d), f"{d.probability:.0%}"] for d in deviations]
        parts.append(_table("deviations", ["kind", "step", *headers, "probability"], rows))
    return "".join(parts)


def forecast_html(forecast: Forecast) -> str:
    """When the coming steps will start and end."""
    return _picture(distributions.timing, forecast, "When the coming steps start and end")


def grammar_html(grammar: Grammar) -> str:
    """The diagram, with the text folded under it."""
    if len(grammar.actions) > _MOST_ACTIONS:
        return _text(str(grammar))
    return _picture(diagram.grammar, grammar, "The grammar") + _folded("text", _text(str(grammar)))


def model_html(model: Model) -> str:
    """The grammar and the durations where the method has them, and the summary."""
    pictures = []
    if len(model.actions) <= _MOST_ACTIONS:
        if model.grammar is not None:
            pictures.append(_picture(diagram.grammar, model, "The grammar"))
        if model.durations:
            pictures.append(_picture(distributions.durations, model, "How long each action lasts"))
    summary = _text(model.summary())
    return "".join(pictures) + (_folded("summary", summary) if pictures else summary)


def _picture(plot: Callable[[Any], Axes], source: Any, description: str) -> str:
    with canvas.detached():
        figure: Any = plot(source).figure
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=150, facecolor="white")
    return (
        f'<div><img alt="{description}" width="{figure.get_figwidth() * 96:.0f}" '
        f'style="max-width:100%" src="data:image/png;base64,'
        f'{base64.b64encode(png.getvalue()).decode()}"></div>'
    )


def _table(name: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows[:_MOST_ROWS])
    title = f"{name}: {len(rows):,}" + f" (the first {_MOST_ROWS})" * (len(rows) > _MOST_ROWS)
    return _folded(title, f"<table>{line('th', headers)}{body}</table>")


def _text(text: str) -> str:
    cut = text[:_MOST_CHARACTERS] + "…" * (len(text) > _MOST_CHARACTERS)
    return f"<pre>{html.escape(cut)}</pre>"


def _folded(title: str, content: str) -> str:
    # The classes keep MathJax 2 and 3 from reading `$` in a label as mathematics.
    classes = "tex2jax_ignore mathjax_ignore"
    return f'<details class="{classes}"><summary>{title}</summary>{content}</details>'
