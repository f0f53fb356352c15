"""Nested JSON values and arrays in one checksummed ZIP file. Reading one never runs code."""

from __future__ import annotations

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from actparse.errors import (
    ActparseError,
    MissingExtraError,
    ModelFileError,
    OutputError,
    UsageError,
)
from actparse.io import limits
from actparse.io.outputs import open_output
from actparse.io.provenance import ARCHIVE_MANIFEST

_CONTENT = "content.json"
_ARRAY_KINDS = "biuf"


def write_archive(
    path: str | PathLike[str],
    stored: Mapping[str, Any],
    version: int,
    kind: str = "model",
    *,
    force: bool = False,
    compress: bool = True,
) -> None:
    """Write `stored` atomically. Equal content gives equal bytes."""
    members: dict[str, bytes] = {}
    content = _json_bytes(_encode(stored, members))
    members = {_CONTENT: content, **members}
    manifest = {
        "format": f"actparse {kind}",
        "version": version,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in members.items()},
    }
    members = {ARCHIVE_MANIFEST: _json_bytes(manifest), **members}
    if excess := _excess({name: len(data) for name, data in members.items()}):
        raise OutputError(f"Cannot write {path}: {excess}.")
    with open_output(path, kind, force=force) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)  # Dated 1980, so that the bytes are reproducible.
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
            archive.writestr(entry, data, method, compresslevel=1)


def read_archive(
    path: str | PathLike[str], newest: int, kind: str = "model"
) -> tuple[dict[str, Any], int]:
    """What `write_archive` wrote, and its format version, which may be at most `newest`.

    Tuples come back as lists.
    """
    if not Path(path).is_file():
        raise ModelFileError(f"There is no {kind} file at {path}.")
    with restoring(path, kind):
        if Path(path).stat().st_size > limits.MODEL_BYTES:
            raise ModelFileError(f"{path} is past the limit of {limits.MODEL_BYTES:,} bytes.")
        with zipfile.ZipFile(path) as archive:
            manifest = _checked_manifest(archive, path, kind, newest)
            members = _checked_members(archive, manifest["sha256"])
        content = json.loads(members.pop(_CONTENT))
        arrays = {name: _array(members.pop(name)) for name in list(members)}
        return dict(_decode(content, arrays)), manifest["version"]


@contextmanager
def restoring(path: str | PathLike[str], kind: str = "model") -> Iterator[None]:
    """Report whatever goes wrong while rebuilding objects from `path` as damage to that file."""
    try:
        yield
    except (MissingExtraError, UsageError):
        raise
    except Exception as error:
        if isinstance(error, ModelFileError) and str(path) in str(error):
            raise
        cause = str(error) if isinstance(error, ActparseError) else repr(error)
        raise ModelFileError(
            f"{path} is cut short, damaged or not an actparse {kind} file ({cause[:300]}). "
            "Copy it again, or make it anew."
        ) from error


def _checked_manifest(archive: zipfile.ZipFile, path: object, kind: str, newest: int) -> Any:
    if excess := _excess({entry.filename: entry.file_size for entry in archive.infolist()}):
        raise ModelFileError(f"{path} is too large: {excess}.")
    manifest = json.loads(_member(archive, ARCHIVE_MANIFEST))
    if manifest["format"] != f"actparse {kind}":
        raise ModelFileError(f"{path} is a file of kind {manifest['format']!r}, not a {kind}.")
    if manifest["version"] > newest:
        raise ModelFileError(
            f"{path} has format version {manifest['version']}, from a newer actparse; "
            f"this one reads up to version {newest}. Upgrade actparse."
        )
    if not isinstance(manifest["version"], int) or manifest["version"] < 1:
        raise ValueError("unknown format version")
    return manifest


def _checked_members(archive: zipfile.ZipFile, checksums: Mapping[str, str]) -> dict[str, bytes]:
    members = {name: _member(archive, name) for name in checksums}
    for name, data in members.items():
        if hashlib.sha256(data).hexdigest() != checksums[name]:
            raise ValueError(f"wrong checksum for {name}")
    return members


def _excess(sizes: Mapping[str, int]) -> str | None:
    text = sizes.get(_CONTENT, 0) + sizes.get(ARCHIVE_MANIFEST, 0)
    for what, size, limit in (
        ("it unpacks", sum(sizes.values()), limits.MODEL_BYTES),
        ("its JSON unpacks", text, limits.MODEL_JSON_BYTES),
    ):
        if size > limit:
            return f"{what} to {size:,} bytes, past the limit of {limit:,}"
    return None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    # Other methods inflate without regard to the size asked for.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"unknown compression of {name}")
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _array(data: bytes) -> np.ndarray:
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in _ARRAY_KINDS or fortran_order:
        raise ValueError(f"unsupported array of {dtype}")
    array = np.frombuffer(data, dtype, offset=file.tell()).reshape(shape)
    return array.astype(dtype.newbyteorder("="))


def _json_bytes(value: Any) -> bytes:
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()


def _encode(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
        name, file = f"arrays/{len(members)}.npy", io.BytesIO()
        portable = np.asarray(value, value.dtype.newbyteorder("<"), order="C")
        np.lib.format.write_array(file, portable, version=(1, 0), allow_pickle=False)
        members[name] = file.getvalue()
        return {"$array": name}
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, Mapping):
        # Keys can be users' labels, so one that looks like a tag gets a second dollar sign.
        return {
            "$" + key if key.startswith("$") else key: _encode(item, members)
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [_encode(item, members) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": repr(value)}
    return value


def _decode(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    if "$float" in value:
        return float(value["$float"])
    return {key.removeprefix("$"): _decode(item, arrays) for key, item in value.items()}
