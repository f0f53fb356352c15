"""BORIS: its project files, and what is special about the tables that it exports."""

from __future__ import annotations

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from actparse.errors import DataError
from actparse.io import cells
from actparse.io.labels.formats.building import Builder, LabelEvent
from actparse.io.labels.formats.owners import Owner
from actparse.io.labels.labelling import Labelling
from actparse.io.names import name_key, tidy
from actparse.io.text import Row, as_data_errors

OBSERVATION, OFFSET = "observation_id", "time_offset_s"
MEDIA = ("media_file_name", "media_file_path", "media_file")

_NO_SUBJECT = "No focal subject"
_MODIFIER = re.compile(r"modifiers?(_?#?_?\d+)?")


def read_project(path: Path) -> list[Labelling]:
    """One labelling for each subject of each observation that has events."""
    with as_data_errors(path, "a BORIS project"):
        project = json.loads(path.read_text(encoding="utf-8-sig"))
        if not (isinstance(project, dict) and "observations" in project):
            raise DataError(f"{path} is not a BORIS project: it has no observations.")
        lasts = {
            behavior["code"]: "state" in behavior["type"].casefold()
            for behavior in project["behaviors_conf"].values()
        }
        return [
            labelling
            for name, observation in project["observations"].items()
            for labelling in _read_observation(path, tidy(name), observation, lasts)
        ]


def with_modifiers(behavior: str, modifiers: Iterable[str]) -> str:
    """A behaviour's label, spelled as BORIS heads the columns of its binary tables.

    >>> with_modifiers("pick", ["bolt|None", "left"]), with_modifiers("pick", ["None"])
    ('pick (bolt|left)', 'pick')
    """
    parts = [tidy(part) for cell in modifiers for part in cell.split("|")]
    given = "|".join(part for part in parts if part not in ("", "None", "NA"))
    return f"{behavior} ({given})" if given and behavior else behavior


def modifier_columns(names: Sequence[str]) -> list[int]:
    """The columns of an export that hold modifiers."""
    return [index for index, name in enumerate(names) if _MODIFIER.fullmatch(name_key(name))]


def title_values(rows: Iterable[Row]) -> dict[str, str]:
    """What older exports say above their header, such as the observation and the offset."""
    pairs = [row.cells for row in rows if len(row.cells) > 1]
    return {name_key(row[0]): cells.label(row[1]) for row in reversed(pairs)}


def _read_observation(
    path: Path, name: str, observation: Mapping[str, Any], lasts: Mapping[str, bool]
) -> Iterator[Labelling]:
    players = observation.get("file") or {}
    media = players.get("1") or []
    offset = float(observation.get("time offset") or 0)
    by_subject = defaultdict(list)
    for number, event in enumerate(observation["events"], start=1):
        by_subject[tidy(event[1]) or _NO_SUBJECT].append((number, event))
    for subject, events in by_subject.items():
        keys = {"observation": name, "subject": subject}
        # Times run on from one video to the next, so only a single one can name the recording.
        builder = Builder(str(path), "BORIS", Owner(keys=keys, aliases=media * (len(media) == 1)))
        running: set[str] = set()
        marked = []
        for number, (time, _, code, modifiers, *_) in events:
            label, place = with_modifiers(tidy(code), [modifiers]), f"{name!r}, event {number}"
            if code not in lasts:
                builder.complain(place, f"{code!r} is not in the ethogram. Add it in BORIS.")
                continue
            # A project does not mark starts and stops: they take turns.
            status = "point" if not lasts[code] else "stop" if label in running else "start"
            running ^= {label}
            seconds = round(time - offset, 6) if isinstance(time, (int, float)) else math.nan
            marked.append(LabelEvent(label, status, seconds, place))
        builder.add_events(marked)
        yield builder.finish("seconds")
