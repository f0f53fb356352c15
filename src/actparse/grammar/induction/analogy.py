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
    """A variant that was seen in one order, with the exchange of two blocks that another shows.

    Blocks correspond if they take up exactly the same shares of their variants.
    """
    trace = next(iter(variant))
    if len(variant) > 1 or variant.total() > settings.few_traces or len(set(trace)) < len(trace):
        return variant
    for other in variants:
        for (usual, _), (changed, _) in permutations(other.most_common(_TRIED_TRACES), 2):
            cuts = _exchange(usual, changed)
            if cuts and not any(cut * len(trace) % len(usual) for cut in cuts):
                start, middle, end = (cut * len(trace) // len(usual) for cut in cuts)
                if min(middle - start, end - middle) > 1:
                    return variant + Counter([_exchanged(trace, start, middle, end)])
    return variant


def _exchange(usual: Trace, changed: Trace) -> tuple[int, int, int] | None:
    """The bounds of two neighbouring blocks of several actions, if only their order differs."""
    if len(usual) != len(changed) or set(usual) != set(changed):
        return None
    moved = [at for at, label in enumerate(usual) if label != changed[at]]
    start, middle, end = moved[0], usual.index(changed[moved[0]]), moved[-1] + 1
    fits = min(middle - start, end - middle) > 1
    return (
        (start, middle, end) if fits and _exchanged(usual, start, middle, end) == changed else None
    )


def _exchanged(trace: Trace, start: int, middle: int, end: int) -> Trace:
    return trace[:start] + trace[middle:end] + trace[start:middle] + trace[end:]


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
