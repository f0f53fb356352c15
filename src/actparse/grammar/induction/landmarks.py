"""Dealing with actions that come more than once in a trace, but not as a loop."""

from __future__ import annotations

from collections import Counter, defaultdict
from statistics import fmean

from actparse.grammar.induction.traces import Trace, Traces, alphabet, mapped


def common_ends(traces: Traces, noise: float) -> tuple[Trace, Trace]:
    """The labels with which nearly all traces begin, and those with which they then end."""
    head = _common_start(traces, noise)
    return head, _common_start(mapped(traces, lambda t: trimmed(t, head, ())[::-1]), noise)[::-1]


def _common_start(traces: Traces, noise: float) -> Trace:
    start, needed = list[str](), (1 - noise) * traces.total()
    agreeing = list(traces)
    while True:
        found: Counter[str] = Counter()
        for trace in agreeing:
            if len(trace) > len(start):
                found[trace[len(start)]] += traces[trace]
        if not found or found.most_common(1)[0][1] < needed:
            return tuple(start)
        label = found.most_common(1)[0][0]
        agreeing = [trace for trace in agreeing if trace[len(start) : len(start) + 1] == (label,)]
        start.append(label)


def trimmed(trace: Trace, head: Trace, tail: Trace) -> Trace:
    """The trace without those labels of `head` and `tail` that it has at its ends."""
    start, end = 0, len(trace)
    for label in head:
        start += start < end and trace[start] == label
    for label in reversed(tail):
        end -= start < end and trace[end - 1] == label
    return trace[start:end]


def around_landmark(traces: Traces, noise: float, most_variety: float) -> list[Traces]:
    """The traces before, at and after an action that each has once, where the sides vary least."""
    best, found = most_variety, list[Traces]()
    actions = alphabet(traces)
    once: Counter[str] = Counter()
    for trace, times in traces.items():
        once.update({label: times for label, uses in Counter(trace).items() if uses == 1})
    for action in actions:
        if once[action] >= (1 - noise) * traces.total():
            parts = _around(traces, action)
            left, _, right = parts
            labels = sum(len(trace) * times for part in parts for trace, times in part.items())
            drift = (_variety(left) + _variety(right)) / labels
            if drift < best and len({action, *alphabet(left), *alphabet(right)}) == len(actions):
                best, found = drift, parts
    return found


def _around(traces: Traces, action: str) -> list[Traces]:
    having = Counter({trace: times for trace, times in traces.items() if action in trace})
    return [
        mapped(having, lambda trace: trace[: trace.index(action)]),
        Counter({(action,): having.total()}),
        mapped(having, lambda trace: trace[trace.index(action) + 1 :]),
    ]


def _variety(traces: Traces) -> float:
    """How many actions the traces have or lack, against the most usual set of them."""
    having: Counter[str] = Counter()
    for trace, times in traces.items():
        having.update(dict.fromkeys(trace, times))
    return sum(min(times, traces.total() - times) for times in having.values())


def without_rare_repeats(traces: Traces, noise: float) -> Traces:
    """The traces with only the best placed use of each action that seldom comes twice."""
    if not noise:
        return traces
    having: Counter[str] = Counter()
    repeating: Counter[str] = Counter()
    places: dict[str, list[float]] = defaultdict(list)
    for trace, times in traces.items():
        uses = Counter(trace)
        for at, label in enumerate(trace):
            if uses[label] == 1:
                places[label].append(at / len(trace))
        having.update(dict.fromkeys(uses, times))
        repeating.update({label: times for label, count in uses.items() if count > 1})
    usual = {a: fmean(places[a]) for a, times in repeating.items() if times <= noise * having[a]}

    def cleaned(trace: Trace) -> list[str]:
        ranked = sorted(
            (at for at, label in enumerate(trace) if label in usual),
            key=lambda at: -abs(at / len(trace) - usual[trace[at]]),
        )
        kept = {trace[at]: at for at in ranked}
        return [label for at, label in enumerate(trace) if kept.get(label, at) == at]

    return mapped(traces, cleaned) if usual else traces
