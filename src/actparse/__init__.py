"""Parse recordings of structured tasks into their steps, offline and live."""

from __future__ import annotations

import lazy_loader

from actparse import display

__version__ = "0.1.0"

# Names load on first use, from the list in __init__.pyi, so that start-up stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

display.register(
    "actparse.plots.notebook",
    parse="parse_html",
    forecast="forecast_html",
    grammar="grammar_html",
    model="model_html",
)
