"""What the page can ask for, and carrying it out."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from actparse.errors import ActparseError, UsageError
from actparse.review import views
from actparse.review.documents import Document
from actparse.review.edits import StepEdit
from actparse.review.workspace import Workspace


class DraftCommand(Struct, tag="draft"):
    """`undo`, `redo`, `accept`, or `load`: show the labels that are on disk."""

    action: Literal["undo", "redo", "accept", "load"]


class RestoreLabels(Struct, tag="restore"):
    """Show earlier labels."""

    name: str


class OpenRecording(Struct, tag="open"):
    """Get a recording's signal, and its steps by the latest model."""

    recording: str


class ChangeRecording(Struct, tag="change"):
    """Change a recording, if it is still at the `version` that the page shows."""

    recording: str
    version: str
    change: StepEdit | DraftCommand | RestoreLabels


class ModelCommand(Struct, tag="model"):
    """`learn`, also from `drafts`, or `save`, or with `show` only get the overview."""

    action: Literal["learn", "save", "show"]
    drafts: bool = True


PageCommand = OpenRecording | ChangeRecording | ModelCommand


def answer(workspace: Workspace, command: PageCommand) -> dict[str, Any]:
    """The reply has the `overview`, a recording's `steps` and `signal`, and perhaps a `refusal`."""
    reply: dict[str, Any] = {}
    with workspace.lock:
        try:
            if isinstance(command, OpenRecording):
                document = workspace.document(command.recording)
                workspace.proposer(document, latest=True)
                reply["signal"] = views.signal(workspace, document)
                reply["steps"] = views.steps(workspace, document)
            elif isinstance(command, ChangeRecording):
                document = _edited(workspace, command)
                try:
                    _change(workspace, document, command)
                finally:
                    reply["steps"] = views.steps(workspace, document)
            elif command.action == "learn":
                workspace.learn(drafts=command.drafts)
            elif command.action == "save":
                workspace.models.save()
        except (ActparseError, OSError) as error:
            reply["refusal"] = str(error)
        return {**reply, "overview": views.overview(workspace)}


def _edited(workspace: Workspace, command: ChangeRecording) -> Document:
    """An edit writes only a draft, so it need not wait for a look through a large folder."""
    held = workspace.documents.get(command.recording)
    if held and isinstance(command.change, StepEdit) and held.seems_current:
        return held
    return workspace.document(command.recording)


def _change(workspace: Workspace, document: Document, command: ChangeRecording) -> None:
    change, draft, proposal = command.change, document.draft, workspace.proposal(document)
    if command.version != views.version(document, proposal):
        raise UsageError(
            f"{document.name} was changed elsewhere, so that was not done. This is how it is now."
        )
    if isinstance(change, RestoreLabels):
        document.restore(change.name)
    elif not isinstance(change, DraftCommand):
        facts = change.applied(draft.facts, proposal.steps)
        # Facts that cannot be parsed must not reach the disk.
        workspace.proposer(document).given(facts)
        document.change(draft.with_facts(facts))
    elif change.action == "accept":
        document.accept(proposal.steps)
    elif change.action == "load":
        document.load_saved()
    else:
        document.change(draft.undone() if change.action == "undo" else draft.redone())
