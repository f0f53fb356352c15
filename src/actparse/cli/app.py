"""The list of commands, and how any of them ends."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import actparse
from actparse.cli import console
from actparse.errors import ActparseError

# Modules of this package, in the order of --help. Each has a function with its own name or, if it
# has subcommands, a `typer.Typer` called `app`.
COMMANDS: list[str] = [
    "demo",
    "review",
    "fit",
    "parse",
    "track",
    "serve",
    "evaluate",
    "score",
    "check",
    "convert",
    "grammar",
    "features",
]

BAD_INPUT = 2
INTERRUPTED = 130
# The first collections find only libraries, and walking them takes 7% of a short run.
_SPARED_COLLECTIONS = 2


def main() -> NoReturn:
    """The `actparse` program."""
    # Loading Numba makes many objects and no garbage, so the collector can wait.
    gc.set_threshold(100_000)
    last_spared = gc.get_stats()[0]["collections"] + _SPARED_COLLECTIONS

    def spare_libraries(phase: str, _: object) -> None:
        if phase == "start" and gc.get_stats()[0]["collections"] < last_spared:
            gc.freeze()

    gc.callbacks.append(spare_libraries)
    status = run(sys.argv[1:])
    if status == INTERRUPTED:
        # Threads may still be inside kernels, and an orderly shutdown would wait for them.
        os._exit(status)
    # Spares the collector a last walk through all of Numba's objects, a tenth of a short run.
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        with console.library_messages():
            _build(arguments)(args=list(arguments), prog_name="actparse")
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ActparseError, OSError) as error:
        console.error(error)
        return BAD_INPUT
    except MemoryError:
        console.error("Out of memory. Try --jobs 1, or fewer or shorter recordings.")
        return BAD_INPUT
    return 0


def _build(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_actparse)
    chosen = [name for name in arguments[:1] if name in COMMANDS]
    for name in chosen or COMMANDS:
        module = importlib.import_module(f"actparse.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(getattr(module, name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        console.show(f"actparse {actparse.__version__}")
        raise typer.Exit


def _actparse(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Parse recordings of structured tasks into their steps, offline and live."""
