"""Arguments and options that several commands share."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from actparse.errors import UsageError

if TYPE_CHECKING:
    from actparse.grammar import Grammar

_NOT_SETTINGS = {"recordings", "grammar", "method", "groups", "online", "ignore", "keep"}

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `actparse fit`.")]
GrammarFile = Annotated[
    Path | None,
    typer.Option("--grammar", metavar="FILE", help="The task's grammar. Learned if left out."),
]
Method = Annotated[
    str, typer.Option("--method", metavar="NAME", help="default, sin, fosapt, cpd or tsc.")
]
MethodOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="A setting of the method. Repeatable."),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="LABEL", help="Like background, not a step. Repeatable."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Report = Annotated[
    Path | None, typer.Option("--report", metavar="FILE", help="Also write an HTML report.")
]
StateFolder = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Keep state and a log of cycles here, and go on from it."),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that were changed, or are not actparse's.")
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", metavar="N", help="Use N cores instead of all.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
]


def read_grammar(path: Path | None) -> Grammar | None:
    """The grammar of `--grammar`, if one was given."""
    from actparse.grammar import Grammar

    return None if path is None else Grammar.read(path)


def method_options(given: Sequence[str] | None) -> dict[str, Any]:
    """The keyword arguments of `--option`. A value is JSON if it can be, and otherwise text."""
    settings = {}
    for pair in given or ():
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise UsageError(f"--option takes NAME=VALUE, not {pair!r}.")
        if name in _NOT_SETTINGS:
            raise UsageError(f"{name} is not a setting of a method. See --help for its option.")
        try:
            value = json.loads(text)
        except ValueError:
            value = text
        settings[name.replace("-", "_")] = value
    return settings
