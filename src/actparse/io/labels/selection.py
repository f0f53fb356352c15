"""Choosing among the recordings, subjects and tiers of a label file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from actparse.errors import DataError
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import mentioned_recording, recording_key
from actparse.io.names import listed, name_key, tidy
from actparse.io.options import ReadOptions, notice


class RecordingIndex:
    """The labellings of one file, by every name that it gives their recordings."""

    def __init__(self, found: Sequence[Labelling]) -> None:
        self.found = found
        self.observations = _values(found, "observation")
        # From the strictest match to the loosest: exact, in any spelling, by an alias.
        self._levels: list[dict[str, list[Labelling]]] = [defaultdict(list) for _ in range(3)]
        for one in found:
            if name := one.keys.get("observation"):
                self._levels[0][mentioned_recording(name)].append(one)
                self._levels[1][recording_key(name)].append(one)
            for key in set(map(recording_key, one.aliases)):
                self._levels[2][key].append(one)

    def named(self, recording: str) -> list[Labelling]:
        """The labellings that the file says are of this recording."""
        exact, alike, aliased = self._levels
        key = recording_key(recording)
        return exact.get(recording) or alike.get(key) or aliased.get(key) or []

    def choose(self, path: Path, options: ReadOptions, recording: str) -> Labelling:
        """The labelling for a recording. A file with just one recording need not name it."""
        if options.observation:
            return choose(self.found, path, options)
        if recording and len(self.observations) > 1 and not self.named(recording):
            raise DataError(
                f"{path} has no labels for {recording!r}. {_where(self.found, 'observation')} "
                f"names {listed(self.observations)}. Rename one, or choose with --observation."
            )
        found = self.named(recording)
        if options.subject:  # It goes before a subject that the recording is named after.
            kept = {one.keys.get("observation") for one in found}
            found = [one for one in self.found if one.keys.get("observation") in kept]
        return choose(found or self.found, path, options)


def choose(found: Sequence[Labelling], path: Path, options: ReadOptions) -> Labelling:
    """The one labelling that `options` leave."""
    if not found:
        raise DataError(f"{path} holds no labels with times.")
    for key in ("observation", "subject", "tier"):
        if (wanted := getattr(options, key)) and (present := _values(found, key)):
            found = _matching(found, key, wanted)
            if not found:
                raise DataError(f"{path} has no {key} {wanted!r}. --{key} takes {listed(present)}.")
        found = [one for one in found if one.intervals or one.problems] or found
        present = list(dict.fromkeys(one.keys.get(key, "") for one in found))
        if len(present) > 1:
            column = found[0].key_columns.get(key)
            where = f" in its column {column!r}" if column else ""
            raise DataError(
                f"{path} has {len(present)} {key}s{where}: {listed(present)}. "
                f"Choose one with --{key}."
            )
    if len(found) > 1:
        raise DataError(f"{path} labels the same recording {len(found)} times. Keep one.")
    for remark in found[0].remarks:
        notice("%s", remark)
    return found[0]


def _matching(found: Sequence[Labelling], key: str, wanted: str) -> list[Labelling]:
    """The labellings whose `key` is `wanted`, if need be in another spelling."""
    loose = recording_key if key == "observation" else name_key
    return [one for one in found if one.keys.get(key) == tidy(wanted)] or [
        one for one in found if key in one.keys and loose(one.keys[key]) == loose(wanted)
    ]


def _values(found: Iterable[Labelling], key: str) -> list[str]:
    return list(dict.fromkeys(one.keys[key] for one in found if key in one.keys))


def _where(found: Sequence[Labelling], key: str) -> str:
    column = found[0].key_columns.get(key)
    return f"Its column {column!r}" if column else "It"
