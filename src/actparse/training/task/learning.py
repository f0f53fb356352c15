"""A task from labelled segments, or from a grammar and rough lengths."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.errors import DataError, DurationError, GrammarError
from actparse.grammar import Grammar
from actparse.grammar.settings import DEFAULT_INDUCTION, InductionSettings
from actparse.grammar.weights import learn_weights
from actparse.model.settings import DEFAULT_PARSING, ParseSettings
from actparse.model.task.task import Task
from actparse.training.task.notes import disagreements
from actparse.training.task.order import labelled_edits, learn_rates, step_orders
from actparse.training.task.settings import DEFAULT_TASK, TaskSettings
from actparse.training.task.timing import guess_timing, learn_timing


def learn_task(
    labels: Sequence[Sequence[Segment]],
    actions: Sequence[str],
    grammar: Grammar | None = None,
    *,
    phases: int = 1,
    names: Sequence[str] = (),
    settings: TaskSettings = DEFAULT_TASK,
    parse_settings: ParseSettings = DEFAULT_PARSING,
    induction_settings: InductionSettings = DEFAULT_INDUCTION,
) -> Task:
    """Learn from the segments that cover each recording. `names` are the recordings'.

    `actions` orders the scores: background, every label and every action of `grammar`. With no
    grammar, one is induced. The task keeps `parse_settings`.
    """
    counts = Counter(segment.label for segments in labels for segment in segments)
    examples = {action: counts[action] for action in actions if action != BACKGROUND}
    if not any(examples.values()):
        raise DataError("There are no labelled steps to learn from, only background or `?`.")
    if grammar is not None:
        _check_names(grammar, actions)
    timing, orders = learn_timing(labels, actions, settings), step_orders(labels, grammar)
    chosen = grammar or _induced(orders, induction_settings)
    graph, rates = learn_weights(chosen, orders, settings=induction_settings), settings.least_rates
    task = Task(
        tuple(actions), str(chosen), graph, rates, timing, phases, examples, settings=parse_settings
    )
    edits = [labelled_edits(task, segments) for segments in labels]
    names = names or [f"recording {number}" for number in range(1, len(labels) + 1)]
    task = replace(
        task,
        rates=learn_rates(edits, sum(map(len, orders)), settings),
        notes=() if grammar is None else tuple(disagreements(grammar, orders, names, edits)),
    )
    vars(task)["grammar"] = chosen  # It need not be read back from its text.
    return task


def task_from_durations(
    grammar: Grammar,
    lengths: Mapping[str, float],
    *,
    settings: TaskSettings = DEFAULT_TASK,
    parse_settings: ParseSettings = DEFAULT_PARSING,
) -> Task:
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
    timing = guess_timing({action: max(lengths[action], 1) for action in steps}, settings)
    for usual in timing.lengths.values():
        usual.duration()  # One that is too long is refused now, not at the first parse.
    return Task(
        actions, str(grammar), grammar.graph, settings.least_rates, timing, settings=parse_settings
    )


def _induced(orders: Sequence[Sequence[str]], settings: InductionSettings) -> Grammar:
    from actparse.grammar.induction import induce  # Slow to import, and often not needed.

    return induce([order for order in orders if order], settings=settings)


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
