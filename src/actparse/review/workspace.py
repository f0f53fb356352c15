"""A folder under review: its recordings, their proposals, and learning from them."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from actparse import progress
from actparse.errors import ActparseError, DataError, UsageError
from actparse.grammar import Grammar
from actparse.io.datasets.folders import is_folder
from actparse.io.datasets.recordings import Reader, shared_names
from actparse.io.labels.naming import mentioned_recording, recording_name
from actparse.io.options import ReadOptions, flag
from actparse.methods.fitting import fit
from actparse.review.background import BackgroundJobs
from actparse.review.documents import Document
from actparse.review.facts import UserFacts
from actparse.review.folder import DataFolder
from actparse.review.models import ModelStore
from actparse.review.proposals import Proposal, Proposer

# Those that browsers play best come first.
_VIDEO_SUFFIXES = (".mp4", ".webm", ".m4v", ".mov", ".mkv", ".avi", ".mpg", ".mpeg", ".mts", ".wmv")
_OPEN_RECORDINGS = 3


class Workspace:
    """Hold `lock` to use it: learning goes on in another thread.

    By a recording's name, `problems` says why it cannot be opened, and `doubts` which share of its
    frames the latest model expects to get wrong.
    """

    def __init__(
        self,
        data: Path,
        model_file: Path | None = None,
        grammar: Grammar | None = None,
        reading: Mapping[str, Any] | None = None,
    ) -> None:
        self._options, self.grammar = _checked_options(reading or {}), grammar
        if not is_folder(data):
            raise UsageError(f"{data} is not a folder of recordings.")
        self.folder, self.lock, self.jobs = DataFolder(data), threading.RLock(), BackgroundJobs()
        self.models = ModelStore(self.folder, model_file)
        reader = Reader(self._options, whole_folders=True)
        files = reader.index.signals([data], self._options.split)
        for problem in shared_names(files):
            raise DataError(problem)
        self.files = {recording_name(file): file for file in files}
        self.documents: dict[str, Document] = {}
        self.problems: dict[str, str] = {}
        self.doubts: dict[str, float] = {}
        self._proposers: dict[str, Proposer] = {}
        self._refresh_all()
        if not self.documents:
            raise DataError(next(iter(self.problems.values())))

    def document(self, name: str, reader: Reader | None = None) -> Document:
        """The recording of this name, as its files are now."""
        if name not in self.files:
            raise UsageError(f"{self.folder.path} has no recording {name!r}.")
        reader = reader or Reader(self._options, whole_folders=True)
        try:
            if name in self.documents:
                self.documents[name].refresh(reader)
            else:
                self.documents[name] = Document(self.folder, self.files[name], reader)
        except (ActparseError, OSError) as error:
            self.documents.pop(name, None)
            self.problems[name] = str(error)
            raise
        self.problems.pop(name, None)
        return self.documents[name]

    def proposer(self, document: Document, *, latest: bool = False) -> Proposer:
        """It keeps its model until the `latest` is asked for: nothing moves under a user's eyes."""
        proposer, model = self._proposers.pop(document.name, None), self.models.model
        if proposer is None or (latest and proposer.model is not model):
            proposer = Proposer(document.recording, model)
        kept = [*self._proposers.items(), (document.name, proposer)]
        self._proposers = dict(kept[-_OPEN_RECORDINGS:])
        return proposer

    def proposal(self, document: Document) -> Proposal:
        """The steps in view."""
        return self.proposer(document).given(document.draft.facts)

    def video(self, name: str) -> Path | None:
        """The video of a recording's name that lies beside it."""
        found = [
            file
            for file in (self.files[name].parent.iterdir() if name in self.files else ())
            if file.suffix.lower() in _VIDEO_SUFFIXES
            and recording_name(mentioned_recording(file.name)).casefold() == name.casefold()
            and self.folder.holds(file)
            and file.is_file()
        ]
        return min(found, key=lambda file: _VIDEO_SUFFIXES.index(file.suffix.lower()), default=None)

    def learn(self, *, drafts: bool = True) -> None:
        """Fit a model in the background, and rank the recordings by it.

        It takes about twice as long with `drafts`: what is fixed in recordings not yet accepted.
        """
        self.jobs.start(partial(self._learn, drafts))

    def rank(self) -> None:
        """Find in the background how much each recording would teach the model."""
        self.jobs.start(self._rank)

    def _learn(self, drafts: bool) -> None:
        with self.lock:
            self._refresh_all()
            used = [one for one in self.documents.values() if drafts or one.progress != "edited"]
            whole = sum(one.progress == "accepted" for one in used)
            # With no whole recording to go by, a fit would stretch a draft's steps over its rest.
            examples = [found for one in used if (found := one.example(trimmed=not whole))]
        if not examples:
            raise UsageError("There is nothing to learn from yet. Label a recording first.")
        model = fit(examples, self.grammar)
        with self.lock:
            self.models.learned(model, whole, len(examples) - whole)
        self._rank()

    def _rank(self) -> None:
        with self.lock:
            waiting = [one for one in self.documents.values() if one.progress != "accepted"]
        doubts = {}
        for done, document in enumerate(waiting):
            progress.report("Ranking the recordings", done, len(waiting))
            # Opening the recording tells why the model cannot parse it.
            with suppress(ActparseError):
                proposal = Proposer(document.recording, self.models.model).given(UserFacts())
                if proposal.doubt is not None:
                    doubts[document.name] = proposal.doubt
        self.doubts = doubts

    def _refresh_all(self) -> None:
        reader = Reader(self._options, whole_folders=True)
        for done, name in enumerate(self.files, start=1):
            with suppress(ActparseError, OSError):
                self.document(name, reader)
            progress.report("Reading", done, len(self.files))


def _checked_options(reading: Mapping[str, Any]) -> ReadOptions:
    for option in ("labels", "label_rate", "label_offset"):
        if option in reading:
            raise UsageError(
                f"{flag(option)} would apply to the labels that review writes too. First put "
                "yours beside their signals as NAME.labels.csv, with `actparse convert`."
            )
    return ReadOptions.of(reading)
