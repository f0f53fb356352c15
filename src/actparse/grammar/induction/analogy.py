"""Letting a variant with few examples borrow what the other variants show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import groupby, pairwise

from actparse.grammar.induction.draft import GrammarDraft, words_of
from actparse.grammar.induction.order import OrderRelations
from actparse.grammar.induction.traces import Trace, Traces
from actparse.grammar.settings import InductionSettings
from actparse.grammar.tree import Action, Expression, Series, series


def _kind(action: str) -> str | None:
    return next(iter(words_of(action)), None)


def swapped_kinds(traces: Iterable[Trace]) -> set[tuple[str | None, str | None]]:
    """Pairs of kinds of block that were seen in both orders.

    A block is a run of actions whose names have the same first word, which is its kind.
    """
    seen = set()
    for trace in traces:
        runs = [(kind, len(list(run))) for kind, run in groupby(trace, _kind)]
        uses = Counter(kind for kind, _ in runs)
        blocks = [kind if length > 1 and uses[kind] == 1 else None for kind, length in runs]
        seen |= {pair for pair in pairwise(blocks) if None not in pair}
    return {pair for pair in seen if pair[::-1] in seen}


def loosened(
    expression: Expression, swapped: set[tuple[str | None, str | None]], draft: GrammarDraft
) -> Expression:
    """A sequence, with `&` between neighbouring blocks whose kinds swap places elsewhere."""
    if not (swapped and isinstance(expression, Series)):
        return expression
    runs = groupby(expression.items, lambda x: _kind(x.name) if isinstance(x, Action) else None)
    blocks: list[tuple[str | None, list[Expression]]] = []
    for kind, run in runs:
        items = list(run)
        if blocks and (blocks[-1][0], kind) in swapped and min(len(blocks[-1][1]), len(items)) > 1:
            parts = [series(blocks.pop()[1]), series(items)]
            blocks.append(
                (None, [draft.any_order(parts, [], 2 * sum(map(draft.arc_count, parts)))])
            )
        else:
            blocks.append((kind, items))
    return series(item for _, items in blocks for item in items)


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
