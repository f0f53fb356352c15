"""What the default model learned, in words."""

from __future__ import annotations

from actparse.data.supervision import describe_supervision
from actparse.model.cycles.verdicts import LEAST_CHECK
from actparse.model.held_out import HeldOut
from actparse.model.schema import Schema
from actparse.model.task.task import Task

_ENOUGH_EXAMPLES = 3
_PLAIN_RELIABILITY = 0.9
_LEFT_OUT = {
    "nothing": "",
    "unlabelled": " The unlabelled ones are not used, because they did not clearly help.",
    "untimed": " Only the timed labels are used, because the rest did not clearly help.",
}
_FIT_AGAIN = (
    "This model was fitted by actparse 0.1. Fitting it again adds the checks for unfamiliar "
    "signals and for mistakes, `model.checks`, and an accuracy with everything held out."
)


def summarise(schema: Schema, task: Task, held_out: HeldOut) -> str:
    """The grammar, each step's length, held-out accuracy, and what needs more examples."""
    rate = f" at {schema.rate:g} Hz" if schema.rate else ""
    parts = [
        f"{len(task.lengths)} actions, from {len(schema.channels)} channels{rate}."
        + _sources(held_out),
        f"Grammar\n{task.grammar_text.rstrip()}",
        _lengths(task, schema.rate),
    ]
    if any(task.examples.values()):
        parts += _trust(held_out) if task.settings.checks_support else [_FIT_AGAIN]
        if few := [f"{name} ({n})" for name, n in task.examples.items() if n < _ENOUGH_EXAMPLES]:
            parts.append(f"Too few examples, so label more of: {', '.join(few)}.")
    return "\n\n".join([*parts, *task.notes])


def _sources(held_out: HeldOut) -> str:
    if not held_out.recordings:
        return ""
    line = f"\nRecordings: {describe_supervision(held_out.recordings)}."
    return line + _LEFT_OUT[held_out.left_out]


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


def _trust(held_out: HeldOut) -> list[str]:
    if held_out.offline is None or held_out.live is None:
        parts = [
            "Held-out frame accuracy: not measured. That takes three timed recordings, or two "
            "groups of them, and most steps in more than one."
        ]
    else:
        advice = "Give groups, such as who performed each, to measure it on new people."
        parts = [
            f"Held-out frame accuracy: {held_out.offline:.1f}% offline, "
            f"{held_out.live:.1f}% live.\n"
            + (f"Each of the {held_out.groups} groups was held out." if held_out.groups else advice)
        ]
    if held_out.reliability < _PLAIN_RELIABILITY:
        parts.append(f"With these examples, no confidence is above {held_out.reliability:.0%}.")
    blind = [action for action, share in held_out.checks.items() if share < LEAST_CHECK]
    if held_out.recordings and not held_out.recordings.keys() & {"timed", "partly"}:
        parts.append("With no timed labels, it is untested whether a step left out is noticed.")
    elif blind:
        parts.append(f"The signal may not show it if these are left out: {', '.join(blind)}.")
    return parts
