"""Loaders for the real data, which is not part of this project. Its README credits the authors."""

from __future__ import annotations

import logging
import os
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from actparse import io
from actparse.data.recording import Recording
from actparse.data.segments import Segment, to_segments
from benchmarks.shared import SHARED

DATA = SHARED / "data"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "actparse-benchmarks"

NATIVE = ("toy_assembly", "utkinect", "utkinect_fosapt", "arm_gestures")
COOKING = tuple(f"cooking/recipe{number}" for number in (1, 10, 13, 17))
PREDICTED = ("50salads", "gtea")
SCORED = tuple(f"tcn_scores/{data}/{model}" for data in PREDICTED for model in ("svm", "ed_tcn"))
NAMES = (*NATIVE, *PREDICTED, *SCORED)
RATES = {"50salads": 30.0, "gtea": 15.0, "breakfast": 15.0}


@dataclass(frozen=True)
class Dataset:
    """Labelled recordings, each one's cross-validation group, and the task's grammar if known."""

    recordings: list[Recording]
    groups: dict[str, str]
    grammar: str | None = None
    tested: str | None = None

    def folds(self) -> Iterator[tuple[list[Recording], list[Recording]]]:
        """The training and test recordings with each group held out, or only `tested`."""
        groups = dict.fromkeys(self.groups[one.name] for one in self.recordings)
        for group in [self.tested] if self.tested else groups:
            yield (
                [one for one in self.recordings if self.groups[one.name] != group],
                [one for one in self.recordings if self.groups[one.name] == group],
            )


def load(name: str) -> Dataset:
    """One of `NAMES`. The signal of `50salads` and `gtea` is MS-TCN's labels, one-hot.

    Also `salads_accel`, those of `COOKING`, and `s2`: the toy assembly, tested on its `s2_*`.
    """
    if name == "s2":
        toy = load("toy_assembly")
        return Dataset(
            toy.recordings, {one.name: one.name[:2] for one in toy.recordings}, tested="s2"
        )
    if name in PREDICTED:
        return _predicted(name)
    if name in SCORED:
        return _scored(name)
    grammar = DATA / f"{name}.grammar"
    return Dataset(
        io.read_recordings(DATA / name),
        io.read_groups(DATA / f"{name}.groups.csv"),
        grammar.read_text(encoding="utf-8") if grammar.exists() else None,
    )


def labels(name: str) -> tuple[dict[str, list[Segment]], dict[str, str]]:
    """The true segments and the groups of `50salads`, `gtea`, `breakfast` or a native set."""
    if name in NATIVE:
        data = load(name)
        return {one.name: list(one.labels or ()) for one in data.recordings}, data.groups
    folder = unpacked(name)
    found = io.read_labellings(folder)
    return {key: one.segments() for key, one in found.items()}, io.read_groups(folder)


def unpacked(name: str) -> Path:
    """The folder of a set in the MS-TCN layout, unpacked on first use."""
    folder = CACHE / name
    if not folder.is_dir():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as draft:
            with tarfile.open(DATA / f"{name}.tar.xz") as archive:
                archive.extractall(draft, filter="data")
            if not folder.is_dir():
                (Path(draft) / name).rename(folder)
    return folder


def _predicted(name: str) -> Dataset:
    folder = unpacked(name)
    # Some predictions are a frame longer than the truth, which the reader would mention each time.
    logging.disable(logging.WARNING)
    try:
        recordings = io.read_recordings(folder / "pred_mstcn", rate=RATES[name])
    finally:
        logging.disable(logging.NOTSET)
    classes = io.conform.common_channels(recordings)
    recordings = [io.conform.conform(one, classes, None) for one in recordings]
    return Dataset(recordings, io.read_groups(folder))


def _scored(name: str) -> Dataset:
    """Classes are numbered; channel `k` scores the label `k`. The files state no rate."""
    from scipy.io import loadmat

    recordings, groups = [], {}
    for split, file in enumerate(sorted((DATA / name).glob("*.mat")), start=1):
        stored = loadmat(file)
        for video, (scores, truth) in enumerate(zip(stored["S"][0], stored["Y"][0], strict=True)):
            segments = to_segments(map(str, truth.ravel().astype(int)))
            recordings.append(Recording(scores, labels=segments, name=f"split{split}_{video}"))
            groups[recordings[-1].name] = f"split{split}"
    return Dataset(recordings, groups)
