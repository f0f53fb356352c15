"""Which files actparse wrote, as what, and from what.

Model files and snapshots hold their own hashes. For every other output they are in a hidden
folder beside it, one small file each, so that parallel commands need no lock and a look-up
costs the same in a folder of any size.
"""

from __future__ import annotations

import hashlib
import json
import os
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from actparse.errors import OutputError
from actparse.io import limits
from actparse.io.atomic import atomic_write
from actparse.io.options import notice

HASH_FOLDER = ".actparse-hashes"
ARCHIVE_MANIFEST = "actparse.json"
ARCHIVE_KINDS = ("model", "snapshot")
# A version is noted before its file is replaced. Earlier ones stay, in case that never happens.
_VERSIONS_KEPT = 4


class Version(NamedTuple):
    """One content that actparse gave a file."""

    sha256: str
    kind: str
    # A hash of all that the content was made from, if the writer gave one.
    made_from: str | None = None


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions(path: Path) -> list[Version]:
    """What actparse last wrote to `path`, newest first. A damaged record counts as none."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        return [Version(**one) for one in json.loads(_record(path).read_bytes())["versions"]]
    return []


def current_version(path: Path) -> Version | None:
    """The version that the file holds now, or None if it was changed or is someone else's."""
    if not versions(path):
        return None
    # The record is read after the file, since a writer changes them in the other order.
    digest = file_hash(path)
    return next((version for version in versions(path) if version.sha256 == digest), None)


def unchanged_kind(path: Path) -> str | None:
    """What kind of output a file is, if it is still exactly as actparse wrote it."""
    version = current_version(path)
    return version.kind if version else _archive_kind(path)


def note_version(path: Path, version: Version) -> None:
    """Note that `path` is about to hold `version`."""
    earlier = versions(path)
    if version.kind in ARCHIVE_KINDS or earlier[:1] == [version]:
        return
    kept = [version, *(one for one in earlier if one.sha256 != version.sha256)][:_VERSIONS_KEPT]
    try:
        with atomic_write(_record(path)) as file:
            record = {"file": path.name, "versions": [one._asdict() for one in kept]}
            file.write(json.dumps(record).encode())
    except OutputError as error:
        notice("%s Replacing %s will need --force.", error, path)


def _record(path: Path) -> Path:
    """Its name is a hash, so that no search for `*.csv` or a recording's name finds it."""
    real = Path(os.path.realpath(path))
    name = hashlib.sha256(os.fsencode(real.name)).hexdigest()[:32]
    return real.parent / HASH_FOLDER / f"{name}.hashes"


def _archive_kind(path: Path) -> str | None:
    """The kind of a model file or snapshot that matches its manifest and has nothing added."""
    # Damage to a ZIP file surfaces as errors of many types.
    with suppress(Exception), path.open("rb") as file, zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        if sum(entry.file_size for entry in entries) > limits.MODEL_BYTES:
            return None
        # Any other program that packs the members dates them.
        if any(entry.date_time != zipfile.ZipInfo().date_time for entry in entries):
            return None
        manifest, hashes = json.loads(archive.read(ARCHIVE_MANIFEST)), {}
        for entry in entries:
            if entry.filename != ARCHIVE_MANIFEST:
                hashes[entry.filename] = hashlib.sha256(archive.read(entry)).hexdigest()
        # With no comment and nothing appended, the 22 bytes of the closing record come last.
        file.seek(-22, os.SEEK_END)
        if hashes == manifest["sha256"] and file.read(4) == b"PK\x05\x06":
            return str(manifest["format"]).removeprefix("actparse ")
    return None
