"""`actparse score`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from actparse.cli import options
from actparse.cli.metric_tables import show_evaluation
from actparse.cli.reading import with_reading_options


@with_reading_options
def score(
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help="A label file, or a folder.")],
    predicted: Annotated[
        Path, typer.Argument(metavar="PREDICTED", help="The same. Folders are paired by name.")
    ],
    *,
    online: Annotated[
        bool, typer.Option("--online", help="The labels were given live: add earliness.")
    ] = False,
    ignore: options.Ignore = None,
    as_json: options.Json = False,
    reading: dict[str, Any],
) -> None:
    """Measure any tool's labels against the true ones."""
    from actparse import evaluation, io

    pairs = io.read_label_pairs(truth, predicted, **reading)
    result = evaluation.score(
        {name: pair[0] for name, pair in pairs.items()},
        {name: pair[1] for name, pair in pairs.items()},
        online=online,
        ignore=ignore or (),
    )
    show_evaluation(result, "predicted", as_json=as_json)
