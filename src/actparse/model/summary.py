"""What the default model learned, in words."""

from __future__ import annotations

from typing import NamedTuple

from actparse.model.schema import Schema
from actparse.model.task.task import Task

_ENOUGH_EXAMPLES = 3


class HeldOutAccuracy(NamedTuple):
    """Frame accuracy in percent on held-out training frames, or None if too few could be tested."""

    offline: float | None = None
    live: float | None = None


def summarise(schema: Schema, task: Task, held_out: HeldOutAccuracy) -> str:
    """The grammar, each step's length, held-out accuracy, and what needs more examples."""
    rate = f" at {schema.rate:g} Hz" if schema.rate else ""
    parts = [
        f"{len(task.lengths)} actions, from {len(schema.channels)} channels{rate}.",
        f"Grammar\n{task.grammar_text.rstrip()}",
        _lengths(task, schema.rate),
    ]
    if any(task.examples.values()):
        parts.append(_accuracy(held_out))
        if few := [f"{name} ({n})" for name, n in task.examples.items() if n < _ENOUGH_EXAMPLES]:
            parts.append(f"Too few examples, so label more of: {', '.join(few)}.")
    return "\n\n".join([*parts, *task.notes])


def _lengths(task: Task, rate: float | None) -> str:
    width = max(len("Action"), *map(len, task.durations))
    unit, digits = ("seconds", 1) if rate else ("frames", 0)
    lines = [f"{'Action':<{width}}  Examples  Length in {unit} (80% range)"]
    for action, duration in task.durations.items():
        low, usual, high = (
            f"{duration.quantile(share) / (rate or 1):.{digits}f}" for share in (0.1, 0.5, 0.9)
        )
        lines.append(
            f"{action:<{width}}  {task.examples.get(action, 0):>8}  {usual:>6} ({low} to {high})"
        )
    return "\n".join(lines)


def _accuracy(held_out: HeldOutAccuracy) -> str:
    if held_out.offline is None or held_out.live is None:
        return "Held-out frame accuracy: not measured, since most steps have a single example."
    return (
        f"Held-out frame accuracy: {held_out.offline:.1f}% offline, {held_out.live:.1f}% live.\n"
        "The order, lengths and weights were learned from the same recordings, "
        "so `actparse evaluate` is the stricter test."
    )
