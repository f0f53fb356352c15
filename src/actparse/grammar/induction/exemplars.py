"""The grammars of Vo and Bobick's sections 7.2 and 7.3, made of whole training sequences."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from actparse.errors import UsageError
from actparse.grammar.grammar import Grammar
from actparse.grammar.induction.canonical import canonical_order
from actparse.grammar.induction.traces import Trace, alphabet, checked
from actparse.grammar.names import fresh_names
from actparse.grammar.tree import Action, Call, Expression, choice, series


def from_exemplars(
    sequences: Iterable[Sequence[str]], activities: Sequence[str] | None = None
) -> Grammar:
    """A grammar of exactly these sequences (SIN, section 7.2).

    Parameters
    ----------
    sequences : iterable of sequence of str
        For each recording, one label per step, without background.
    activities : sequence of str, optional
        One for each sequence. The task is then an even choice among the activities. Their rules
        are `grammar.rules[1:]`, in order of first appearance, named after them where possible.

    Returns
    -------
    Grammar
        In which each sequence weighs as much as it was seen.

    Raises
    ------
    DataError
        If the sequences are not lists of labels, or have no step.
    UsageError
        If there is not one activity for each sequence.
    """
    traces = checked(sequences)
    taken = set(alphabet(traces))
    if activities is None:
        return Grammar({fresh_names(["Task"], taken)[0]: _one_of(canonical_order(traces))})
    if len(activities) != len(traces):
        raise UsageError(f"There are {len(traces)} sequences but {len(activities)} activities.")
    groups: dict[str, list[Trace]] = defaultdict(list)
    for activity, trace in zip(activities, traces, strict=True):
        groups[str(activity)].append(trace)
    *names, task = fresh_names([*(name.lstrip("_") for name in groups), "Task"], taken)
    rank = {trace: index for index, trace in enumerate(canonical_order(traces))}
    bodies = (_one_of(sorted(group, key=rank.__getitem__)) for group in groups.values())
    rules = dict(zip(names, bodies, strict=True))
    return Grammar({task: choice(map(Call, names)), **rules})


def from_parts(sequences: Iterable[Sequence[str]], count: int) -> Grammar:
    """Parts in a row, each of which can be that part of any sequence (SIN, section 7.3).

    Parameters
    ----------
    sequences : iterable of sequence of str
        For each recording, one label per step, without background.
    count : int
        Each sequence is cut into this many parts, with as nearly equal numbers of steps as can be.

    Returns
    -------
    Grammar
        With the rules `Part1`, `Part2` and so on.

    Raises
    ------
    DataError
        If the sequences are not lists of labels, or have no step.
    UsageError
        If `count` is not from 1 to 10,000.
    """
    if not 1 <= count <= 10_000:
        raise UsageError(f"The number of parts must be from 1 to 10,000; got {count}.")
    traces = canonical_order(checked(sequences))
    wishes = ["Task", *(f"Part{index + 1}" for index in range(count))]
    task, *names = fresh_names(wishes, set(alphabet(traces)))
    rules = {
        name: _one_of(t[len(t) * index // count : len(t) * (index + 1) // count] for t in traces)
        for index, name in enumerate(names)
    }
    return Grammar({task: series(map(Call, names)), **rules})


def _one_of(traces: Iterable[Trace]) -> Expression:
    counts = Counter(traces)
    weights = list(map(float, counts.values())) if len(set(counts.values())) > 1 else None
    return choice((series(map(Action, trace)) for trace in counts), weights)
