"""A task from labelled segments, or from a grammar and rough lengths."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.errors import DataError, DurationError, GrammarError
from actparse.grammar import Grammar
from actparse.model.task.task import Task
from actparse.training.task.order import PRIOR_RATES, learn_order
from actparse.training.task.timing import guess_timing, learn_timing


def learn_task(
    labels: Sequence[Sequence[Segment]],
    actions: Sequence[str],
    grammar: Grammar | None = None,
    *,
    phases: int = 1,
    names: Sequence[str] = (),
) -> Task:
    """Learn from the segments that cover each recording. `names` are the recordings'.

    `actions` orders the scores: background, every label and every action of `grammar`. With no
    grammar, one is induced.
    """
    counts = Counter(segment.label for segments in labels for segment in segments)
    examples = {action: counts[action] for action in actions if action != BACKGROUND}
    if not any(examples.values()):
        raise DataError("There are no labelled steps to learn from, only background or `?`.")
    if grammar is not None:
        _check_names(grammar, actions)
    names = names or [f"recording {number}" for number in range(1, len(labels) + 1)]
    timing = learn_timing(labels, actions)
    order = learn_order(labels, names, timing, grammar)
    text, notes = str(order.grammar), tuple(order.notes)
    task = Task(tuple(actions), text, order.graph, order.rates, timing, phases, examples, notes)
    vars(task)["grammar"] = order.grammar
    return task


def task_from_durations(grammar: Grammar, lengths: Mapping[str, float]) -> Task:
    """A task for which nothing is labelled, from each action's rough length in frames."""
    steps = [action for action in grammar.actions if action != BACKGROUND]
    if absent := [action for action in steps if action not in lengths]:
        raise DurationError(f"No duration for {', '.join(map(repr, absent))}. Give a rough one.")
    for action in lengths:
        if action not in grammar.actions:
            raise DurationError(
                f"{action!r} has a duration but is not in the grammar, "
                f"whose actions are {', '.join(steps)}."
            )
    if not steps:
        raise GrammarError("The grammar has no actions besides background.")
    actions = (*steps, BACKGROUND)
    _check_names(grammar, actions)
    timing = guess_timing({action: max(lengths[action], 1) for action in steps})
    for usual in timing.lengths.values():
        usual.duration()  # One that is too long is refused now, not at the first parse.
    return Task(actions, str(grammar), grammar.graph, PRIOR_RATES, timing)


def _check_names(grammar: Grammar, actions: Sequence[str]) -> None:
    if UNKNOWN in grammar.actions:
        raise GrammarError("`?` marks unknown time, so it cannot be an action of the grammar.")
    if both := [rule for rule in grammar.rules if rule in actions]:
        raise GrammarError(
            f"{both[0]!r} is both a label and a rule of the grammar. Rename the rule, or label "
            "the actions inside it."
        )
    if absent := [action for action in grammar.actions if action not in actions]:
        raise GrammarError(f"The grammar's {absent[0]!r} is not among the actions to be scored.")
