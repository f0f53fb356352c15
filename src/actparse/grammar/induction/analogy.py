"""Letting a variant with few examples borrow what the other variants show."""

from __future__ import annotations

from collections import Counter
from itertools import permutations

from actparse.grammar.induction.order import OrderRelations
from actparse.grammar.induction.traces import Trace, Traces
from actparse.grammar.settings import InductionSettings

# The commonest traces of a variant, among which an exchange of blocks is looked for.
_TRIED_TRACES = 4


def with_borrowed_order(
    variant: Traces, variants: list[Traces], settings: InductionSettings
) -> Traces:
    """A variant that was seen in one order, with its two parts exchanged as another variant's are.

    The parts must take up exactly the same shares. Blocks further inside cannot be matched by
    their places: that agrees by chance too often.
    """
    trace = next(iter(variant))
    if len(variant) > 1 or variant.total() > settings.few_traces or len(set(trace)) < len(trace):
        return variant
    for other in variants:
        for (usual, _), (changed, _) in permutations(other.most_common(_TRIED_TRACES), 2):
            cut, rest = divmod(_exchange(usual, changed) * len(trace), max(len(usual), 1))
            if not rest and min(cut, len(trace) - cut) > 1:
                return variant + Counter([trace[cut:] + trace[:cut]])
    return variant


def _exchange(usual: Trace, changed: Trace) -> int:
    """Where to cut `usual` into two parts of several actions that `changed` exchanges, or 0."""
    cuts = range(2, len(usual) - 1)
    return next((cut for cut in cuts if usual[cut:] + usual[:cut] == changed), 0)


def shared_option(
    variants: list[Traces], settings: InductionSettings
) -> tuple[list[str], bool] | None:
    """Optional actions at an end of one variant that the others may lack by mere chance.

    The flag says whether they come first.
    """
    total = sum(variant.total() for variant in variants)
    for variant in variants:
        others = total - variant.total()
        if (
            others <= settings.few_traces
            and len(groups := OrderRelations(variant, 0, settings).consecutive()) > 1
        ):
            for group in (groups[0], groups[-1]):
                having = sum(times for trace, times in variant.items() if set(group) & set(trace))
                lacking = 1 - (having + 0.5) / (variant.total() + 1)
                if having < variant.total() and lacking**others > settings.borrowing_chance:
                    return group, group is groups[0]
    return None
