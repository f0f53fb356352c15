"""Grouping traces into variants of a task by the actions that they have."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.grammar.induction.traces import Trace, Traces, alphabet
from actparse.grammar.settings import InductionSettings

# Merging takes time that is quadratic in the groups that it begins with.
_MOST_SETS = 300


def find_variants(traces: Traces, settings: InductionSettings) -> dict[Trace, int]:
    """A variant's number for each trace.

    Groups merge for as long as that raises the marginal likelihood of a mixture in which each
    action of a variant is present or absent independently.
    """
    distinct = list(traces)
    actions = alphabet(distinct)
    present = np.array([[action in found for action in actions] for found in map(set, distinct)])
    # Actions that always come together are one piece of evidence.
    sets, member = np.unique(np.unique(present, axis=1), axis=0, return_inverse=True)
    member = member.ravel()
    # Copies of a trace are often one performance, or one person's habit.
    times = np.sqrt(list(traces.values()))
    sizes = np.bincount(member, times)
    if len(sets) > _MOST_SETS:
        seeds = sets[:: -(-len(sets) // _MOST_SETS)].astype(float)
        nearest = (sets @ (1 - seeds.T) + ~sets @ seeds.T).argmin(axis=1)
    else:
        nearest = np.arange(len(sets))
    having = np.zeros((nearest.max() + 1, sets.shape[1]))
    np.add.at(having, nearest, sets * sizes[:, None])
    member = nearest[member]
    merged = _merged(having, np.bincount(member, times).astype(float), settings)
    return dict(zip(distinct, merged[member].tolist(), strict=True))


def _merged(having: Floats, size: Floats, settings: InductionSettings) -> Ints:
    """The group that each group ends up in. `having` is (groups, actions); both arrays change."""
    from scipy.special import betaln, gammaln

    prior, member = settings.variant_prior, np.arange(len(size))

    def evidence(having: Floats, size: Floats) -> Floats:
        columns = betaln(having + prior, size[:, None] - having + prior) - betaln(prior, prior)
        return columns.sum(axis=1) + gammaln(size) - settings.variant_cost

    own = evidence(having, size)

    def gains_of(group: int) -> Floats:
        gains = evidence(having + having[group], size + size[group]) - own - own[group]
        return np.where(alive & (np.arange(len(size)) != group), gains, -np.inf)

    alive = np.ones(len(size), dtype=bool)
    gains = np.array([gains_of(group) for group in range(len(size))])
    while gains.max() > 0:
        kept, gone = divmod(int(gains.argmax()), len(size))
        having[kept] += having[gone]
        size[kept] += size[gone]
        member[member == gone], alive[gone] = kept, False
        own[kept] = evidence(having[[kept]], size[[kept]])[0]
        gains[gone] = gains[:, gone] = -np.inf
        gains[kept] = gains[:, kept] = gains_of(kept)
    return member
