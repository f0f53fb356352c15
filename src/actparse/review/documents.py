"""One recording under review: its signal, its labels on disk, and the draft between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.errors import DataError, OutputError, UsageError
from actparse.io.datasets.recordings import Reader
from actparse.io.labels.naming import recording_name
from actparse.review.drafts import Draft
from actparse.review.facts import UserFacts
from actparse.review.folder import DataFolder, keep, read_kept
from actparse.review.label_files import LabelStore, hash_of

Progress = Literal["new", "edited", "accepted"]


class Document:
    """Every change is on disk before it counts, and `refresh` takes in those of others."""

    def __init__(self, folder: DataFolder, path: Path, reader: Reader) -> None:
        signal = reader.signal(folder.inside(path))
        self.path, self.name, self.recording = path, recording_name(path), signal.recording
        self.labels = LabelStore(folder, path, signal, reader.options)
        self._draft_file = folder.work("drafts", f"{path.name}.json")
        self.refresh(reader)

    @property
    def progress(self) -> Progress:
        """How far the work on it is."""
        return "edited" if self.draft.is_edited else "accepted" if self.saved.truth else "new"

    @property
    def is_outdated(self) -> bool:
        """Whether its label file was changed by someone else after the draft began."""
        return (self.draft.saved, self.draft.saved_hash) != (self._on_disk, self.saved.target_hash)

    def example(self, *, trimmed: bool) -> Recording | None:
        """What can be learned from it. Never a proposal, and nothing where two versions differ.

        A draft can be `trimmed` to the frames from its first fact to its last.
        """
        if self.progress == "accepted":
            return replace(self.recording, labels=self.saved.truth)
        if self.progress == "new":
            return replace(self.recording, known=self.saved.known) if self.saved.known else None
        spans = [span for span in self.draft.facts.spans if span.label != UNKNOWN]
        if not spans or self.is_outdated:
            return None
        known = replace(self.recording, known=Known(spans))
        return known.part(spans[0].start, spans[-1].end) if trimmed else known

    @property
    def seems_current(self) -> bool:
        """A quick test of the draft and NAME.labels.csv. `refresh` looks through the folder."""
        is_kept = read_kept(self._draft_file, Draft) in (None, self.draft)
        return is_kept and hash_of(self.saved.target) == self.saved.target_hash

    def refresh(self, reader: Reader | None = None) -> None:
        """Read the labels and the draft again. A draft with no work in it follows the labels."""
        self.saved, frames = self.labels.read(reader), len(self.recording)
        self._on_disk = self.saved.facts
        fresh = Draft(frames, self._on_disk, self.saved.target_hash, self._on_disk)
        self.draft = read_kept(self._draft_file, Draft) or fresh
        if not self.draft.is_edited and (self.is_outdated or self.draft.frames != frames):
            self.draft = fresh
        if self.draft.frames != frames:
            raise DataError(
                f"{self.path} has {frames:,} frames, but had {self.draft.frames:,} when it was "
                f"edited. Give the same reading options as then, or delete {self._draft_file}."
            )

    def change(self, draft: Draft) -> None:
        """Go on with `draft`."""
        keep(self._draft_file, draft)
        self.draft = draft

    def load_saved(self) -> None:
        """Show the labels on disk, as an edit that can be undone."""
        draft = self.draft.with_facts(self._on_disk)
        self.change(replace(draft, saved=self._on_disk, saved_hash=self.saved.target_hash))

    def restore(self, name: str) -> None:
        """Show earlier labels, as an edit that can be undone."""
        self.change(self.draft.with_facts(UserFacts.of_labels(self.labels.read_earlier(name))))

    def accept(self, steps: Sequence[Segment]) -> None:
        """Write `steps` as the recording's labels. What has no label is background."""
        if self.is_outdated:
            raise OutputError(
                f"The labels of {self.name} were changed elsewhere, so nothing was written."
            )
        if not any(step.label for step in steps):
            raise UsageError("Label a step first.")
        if self.progress != "accepted" or self.saved.source != self.saved.target:
            labels = [step._replace(label=step.label or BACKGROUND) for step in steps]
            self.labels.write(labels, self.saved)
            self.saved = self.labels.read()
            self._on_disk = self.saved.facts
            self.load_saved()
