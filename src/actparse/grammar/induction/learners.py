"""Learning a grammar from label sequences."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from actparse.grammar.grammar import Grammar
from actparse.grammar.induction.draft import Draft, camel_case
from actparse.grammar.induction.landmarks import common_ends, trimmed
from actparse.grammar.induction.mining import Miner, Style
from actparse.grammar.induction.numbering import can_be_numbered
from actparse.grammar.induction.order import RARE
from actparse.grammar.induction.selection import Learner, best
from actparse.grammar.induction.traces import Trace, Traces, alphabet, checked
from actparse.grammar.induction.transitions import weighted
from actparse.grammar.induction.variants import find_variants
from actparse.grammar.tree import Action, Expression, series

_TRANSITIONS = Style(depth=0)
_MEMORY = 6
_TEST_LABELS = 1500
_SMALL = 150  # steps


def induce(sequences: Iterable[Sequence[str]]) -> Grammar:
    """A grammar learned from label sequences without background. It has all their actions.

    It has sequences, optional steps, any-order groups, loops and variants where held-out
    sequences bear them out, and smoothed transitions where they do not.

    >>> print(induce([["a", "b", "c", "d"], ["a", "c", "b", "d"], ["a", "b", "c"]] * 2), end="")
    Task -> a (b & c) d?
    """
    traces = list(filter(None, checked(sequences)))
    # A longer memory must pay more on more data, or its states would have no end.
    least_gain = max(1.5, sum(map(len, traces)) / 1000)
    learners: list[Learner] = [partial(_mined, style) for style in _styles(traces, least_gain)]
    variant_of = find_variants(Counter(traces))
    groups: dict[int, list[Trace]] = defaultdict(list)
    head, tail = common_ends(Counter(traces), RARE)
    for trace in traces:
        groups[variant_of[trace]].append(trimmed(trace, head, tail))
    if _are_variants(list(groups.values())):
        own = {}
        for key, group in groups.items():
            styles = _styles(group, least_gain)
            trials: list[Learner] = [partial(_mined, style) for style in styles]
            own[key] = styles[best(trials, group, 3 * _TEST_LABELS // len(groups))]
        learners.append(partial(_with_variants, variant_of, own))
    return learners[best(learners, traces, _TEST_LABELS)](traces)


def _styles(traces: list[Trace], least_gain: float) -> list[Style]:
    """The ways of mining that are worth trying, the plainest first."""
    styles = [Style(), Style(0.1), Style(0.25)]
    if can_be_numbered(Counter(traces)):
        styles += [Style(0.1, numbered=True)]
    return [*styles, _TRANSITIONS, Style(depth=0, memory=_MEMORY, least_gain=least_gain)]


def _are_variants(groups: list[list[Trace]]) -> bool:
    """Whether the groups are more than one with its outliers, and would together stay small."""
    largest = max(map(len, groups))
    sets = [tuple(alphabet(group)) for group in groups]
    small = sum(map(len, sets)) <= max(_SMALL, 1.5 * len(alphabet(sets)))
    return small and sum(len(group) >= max(3, largest / 5) for group in groups) > 1


def smoothed_transitions(sequences: Iterable[Sequence[str]]) -> Grammar:
    """A grammar in which any action can follow any other, about as often as it was seen to."""
    return _mined(_TRANSITIONS, list(filter(None, checked(sequences))))


def task_network(sequences: Iterable[Sequence[str]]) -> Grammar:
    """A clique/chain task network, as FOSAPT uses. It accepts each of the sequences.

    Chains are sequences and cliques are `&` groups, nested in each other. Actions that form
    neither keep the transitions that were seen between them.
    """
    return _mined(Style(exact=True), list(filter(None, checked(sequences))))


def _mined(style: Style, traces: list[Trace]) -> Grammar:
    draft = Draft(alphabet(traces))
    return draft.finish(Miner(style, draft, set(traces)).mine(Counter(traces)))


def _with_variants(
    variant_of: dict[Trace, int], styles: dict[int, Style], traces: list[Trace]
) -> Grammar:
    """A choice among variants, each mined in its own style, between the labels that all share."""
    draft = Draft(alphabet(traces))
    head, tail = common_ends(Counter(traces), RARE)
    groups: dict[int, Traces] = defaultdict(Counter)
    for trace in traces:
        groups[variant_of[trace]][trimmed(trace, head, tail)] += 1
    ways: dict[Expression, float] = {}
    everywhere = Counter(label for trace in traces for label in set(trace))
    for key, group in groups.items():
        own = Counter(label for trace in group.elements() for label in dict.fromkeys(trace))
        typical = max(own, key=lambda label: own[label] ** 2 / everywhere[label], default="nothing")
        body = Miner(styles[key], draft, set(traces)).mine(group)
        ways[draft.named(body, camel_case(f"with {typical}"))] = group.total() + 0.5
    return draft.finish(series([*map(Action, head), weighted(ways), *map(Action, tail)]))
