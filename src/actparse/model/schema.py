"""What a model takes in and gives out."""

from __future__ import annotations

from dataclasses import dataclass

from actparse.storage import Positive, require


@dataclass(frozen=True)
class Schema:
    """A model's actions, with background among them, its channels, and its frames per second."""

    actions: tuple[str, ...]
    channels: tuple[str, ...]
    rate: Positive | None

    def check(self) -> None:
        """Refuse a stored schema whose names are absent or repeated."""
        for names in (self.actions, self.channels):
            require(0 < len(names) == len(set(names)), "list of actions or channels")
