"""`actparse review`"""

from __future__ import annotations

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from actparse.cli import console, options
from actparse.cli.bars import progress_bars
from actparse.cli.reading import with_reading_options
from actparse.cli.serve import Port

if TYPE_CHECKING:
    from actparse.review.workspace import Workspace

NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the page's address.")]


@with_reading_options
def review(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A folder of recordings, labelled or not.")
    ],
    *,
    model_file: Annotated[
        Path | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="The model to begin from, if it exists, and to save to. [DATA/model.actparse]",
        ),
    ] = None,
    grammar: options.GrammarFile = None,
    port: Port = 8766,
    no_browser: NoBrowser = False,
    reading: dict[str, Any],
) -> None:
    """Label recordings, correct a model's proposals and learn from them, in a page."""
    from actparse.review.workspace import Workspace

    with progress_bars():
        workspace = Workspace(data, model_file, options.read_grammar(grammar), reading)
    for problem in workspace.problems.values():
        console.warn(problem)
    run(workspace, port, no_browser)


def run(workspace: Workspace, port: int, no_browser: bool, *, learn: bool = False) -> None:
    """Show the page, and serve it until Ctrl-C. With no model yet, it can `learn` one at once."""
    from actparse.review.serving import ReviewServer

    server = ReviewServer(workspace, port)
    if workspace.models.model:
        workspace.rank()
    elif learn:
        workspace.learn()
    console.say(f"The review page is at {server.url}  (Ctrl-C stops it; no work is lost)")
    if sys.stderr.isatty() and not no_browser:
        typer.launch(server.url)
    # An edit should wait neither for a sweep of all that start-up made, nor long for learning.
    gc.freeze()
    sys.setswitchinterval(0.0005)
    server.run()
