"""Splitting the actions of some traces into groups: exclusive, consecutive or in any order.

Each split tolerates a share `noise` of traces that break it.
"""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.grammar.induction.traces import Traces, alphabet
from actparse.grammar.settings import InductionSettings

Groups = list[list[str]]


def tolerance(noise: float, count: float, settings: InductionSettings) -> float:
    """The share of `count` traces to overlook: with any noise and enough traces, at least one."""
    return max(noise, 1.001 / count) if noise and count >= settings.outlier_traces else noise


class OrderRelations:
    """Where each action first and last occurs in each distinct trace."""

    def __init__(self, traces: Traces, noise: float, settings: InductionSettings) -> None:
        self._settings = settings
        self.actions, self.noise = alphabet(traces), tolerance(noise, traces.total(), settings)
        self._rare = tolerance(min(noise, settings.rare_share), traces.total(), settings)
        self.times = np.array(list(traces.values()), dtype=float)
        number = {action: index for index, action in enumerate(self.actions)}
        self.first = np.full((len(traces), len(number)), np.inf)
        self.last = np.full_like(self.first, -np.inf)
        self.neighbours: Counter[tuple[int, int]] = Counter()
        for row, (trace, times) in enumerate(traces.items()):
            labels = [number[label] for label in trace]
            for at, label in enumerate(labels):
                self.last[row, label] = at
                self.first[row, labels[~at]] = len(labels) - 1 - at
            for pair in set(pairwise(labels)):
                self.neighbours[pair] += times
        self.present = self.last >= 0
        self.together = (self.present.T * self.times) @ self.present

    def exclusive(self) -> Groups:
        """Groups that do not occur in one trace."""
        support = self.together.diagonal()
        linked = self.together > self.noise * np.minimum.outer(support, support)
        return self._named(_closure(linked).argmax(axis=1))

    def consecutive(self) -> Groups:
        """Groups that come one after another, where actions that are left out together are one."""
        before = self._before(self.first, self.last)
        reach = _closure(
            (before > self.noise * self.times.sum()) | (before >= before.T) & (before > 0)
        )
        ranked = np.argsort(reach.sum(axis=0) - reach.sum(axis=1), kind="stable")
        ordered = (reach & ~reach.T)[np.ix_(ranked, ranked)]
        cuts = [at for at in range(1, len(ranked)) if ordered[:at, at:].all()]
        groups = [group.tolist() for group in np.split(ranked, cuts)]
        return [[self.actions[a] for a in sorted(group)] for group in self._join_optional(groups)]

    def blocks(self) -> Groups:
        """The largest groups, short of all, that are each done without a break."""
        block = np.arange(len(self.actions))
        seeds = [(a, a) for a in np.flatnonzero((self.last > self.first).any(axis=0)).tolist()]
        # Alternatives for one place never meet, though they are common enough to have done so.
        support = self.together.diagonal()
        needed = self._settings.exclusive_meetings * self.times.sum()
        alternatives = (self.together == 0) & (np.outer(support, support) >= needed)
        pairs = [pair for pair, _ in self.neighbours.most_common(4 * len(block))]
        refused = set()
        for a, b in [*seeds, *pairs, *np.argwhere(np.triu(alternatives)).tolist()]:
            if (a != b and block[a] == block[b]) or (block[a], block[b]) in refused:
                continue
            members = self._unbroken((block == block[a]) | (block == block[b]), block)
            if not members.all():
                block[members] = members.argmax()
            elif a == b:
                return [self.actions]
            else:
                refused |= {(block[a], block[b]), (block[b], block[a])}
        return self._named(block)

    def precedence(self, groups: Groups) -> Floats:
        """In how many traces the group of the row begins before that of the column."""
        columns = [[self.actions.index(action) for action in group] for group in groups]
        first = np.column_stack([self.first[:, members].min(axis=1) for members in columns])
        return self._before(first, np.where(np.isfinite(first), first, -np.inf))

    def _before(self, first: Floats, last: Floats) -> Floats:
        return np.array([self.times @ (column[:, None] < last) for column in first.T])

    def _unbroken(self, members: Bools, block: Ints) -> Bools:
        """`members` with the blocks that come between them."""
        while not members.all():
            begin = self.first[:, members].min(axis=1, keepdims=True)
            end = self.last[:, members].max(axis=1, keepdims=True)
            between = (self.first < end) & (self.last > begin) & ~members
            allowed = self.noise * (self.times @ (end > begin)).item()
            if self.times @ between.any(axis=1) <= allowed:
                break
            intrusions = self.times @ between
            worst = (intrusions > allowed) | (intrusions == intrusions.max())
            members = members | (block[:, None] == block[worst]).any(axis=1)
        return members

    def _join_optional(self, groups: list[list[int]]) -> list[list[int]]:
        """Join to each optional group the neighbours that do not occur without it."""
        present = [self.present[:, group].any(axis=1) for group in groups]

        def needs(other: int, pivot: int) -> bool:
            alone = self.times @ (present[other] & ~present[pivot])
            return alone <= self.noise * (self.times @ present[other])

        label = list(range(len(groups)))
        free = set(label)
        for pivot in sorted(free, key=lambda index: -(self.times @ present[index])):
            absent = self.times @ ~present[pivot]
            if pivot in free and absent > self._rare * self.times.sum():
                free.remove(pivot)
                for direction in (-1, 1):
                    other = pivot + direction
                    while other in free and needs(other, pivot):
                        # A rarer neighbour may have been absent too by chance.
                        chance = 1 - self.times @ present[other] / (self.times @ present[pivot])
                        if chance > 0 and chance**absent > self._settings.joint_absence_chance:
                            break
                        label[other] = pivot
                        free.remove(other)
                        other += direction
        joined: dict[int, list[int]] = {}
        for key, group in zip(label, groups, strict=True):
            joined.setdefault(key, []).extend(group)
        return list(joined.values()) if len(joined) > 1 else groups

    def _named(self, labels: Ints) -> Groups:
        groups: dict[int, list[str]] = {}
        for action, label in zip(self.actions, labels.tolist(), strict=True):
            groups.setdefault(label, []).append(action)
        return list(groups.values())


def _closure(related: Bools) -> Bools:
    """The reflexive and transitive closure."""
    reach = related | np.eye(len(related), dtype=bool)
    while True:
        matrix = reach.astype(np.float32)
        further = matrix @ matrix > 0
        if (further == reach).all():
            return reach
        reach = further


def precedences(
    before: Floats, noise: float, sizes: list[int], most_arcs: int, settings: InductionSettings
) -> tuple[list[tuple[int, int]], int] | None:
    """The pairs for `where`, none implied by others, and the arcs that the group then needs.

    A pair needs enough evidence, unless parts of these `sizes` would need too many arcs without
    it. The result is None if they do anyway.
    """
    z_scores = (before - before.T) / np.sqrt(np.maximum(before + before.T, 1))
    holds = (noise * (before + before.T) >= before.T) & (z_scores > 0)
    for least in settings.order_scores:
        reach = _closure(holds & (z_scores > least))
        strict = reach & ~reach.T
        if (arcs := _count_arcs(strict, sizes, most_arcs)) <= most_arcs:
            implied = strict.astype(np.float32) @ strict.astype(np.float32) > 0
            return [(a, b) for a, b in np.argwhere(strict & ~implied).tolist()], arcs
    return None


def _count_arcs(strict: Bools, sizes: list[int], most: int) -> int:
    """The arcs between the sets of finished parts. Counting stops past `most`."""
    needs = [sum(1 << a for a in np.flatnonzero(column).tolist()) for column in strict.T]
    pending, seen, arcs = [0], {0}, 0
    for done in pending:
        for part, need in enumerate(needs):
            if not done >> part & 1 and not need & ~done:
                arcs += sizes[part]
                if (after := done | 1 << part) not in seen:
                    seen.add(after)
                    pending.append(after)
        if arcs > most:
            break
    return arcs
