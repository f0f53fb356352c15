"""Learning a grammar from label sequences."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from actparse.grammar.grammar import Grammar
from actparse.grammar.induction.canonical import canonical_order
from actparse.grammar.induction.cycles import cut_into_cycles, repeated
from actparse.grammar.induction.draft import GrammarDraft, camel_case
from actparse.grammar.induction.landmarks import common_ends, trimmed
from actparse.grammar.induction.mining import InductiveMiner, MiningOptions
from actparse.grammar.induction.numbering import can_be_numbered
from actparse.grammar.induction.selection import Learner, best_learner
from actparse.grammar.induction.traces import Trace, Traces, alphabet, checked
from actparse.grammar.induction.transitions import weighted
from actparse.grammar.induction.variants import find_variants
from actparse.grammar.settings import DEFAULT_INDUCTION, InductionSettings
from actparse.grammar.tree import Action, Expression, Repeat, is_helper, series

_TRANSITIONS = MiningOptions(depth=0)


def induce(
    sequences: Iterable[Sequence[str]], *, settings: InductionSettings = DEFAULT_INDUCTION
) -> Grammar:
    """Learn a grammar from label sequences.

    It has sequences, optional steps, any-order groups, loops and variants where held-out
    sequences bear them out, and smoothed transitions where they do not. Only the names of rules
    depend on how the labels are spelled, and the order of the sequences does not matter.

    Parameters
    ----------
    sequences : iterable of sequence of str
        For each recording, one label per step, without background. `?` is passed over.
    settings : InductionSettings, optional
        The tuned constants.

    Returns
    -------
    Grammar
        With every action of the sequences.

    Raises
    ------
    DataError
        If the sequences are not lists of labels, or have no step.

    Examples
    --------
    >>> print(induce([["a", "b", "c", "d"], ["a", "c", "b", "d"], ["a", "b", "c"]] * 2), end="")
    Task -> a (b & c) d?
    """
    traces = _prepared(sequences)
    grammar = _best_grammar(traces, settings)
    # Transitions can predict a run of cycles as well as a loop does, but know of no cycle.
    is_loop = isinstance(next(iter(grammar.tree.values())), Repeat)
    if is_loop or not (cycles := cut_into_cycles(traces)):
        return grammar
    cycle = _best_grammar(_prepared(cycles), settings)
    return grammar if any(map(is_helper, cycle.tree)) else repeated(cycle)


def _best_grammar(traces: list[Trace], settings: InductionSettings) -> Grammar:
    least_gain = max(
        settings.least_context_gain, sum(map(len, traces)) / settings.labels_per_context_nat
    )
    learners = _learners(_candidates(traces, least_gain, settings), settings)
    if by_variant := _variant_learner(traces, least_gain, settings):
        learners.append(by_variant)
    return learners[best_learner(learners, traces, settings.test_labels, settings)](traces)


def _prepared(sequences: Iterable[Sequence[str]]) -> list[Trace]:
    return canonical_order(filter(None, checked(sequences)))


def _candidates(
    traces: list[Trace], least_gain: float, settings: InductionSettings
) -> list[MiningOptions]:
    """The ways of mining that are worth trying, the plainest first."""
    candidates = [MiningOptions(), *map(MiningOptions, settings.noise_levels)]
    if can_be_numbered(Counter(traces)):
        candidates.append(MiningOptions(settings.numbered_noise, numbered=True))
    with_memory = MiningOptions(depth=0, memory=settings.memory, least_gain=least_gain)
    return [*candidates, _TRANSITIONS, with_memory]


def _learners(candidates: list[MiningOptions], settings: InductionSettings) -> list[Learner]:
    return [partial(_mined, options, settings) for options in candidates]


def _variant_learner(
    traces: list[Trace], least_gain: float, settings: InductionSettings
) -> Learner | None:
    """A learner that mines each variant in the way that suits it, if the task has variants."""
    variant_of = find_variants(Counter(traces), settings)
    groups: dict[int, list[Trace]] = defaultdict(list)
    head, tail = common_ends(Counter(traces), settings.rare_share)
    for trace in traces:
        groups[variant_of[trace]].append(trimmed(trace, head, tail))
    if not _are_variants(list(groups.values()), settings):
        return None
    chosen, enough = {}, 3 * settings.test_labels // len(groups)
    for key, group in groups.items():
        candidates = _candidates(group, least_gain, settings)
        chosen[key] = candidates[
            best_learner(_learners(candidates, settings), group, enough, settings)
        ]
    return partial(_with_variants, variant_of, chosen, settings)


def _are_variants(groups: list[list[Trace]], settings: InductionSettings) -> bool:
    """Whether the groups are more than one with its outliers, and would together stay small."""
    sets = [tuple(alphabet(group)) for group in groups]
    most_arcs = max(settings.variant_arcs, settings.variant_growth * len(alphabet(sets)))
    least_traces = max(settings.variant_traces, max(map(len, groups)) / settings.variant_ratio)
    small = sum(map(len, sets)) <= most_arcs
    return small and sum(len(group) >= least_traces for group in groups) > 1


def smoothed_transitions(
    sequences: Iterable[Sequence[str]], *, settings: InductionSettings = DEFAULT_INDUCTION
) -> Grammar:
    """A bigram grammar: any action can follow any other, about as often as it was seen to.

    Parameters
    ----------
    sequences : iterable of sequence of str
        For each recording, one label per step, without background. `?` is passed over.
    settings : InductionSettings, optional
        The tuned constants.

    Returns
    -------
    Grammar
        With every action of the sequences.

    Raises
    ------
    DataError
        If the sequences are not lists of labels, or have no step.
    """
    return _mined(_TRANSITIONS, settings, _prepared(sequences))


def task_network(
    sequences: Iterable[Sequence[str]], *, settings: InductionSettings = DEFAULT_INDUCTION
) -> Grammar:
    """A clique/chain task network, as FOSAPT uses. It accepts each of the sequences.

    Chains are sequences and cliques are `&` groups, nested in each other. Actions that form
    neither keep the transitions that were seen between them.

    Parameters
    ----------
    sequences : iterable of sequence of str
        For each recording, one label per step, without background. `?` is passed over.
    settings : InductionSettings, optional
        The tuned constants.

    Returns
    -------
    Grammar
        With every action of the sequences.

    Raises
    ------
    DataError
        If the sequences are not lists of labels, or have no step.
    """
    return _mined(MiningOptions(exact=True), settings, _prepared(sequences))


def _mined(options: MiningOptions, settings: InductionSettings, traces: list[Trace]) -> Grammar:
    draft = GrammarDraft(alphabet(traces))
    return draft.finish(InductiveMiner(options, settings, draft).mine(Counter(traces)))


def _with_variants(
    variant_of: dict[Trace, int],
    options: dict[int, MiningOptions],
    settings: InductionSettings,
    traces: list[Trace],
) -> Grammar:
    """A choice among variants, each mined in its own way, between the labels that all share."""
    draft = GrammarDraft(alphabet(traces))
    head, tail = common_ends(Counter(traces), settings.rare_share)
    groups: dict[int, Traces] = defaultdict(Counter)
    for trace in traces:
        groups[variant_of[trace]][trimmed(trace, head, tail)] += 1
    ways: dict[Expression, float] = {}
    everywhere = Counter(label for trace in traces for label in set(trace))
    for key, group in groups.items():
        own = Counter(label for trace in group.elements() for label in dict.fromkeys(trace))
        typical = max(own, key=lambda label: own[label] ** 2 / everywhere[label], default="nothing")
        body = InductiveMiner(options[key], settings, draft).mine(group)
        ways[draft.named(body, camel_case(f"with {typical}"))] = group.total() + 0.5
    return draft.finish(series([*map(Action, head), weighted(ways), *map(Action, tail)]))
