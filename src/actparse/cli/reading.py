"""The options that every command which reads recordings or labels shares."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

# Each option's type, placeholder and help. They are the keyword options of `actparse.io`.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "rate": (float, "HZ", "Frames per second of files that have no time stamps."),
    "time_column": (str, "NAME", "The column of time stamps, if it is not found."),
    "time_unit": (str, "UNIT", "The unit of bare time stamps: s, ms, us, ns or frames."),
    "channels": (list[str], "PATTERN", "Use only these channels, such as 'hand*'. Repeatable."),
    "join": (list[Path], "PATH", "Another sensor's file, or its folder of files. Repeatable."),
    "block": (str, "NAME", "A workbook's sheet, or the part of a Vicon or C3D file."),
    "transpose": (bool, None, "Arrays are (channels, frames)."),
    "labels": (Path, "PATH", "The file or folder of labels, if not beside the signals."),
    "label_rate": (float, "HZ", "Frames per second that labels count, if not the signal's."),
    "label_offset": (float, "SECONDS", "Add this to the times of the labels."),
    "tier": (str, "NAME", "The tier of labels to read."),
    "subject": (str, "NAME", "The person or animal whose rows and labels to read."),
    "observation": (str, "NAME", "The recording to read, in a file that holds several."),
    "overlap": (str, "RULE", "Which overlapping label wins: later, earlier or shorter."),
    "crop": (bool, None, "Cut labels that reach outside the signal."),
    "split": (str, "NAME", "Only this split of an MS-TCN data set, such as train.split1."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets those that were given as the dict `reading`.

    An option that the command declares itself is left to it.
    """
    signature = inspect.signature(command, eval_str=True)
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "reading"]
    added = [_parameter(name) for name in _OPTIONS if name not in signature.parameters]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {parameter.name: arguments.pop(parameter.name, None) for parameter in added}
        reading = {k: v for k, v in given.items() if v is not None and v is not False}
        command(**arguments, reading=reading)

    parameters = [*own, *added]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def input_files(data: Iterable[Path], reading: Mapping[str, Any]) -> list[Path]:
    """The signals and label files that reading `data` with these options can open."""
    from actparse import io

    return io.input_files([*data, *filter(None, [reading.get("labels")]), *reading.get("join", ())])


def _parameter(name: str) -> inspect.Parameter:
    kind, placeholder, text = _OPTIONS[name]
    option = typer.Option("--" + name.replace("_", "-"), metavar=placeholder, help=text)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind if kind is bool else kind | None, option],
    )
