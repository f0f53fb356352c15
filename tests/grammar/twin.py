"""Random grammars, and their derivations found the slow way, with no use of the compiler."""

from collections import defaultdict
from math import exp
from typing import NamedTuple

from actparse import GrammarError
from actparse.grammar import Grammar
from actparse.grammar.tree import Action, AnyOrder, Call, Choice, Repeat, Series


class Derivation(NamedTuple):
    """`spans` has a sorted (rule, first, end) for each occurrence, as a range of `actions`."""

    actions: tuple
    probability: float
    spans: tuple


def random_grammar_text(rng, actions="abc", *, loops=True, depth=2):
    """Text of a valid grammar, with empties, &, where, weights, and loops and tail recursion."""
    while True:
        text = _Writer(rng, list(actions), loops).grammar(depth)
        try:
            Grammar.from_text(text)
        except GrammarError:
            continue
        return text


class _Writer:
    def __init__(self, rng, actions, loops):
        self.rng, self.actions, self.loops = rng, actions, loops

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def grammar(self, depth):
        rules = ["S", "P", self.pick(["Q", "Q", "_q"])][: self.rng.integers(1, 4)]
        lines = []
        for index, rule in enumerate(rules):
            body = self.expression(depth if index == 0 else depth - 1, rules[index + 1 :])
            if self.loops and self.rng.random() < 0.35:
                body = f"{self.pick(self.actions)} {self.pick(rules)} | {body}"
            lines.append(f"{rule} -> {body}")
        return "\n".join(lines)

    def expression(self, depth, rules):
        names = self.actions + rules * 2
        if depth <= 0:
            return "()" if self.rng.random() < 0.12 else self.pick(names)
        first, second = (self.expression(depth - self.pick([1, 1, 2]), rules) for _ in range(2))
        counts = ["?", "?", "{2}", "{0,2}", "{1,3}"] + ["*", "+", "{2,}"] * self.loops
        parts = list(self.rng.permutation(sorted(set(names))))[:3]
        order = " < ".join(self.rng.permutation(parts)[:2])
        return self.pick(
            [
                f"{first} {second}",
                f"{first} {second}",
                f"({first} | {second})",
                f"({first} [{self.rng.integers(1, 9) / 10}] | {second})",
                f"({first} [2] | {second} [3] | {self.pick(names)} [{self.pick([0, 1])}])",
                f"({first}){self.pick(counts)}",
                f"({first}){self.pick(counts)} {second}",
                f"({first} & {second})",
                f"({' & '.join(parts)} where {order})",
            ]
        )


def derivations(grammar, most):
    """Every derivation of at most `most` actions. Those that look alike are not merged."""
    walker = _Walker(grammar.tree)
    found = walker.expand(Call(next(iter(grammar.tree))), 0, most, None, None)
    return [Derivation(actions, p, tuple(sorted(spans))) for actions, p, spans in found]


def language(grammar, most):
    """The probability of each sequence of at most `most` actions."""
    totals = defaultdict(float)
    for derivation in derivations(grammar, most):
        totals[derivation.actions] += derivation.probability
    return dict(totals)


class _Walker:
    def __init__(self, tree):
        self.tree = tree
        self.used = self.reach(next(iter(tree)))

    def calls(self, expression, last=True):
        match expression:
            case Call(name):
                return [(name, last)]
            case Series(items):
                inner = [(x, last and i == len(items) - 1) for i, x in enumerate(items)]
            case Choice(options):
                inner = [(option, last) for option in options]
            case Repeat(body, _, most):
                inner = [(body, last and most == 1)]
            case AnyOrder(parts):
                inner = [(part, False) for part in parts]
            case _:
                inner = []
        return [call for pair in inner for call in self.calls(*pair)]

    def reach(self, rule):
        reached = [rule]
        for name in reached:
            reached += {callee for callee, _ in self.calls(self.tree[name])} - set(reached)
        return reached

    def is_state(self, caller, rule):
        cycle = {other for other in self.reach(rule) if rule in self.reach(other)}
        entries = {
            callee
            for outsider in set(self.used) - cycle
            for callee, last in self.calls(self.tree[outsider])
            if last and callee in cycle
        }
        return caller in cycle or len(entries) > 1

    def expand(self, expression, at, most, caller, inside):
        """From action number `at`. `caller` is the rule that this ends, if it ends one."""
        match expression:
            case Action(name):
                if at < most:
                    yield (name,), 1.0, ()
            case Call(name):
                silent = name.startswith("_") or name == inside
                moment = not silent and caller is not None and self.is_state(caller, name)
                around = inside if silent or moment else name
                for actions, p, spans in self.expand(self.tree[name], at, most, name, around):
                    span = (name, at, at if moment else at + len(actions))
                    yield actions, p, spans if silent else (span, *spans)
            case Series(()):
                yield (), 1.0, ()
            case Series((only,)):
                yield from self.expand(only, at, most, caller, inside)
            case Series((first, *rest)):
                for actions, p, spans in self.expand(first, at, most, None, inside):
                    later = self.expand(
                        Series(tuple(rest)), at + len(actions), most, caller, inside
                    )
                    for more, q, others in later:
                        yield actions + more, p * q, spans + others
            case _:
                passes = isinstance(expression, Choice) or getattr(expression, "most", 0) == 1
                for option, weight in _options(expression, most - at):
                    if weight > 0:
                        ends = caller if passes else None
                        for actions, p, spans in self.expand(option, at, most, ends, inside):
                            yield actions, p * weight, spans


def _options(expression, room):
    match expression:
        case Choice(options, weights, raw):
            given = [weight for weight in weights if weight is not None]
            rest = 1 if raw else (1 - sum(given)) / max(len(weights) - len(given), 1)
            weights = [rest if weight is None else weight for weight in weights]
            total = 1 if raw else sum(weights)
            return [(x, weight / total) for x, weight in zip(options, weights, strict=True)]
        case Repeat(body, least, None):
            return [(Series((body,) * n), 0.5 ** (n - least + 1)) for n in range(least, room + 1)]
        case Repeat(body, least, most):
            return [(Series((body,) * n), 1 / (most - least + 1)) for n in range(least, most + 1)]
        case AnyOrder(parts, before):
            orders = [((), 1.0)]
            for _ in parts:
                longer = []
                for done, p in orders:
                    left = [index for index in range(len(parts)) if index not in done]
                    ready = [j for j in left if not any((i, j) in before for i in left)]
                    longer += [((*done, index), p / len(ready)) for index in ready]
                orders = longer
            return [(Series(tuple(parts[index] for index in order)), p) for order, p in orders]


def graph_paths(graph, most):
    """Every path of at most `most` steps, as its steps, its weight and its (node, position)s."""
    step_at = {node: step for step, node in enumerate(graph.arc_entry.tolist())}
    links = defaultdict(list)
    for link in zip(graph.link_source, graph.link_target, graph.link_weight, strict=True):
        links[link[0]].append((link[1], exp(link[2])))
    pending = [(0, (), 1.0, ())]
    while pending:
        node, steps, weight, visits = pending.pop()
        visits += ((node, len(steps)),)
        if node == graph.final:
            yield steps, weight, visits
        if node in step_at and len(steps) < most:
            step = step_at[node]
            pending.append((graph.arc_exit[step], (*steps, step), weight, visits))
        pending += [(target, steps, weight * share, visits) for target, share in links[node]]


def graph_language(graph, most):
    """The weight of each sequence of at most `most` actions."""
    totals = defaultdict(float)
    for steps, weight, _ in graph_paths(graph, most):
        totals[tuple(graph.actions[graph.arc_action[step]] for step in steps)] += weight
    return dict(totals)
