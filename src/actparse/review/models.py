"""The model of a review: the latest that was learned, and the file that it is saved to."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from actparse.errors import OutputError, UsageError
from actparse.io.atomic import atomic_write
from actparse.io.outputs import check_output
from actparse.methods.fitting import load
from actparse.model.default import DefaultModel
from actparse.review.folder import DataFolder, keep, read_kept
from actparse.review.label_files import hash_of, stamp

DEFAULT_MODEL = "model.actparse"


@dataclass(frozen=True)
class LearningRound:
    """How many recordings one fit had, whole and in part, and its held-out frame accuracy."""

    whole: int
    partial: int
    accuracy: float | None


@dataclass(frozen=True)
class _ModelLog:
    """`file_hash` is that of the user's model file when it was last read or written."""

    file_hash: str | None
    rounds: tuple[LearningRound, ...] = ()
    is_saved: bool = True


class ModelStore:
    """What is learned stays in the hidden folder, across restarts, until `save` is called."""

    def __init__(self, folder: DataFolder, file: Path | None) -> None:
        self.file = file or folder.inside(folder.path / DEFAULT_MODEL)
        self._folder, self._latest = folder, folder.work("latest.actparse")
        check_output(self.file, "model", force=True)
        self._log_file, found = folder.work("learning.json"), hash_of(self.file)
        log = read_kept(self._log_file, _ModelLog)
        # Another model file than last time is what the user now wants to begin from.
        if log is None or (found and found != log.file_hash) or not self._latest.exists():
            self._log, self.model = _ModelLog(found), _reviewable(self.file) if found else None
        else:
            self._log = replace(log, file_hash=found, is_saved=log.is_saved and bool(found))
            self.model = _reviewable(self._latest)

    @property
    def rounds(self) -> tuple[LearningRound, ...]:
        """Each fit so far."""
        return self._log.rounds

    @property
    def is_saved(self) -> bool:
        """Whether `file` holds the latest model."""
        return self._log.is_saved

    def learned(self, model: DefaultModel, whole: int, partial: int) -> None:
        """Go on with a model that was fitted to so many recordings."""
        model.save(self._latest, force=True)
        rounds = (*self.rounds, LearningRound(whole, partial, model.held_out.offline))
        self._note(replace(self._log, rounds=rounds, is_saved=False))
        self.model = model

    def save(self) -> None:
        """Write `file`. A model that was there may know other recordings, so a copy is kept."""
        if self.model is None:
            raise UsageError("There is no model yet. Label a recording, and learn.")
        found = hash_of(self.file)
        if found and found != self._log.file_hash:
            raise OutputError(
                f"{self.file} was changed by another program. Move it away, and save again."
            )
        if found and self.is_saved:
            return
        if found:
            copy = self._folder.work("earlier", f"{stamp()}.actparse")
            with self.file.open("rb") as source, atomic_write(copy) as target:
                shutil.copyfileobj(source, target)
        self.model.save(self.file)
        self._note(replace(self._log, file_hash=hash_of(self.file), is_saved=True))

    def _note(self, log: _ModelLog) -> None:
        keep(self._log_file, log)
        self._log = log


def _reviewable(file: Path) -> DefaultModel:
    model = load(file)
    if not isinstance(model, DefaultModel):
        raise UsageError(
            f"{file} uses the method {model.method}, which takes no corrections. "
            "Name a model of the default method, or a new file."
        )
    return model
