"""What the page is told, as JSON values."""

from __future__ import annotations

import hashlib
from dataclasses import asdict
from typing import Any

import numpy as np

from actparse import web
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.review.documents import Document
from actparse.review.doubts import doubtful_stretches
from actparse.review.proposals import Proposal
from actparse.review.workspace import Workspace
from actparse.web.traces import Traces

_ORDER = ("edited", "new", "accepted", "unreadable")
_NOVICE_RELIABILITY = 0.5


def overview(workspace: Workspace) -> dict[str, Any]:
    """The steps' names, the model, and the recordings: first those that would teach the most."""
    documents, models, jobs = workspace.documents, workspace.models, workspace.jobs
    # Read before the ranking, so that a page which sees the job end has its result too.
    learning = jobs.stage and {"stage": jobs.stage, "share": jobs.share}
    recordings = [
        {
            "name": name,
            "progress": documents[name].progress if name in documents else "unreadable",
            "doubt": workspace.doubts.get(name),
        }
        for name in workspace.files
    ]
    recordings.sort(key=_place_in_list)
    names = _step_names(workspace)
    return {
        "recordings": recordings,
        "names": names,
        "swatches": web.swatches([*names, UNKNOWN]),
        "learning": learning,
        "failure": jobs.error,
        "model": models.model
        and {
            "accuracy": models.model.held_out.offline,
            "isNovice": models.model.held_out.reliability < _NOVICE_RELIABILITY,
            "rounds": [asdict(each) for each in models.rounds],
            "saved": models.is_saved,
            "file": str(models.file),
        },
    }


def signal(workspace: Workspace, document: Document) -> dict[str, Any]:
    """What no edit changes."""
    recording, video = document.recording, workspace.video(document.name)
    steps = workspace.proposal(document).steps
    return {
        "frames": len(recording),
        "origin": recording.origin,
        "period": recording.clock.period,
        "timed": recording.rate is not None,
        "traces": Traces.of_signal(recording, steps if len(steps) > 1 else ()).to_json(),
        "video": video and video.name,
    }


def steps(workspace: Workspace, document: Document) -> dict[str, Any]:
    """The facts and the proposal around them."""
    proposal, draft, saved = workspace.proposal(document), document.draft, document.saved
    seen = np.ones_like(proposal.fixed) if proposal.observed is None else proposal.observed
    sure = None if proposal.confidence is None else Traces.of_confidence(proposal.confidence)
    return {
        "version": version(document, proposal),
        "steps": [[*step, bool(seen[step.start : step.end].any())] for step in proposal.steps],
        "fixed": draft.facts.spans,
        "cuts": draft.facts.cuts,
        "doubts": doubtful_stretches(proposal),
        "confidence": sure and sure.to_json(),
        "notice": next(iter(proposal.notices), None),
        "progress": document.progress,
        "canUndo": bool(draft.undos),
        "canRedo": bool(draft.redos),
        "outdated": document.is_outdated,
        "latestModel": workspace.proposer(document).model is workspace.models.model,
        "target": saved.target.name,
        "result": saved.source.name if saved.source and saved.is_result else None,
        "earlier": [[name, at.isoformat()] for name, at in document.labels.earlier().items()],
    }


def version(document: Document, proposal: Proposal) -> str:
    """Stands for all that a user sees of a recording, so that a stale tab can be told."""
    draft = document.draft
    seen = document.path.absolute(), proposal.steps, draft.facts, draft.saved, draft.saved_hash
    return hashlib.sha256(ascii(seen).encode()).hexdigest()


def _step_names(workspace: Workspace) -> list[str]:
    """In the order of first use, which is mostly that of the task."""
    documents = workspace.documents.values()
    names = [span.label for one in documents for span in one.draft.facts.spans]
    names += [name for one in documents if one.saved.known for name in one.saved.known.labels]
    for source in (workspace.grammar, workspace.models.model):
        names += source.actions if source else ()
    return [name for name in dict.fromkeys(names) if name not in (BACKGROUND, UNKNOWN)]


def _place_in_list(row: dict[str, Any]) -> tuple[int, float]:
    return _ORDER.index(row["progress"]), -(row["doubt"] or 0) * (row["progress"] == "new")
