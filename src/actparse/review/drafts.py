"""The unfinished work on one recording, with all that can be undone and redone."""

from __future__ import annotations

from dataclasses import dataclass, replace

from actparse.errors import UsageError
from actparse.review.facts import UserFacts

_MOST_UNDOS = 500


@dataclass(frozen=True)
class Draft:
    """The `facts` on a recording of so many `frames`, and the `saved` labels that they began from.

    `saved_hash` is that of NAME.labels.csv at the time. Each undo and redo is what one edit
    changed, as the `^` of the facts before and after it.
    """

    frames: int
    saved: UserFacts
    saved_hash: str | None
    facts: UserFacts
    undos: tuple[UserFacts, ...] = ()
    redos: tuple[UserFacts, ...] = ()

    @property
    def is_edited(self) -> bool:
        """Whether it holds work that no label file does."""
        return self.facts != self.saved

    def with_facts(self, facts: UserFacts) -> Draft:
        """After an edit that leads to `facts`."""
        if facts == self.facts:
            return self
        undos = (*self.undos, facts ^ self.facts)[-_MOST_UNDOS:]
        return replace(self, facts=facts, undos=undos, redos=())

    def undone(self) -> Draft:
        """Before the latest edit."""
        if not self.undos:
            raise UsageError("There is nothing to undo.")
        *undos, last = self.undos
        return replace(self, facts=self.facts ^ last, undos=(*undos,), redos=(*self.redos, last))

    def redone(self) -> Draft:
        """After the edit that was last undone."""
        if not self.redos:
            raise UsageError("There is nothing to redo.")
        *redos, last = self.redos
        return replace(self, facts=self.facts ^ last, undos=(*self.undos, last), redos=(*redos,))
