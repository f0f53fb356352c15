"""Checks on a set of rules, and what the compiler needs to know about their calls."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Set
from graphlib import CycleError, TopologicalSorter

from actparse.grammar.limits import MAX_ARCS, MAX_NODES
from actparse.grammar.tree import (
    Action,
    Call,
    Choice,
    Expression,
    LocatedError,
    Place,
    Repeat,
    Rules,
    Series,
    children,
    is_helper,
    walk,
)

# Past these, the rules are the states of an automaton, and nesting them would only copy arcs.
_LONGEST_TAIL_CHAIN = 50
_ROUTES_PER_TAIL_CALL = 8


class Analysis:
    """Raises `LocatedError` unless the rules can be compiled. Unused rules are left alone."""

    def __init__(self, rules: Rules, places: Mapping[str, Place]) -> None:
        self.rules, self.start = rules, next(iter(rules))
        self._places = places
        self._calls = {name: list(_calls(body, True)) for name, body in rules.items()}
        self._callees = {
            name: list(dict.fromkeys(call.name for call, _ in calls))
            for name, calls in self._calls.items()
        }
        self._callers: dict[str, list[str]] = defaultdict(list)
        self._cycles = self._find_cycles()
        self._cycle_of = {name: index for index, group in enumerate(self._cycles) for name in group}
        self.used = [name for name in rules if name in self._cycle_of]
        self._check_recursion()
        self._check_endings()
        self._check_loops()
        self._check_length()
        self._states = self._find_states()

    def is_jump(self, caller: str, callee: str) -> bool:
        """Whether this tail call moves between states, instead of nesting one rule in another."""
        return callee in self._states or self._cycle_of[caller] == self._cycle_of[callee]

    def _find_cycles(self) -> list[list[str]]:
        """The used rules in groups that call each other, callees first (Kosaraju's method).

        Every grammar comes through here, and importing SciPy's version would slow every start.
        """
        finished, seen = [], {self.start}
        stack = [(self.start, iter(self._callees[self.start]))]
        while stack:
            name, callees = stack[-1]
            for callee in callees:
                self._callers[callee].append(name)
                if callee not in seen:
                    seen.add(callee)
                    stack.append((callee, iter(self._callees[callee])))
                    break
            else:
                finished.append(stack.pop()[0])
        groups = []
        for name in reversed(finished):
            if name in seen:
                seen.remove(name)
                groups.append(group := [name])
                for member in group:
                    found = [caller for caller in self._callers[member] if caller in seen]
                    seen.difference_update(found)
                    group += found
        return groups[::-1]

    def _check_recursion(self) -> None:
        for name in self.used:
            for call, tail in self._calls[name]:
                if not tail and self._cycle_of[call.name] == self._cycle_of[name]:
                    cycle = " -> ".join([name, *self._route(call.name, name)])
                    raise LocatedError(
                        f"The cycle {cycle} is not tail recursion: here more can follow "
                        f"{call.name}. Write it as a loop: `{name} -> {name} a | b` is "
                        f"`{name} -> b a*`, and `{name} -> a {name} b | c` is at best "
                        f"`{name} -> a* c b*`.",
                        call.place,
                    )

    def _route(self, source: str, target: str) -> list[str]:
        came_from, reached = {source: source}, [source]
        for name in reached:
            for callee in self._callees[name]:
                if callee not in came_from:
                    came_from[callee] = name
                    reached.append(callee)
        route = [target]
        while route[-1] != source:
            route.append(came_from[route[-1]])
        return route[::-1]

    def _settle(self, holds: Callable[[Expression, Set[str]], bool]) -> set[str]:
        """The rules for which something holds, given the others for which it does."""
        found: set[str] = set()
        pending = deque(name for group in self._cycles for name in group)
        waiting = set(pending)
        while pending:
            waiting.remove(name := pending.popleft())
            if holds(self.rules[name], found):
                found.add(name)
                again = [c for c in self._callers[name] if c not in found and c not in waiting]
                waiting.update(again)
                pending += again
        return found

    def _check_endings(self) -> None:
        ending = self._settle(lambda body, known: _can_finish(body, known, with_actions=True))
        for group in self._cycles:
            for name in group:
                if name not in ending:
                    raise LocatedError(
                        f"{name} can never finish. Give it a way out, such as `| ()`.",
                        self._places.get(name),
                    )

    def _check_loops(self) -> None:
        empty = self._settle(_can_finish)
        for found in walk(*(self.rules[name] for name in self.used)):
            if isinstance(found, Repeat) and found.most is None and _can_finish(found.body, empty):
                raise LocatedError(
                    "The body of this loop can be empty, so it could go round without any "
                    "action. Make one action in it required: `(a?)*` is `a*`.",
                    found.place,
                )
        first = {name: set(_first_calls(self.rules[name], empty)) for name in self.used}
        try:
            TopologicalSorter({name: sorted(calls) for name, calls in first.items()}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise LocatedError(
                f"The cycle {' -> '.join(cycle)} can go round without any action. "
                "Put a required action before the call.",
                self._places.get(cycle[0]),
            ) from None

    def _check_length(self) -> None:
        """Refuse at once what must be too large. The compiler counts the rest as it goes."""
        for per_call, limit in ((0, MAX_ARCS), (1, MAX_NODES)):
            lengths: dict[str, int] = {}
            for group in self._cycles:
                known: dict[int, int] = {}
                found = {n: _length(self.rules[n], lengths, known) + per_call for n in group}
                lengths.update(found)
                for name, length in found.items():
                    if length > limit:
                        raise too_large(self._places.get(name))

    def _find_states(self) -> set[str]:
        tails = {
            name: {call.name for call, tail in self._calls[name] if tail} for name in self.used
        }
        states: set[str] = set()
        routes: list[int] = [0] * len(self._cycles)
        depth, call_count = routes.copy(), 0
        for index in reversed(range(len(self._cycles))):
            group = self._cycles[index]
            entries = [
                (caller, name)
                for name in group
                for caller in self._callers[name]
                if name in tails[caller] and self._cycle_of[caller] != index
            ]
            if len({name for _, name in entries}) > 1:
                states.update(group)
            above = {self._cycle_of[caller] for caller, _ in entries}
            routes[index] = sum(routes[other] for other in above) or 1
            depth[index] = max((depth[other] for other in above), default=0) + 1
            if all(map(is_helper, group)):
                routes[index] = max((routes[other] for other in above), default=1)
                depth[index] -= 1
            routes[index] = min(routes[index], MAX_NODES)
            call_count += max(len(above), 1)
        if max(depth) > _LONGEST_TAIL_CHAIN or sum(routes) > _ROUTES_PER_TAIL_CALL * call_count:
            states.update(name for name in self.used if tails[name])
        return states


def too_large(place: Place) -> LocatedError:
    """The complaint about a grammar that is past the limits on its graph."""
    return LocatedError(
        f"The grammar is too large: it needs more than {MAX_ARCS:,} arcs, or too many moves "
        "between them. Write a large count as + or *, and split a wide & group or order its "
        "parts with `where`.",
        place,
        limit=True,
    )


def _calls(expression: Expression, tail: bool) -> Iterator[tuple[Call, bool]]:
    """Each call, and whether it is the last thing that its rule does."""
    match expression:
        case Call():
            yield expression, tail
        case Series(items):
            for index, item in enumerate(items, 1):
                if not isinstance(item, Action):
                    yield from _calls(item, tail and index == len(items))
        case _:
            passes = isinstance(expression, Choice) or (
                isinstance(expression, Repeat) and expression.most == 1
            )
            for child in children(expression):
                yield from _calls(child, tail and passes)


def _possible(expression: Expression) -> Iterator[Expression]:
    """The children that can occur."""
    if isinstance(expression, Choice):
        pairs = zip(expression.options, expression.weights, strict=True)
        return (option for option, weight in pairs if weight != 0)
    never = isinstance(expression, Repeat) and expression.most == 0
    return iter(() if never else children(expression))


def _can_finish(expression: Expression, rules: Set[str], with_actions: bool = False) -> bool:
    """Whether there is a way through that calls only `rules`."""
    match expression:
        case Action():
            return with_actions
        case Call(name):
            return name in rules
        case Repeat(least=0):
            return True
    ways = (_can_finish(child, rules, with_actions) for child in _possible(expression))
    return any(ways) if isinstance(expression, Choice) else all(ways)


def _first_calls(expression: Expression, empty: Set[str]) -> Iterator[str]:
    """The rules that can be called before any action."""
    if isinstance(expression, Call):
        yield expression.name
    for child in _possible(expression):
        yield from _first_calls(child, empty)
        if isinstance(expression, Series) and not _can_finish(child, empty):
            return


def _length(expression: Expression, rules: Mapping[str, int], known: dict[int, int]) -> int:
    """The number of actions on the longest way through that takes no loop."""
    if isinstance(expression, Action):
        return 1
    if isinstance(expression, Call):
        return rules.get(expression.name, 0)
    if id(expression) not in known:
        lengths = [_length(child, rules, known) for child in _possible(expression)]
        length = max(lengths) if isinstance(expression, Choice) else sum(lengths)
        if isinstance(expression, Repeat):
            copies = max(expression.least, 1) if expression.most is None else expression.most
            if copies * max(length, 1) > MAX_NODES or copies > MAX_ARCS:
                raise too_large(expression.place)
            length *= copies
        known[id(expression)] = length
    return known[id(expression)]
