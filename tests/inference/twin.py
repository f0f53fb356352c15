"""Inference by listing every derivation with every timing."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

import actparse as ap
from tests.grammar.twin import derivations, random_grammar_text

KINDS = ("mild", "sharp", "impossible", "unobserved")


@dataclass
class Case:
    grammar: ap.Grammar
    durations: dict
    frames: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    intervals: dict

    @property
    def actions(self):
        return list(self.durations)

    @property
    def parser(self):
        return ap.Parser(self.grammar, self.durations)

    @property
    def evidence(self):
        return ap.Evidence(self.actions, self.frames, self.starts, self.ends, self.intervals)

    def score(self, action, start, end):
        """The evidence for an action on `[start, end)`, as far as it was observed."""
        column, seen = self.actions.index(action), len(self.frames)
        terms = [*self.starts[start : start + 1, column], *self.frames[start:end, column]]
        if end <= seen:
            terms.append(self.ends[end - 1, column])
            if action in self.intervals:
                terms.append(self.intervals[action][start, end])
        return sum(term for term in terms if not math.isnan(term))


def random_scores(rng, shape, kind):
    scores = rng.normal(size=shape)
    if kind == "sharp":
        scores *= rng.choice([1, 300, 5000, 50_000], size=shape)
    if kind == "impossible":
        scores[rng.random(shape) < 0.06] = -np.inf
    if kind == "unobserved":
        scores[rng.random(shape) < 0.3] = np.nan
    return scores


def random_duration(rng, longest, tails=True):
    """With a hard minimum, holes, and a hard end or a tail. It sums to 1."""
    table = rng.random(rng.integers(2, longest + 2)) + 0.05
    table[:-1] *= rng.random(len(table) - 1) > 0.25
    table[0] = 0
    duration = ap.Duration(table, rng.choice([0, 0, 0.5]) if tails else 0)
    return ap.Duration(duration.table / duration.total, duration.decay)


def random_case(rng, length, kind, *, loops=True, tails=True, longest=3):
    grammar = ap.Grammar.from_text(random_grammar_text(rng, loops=loops))
    actions = list(grammar.actions)
    durations = {action: random_duration(rng, longest, tails) for action in actions}
    columns = [random_scores(rng, (length, len(actions)), kind) for _ in range(3)]
    intervals = {
        action: random_scores(rng, (length + 1, length + 1), kind)
        for action in actions
        if rng.random() < 0.3
    }
    return Case(grammar, durations, *columns, intervals)


def timings(case, actions, start, last):
    """Each way for `actions` to follow one another from `start` to `last` at the latest."""
    if not actions:
        yield (start,), 0.0
        return
    chances = case.durations[actions[0]].probabilities(last - start + 1)
    for length in np.flatnonzero(chances).tolist():
        own = math.log(chances[length]) + case.score(actions[0], start, start + length)
        for boundaries, rest in timings(case, actions[1:], start + length, last):
            yield (start, *boundaries), own + rest


@dataclass
class Listed:
    log_weight: float
    steps: list
    rules: list
    span: tuple

    def of(self, name):
        return sorted((s, e) for label, s, e in self.steps + self.rules if label == name)


def list_parses(case, start_weights, end_weights):
    last, parses = len(end_weights) - 1, []
    for actions, probability, spans in derivations(case.grammar, last):
        for start in np.flatnonzero(start_weights).tolist():
            for at, score in timings(case, actions, start, last):
                prior = probability * start_weights[start] * end_weights[at[-1]]
                if prior > 0 and score > -np.inf:
                    steps = list(zip(actions, at[:-1], at[1:], strict=True))
                    rules = [(rule, at[first], at[end]) for rule, first, end in spans]
                    parses.append(Listed(math.log(prior) + score, steps, rules, (at[0], at[-1])))
    return parses


def shares(parses):
    logs = np.array([parse.log_weight for parse in parses])
    return np.exp(logs - logsumexp(logs))


def posterior(parses, name, length):
    """The joint table, the activity and the chance of happening."""
    joint, active, happens = np.zeros((length + 1, length + 1)), np.zeros(length), 0.0
    for parse, share in zip(parses, shares(parses), strict=True):
        happens += share * bool(spans := parse.of(name))
        for start, end in spans:
            joint[start, end] += share
            active[start:end] += share
    return joint, active, happens


def by_steps(parses):
    totals = defaultdict(float)
    for parse, share in zip(parses, shares(parses), strict=True):
        totals[tuple(parse.steps)] += share
    return totals


def plain_forward(graph, durations, frames, add):
    """(T + 1, nodes) by the textbook recurrence, for recordings too long to enumerate."""
    length = len(frames)
    logs = [durations[action].log_probabilities(length + 1) for action in graph.actions]
    nodes = np.full((length + 1, graph.node_count), -np.inf)
    nodes[0, 0] = 0
    links = list(zip(graph.link_source, graph.link_target, graph.link_weight, strict=True))
    for end in range(length + 1):
        inside = np.cumsum(np.nan_to_num(frames[:end], neginf=-np.inf)[::-1], axis=0)[::-1]
        for step, action in enumerate(graph.arc_action if end else ()):
            terms = nodes[:end, graph.arc_entry[step]] + inside[:, action] + logs[action][end:0:-1]
            nodes[end, graph.arc_exit[step]] = add.reduce(terms)
        for source, target, weight in links:
            nodes[end, target] = add(nodes[end, target], nodes[end, source] + weight)
    return nodes
