"""Saying why nothing explains a recording."""

from __future__ import annotations

import math
from graphlib import CycleError, TopologicalSorter

import numpy as np

from actparse.errors import NoParseError
from actparse.inference._passes import ParseProblem
from actparse.inference.network import IntervalNetwork


def check_long_enough(problem: ParseProblem) -> None:
    """Refuse at once a recording that is shorter than any parse."""
    network, length = problem.network, len(problem.evidence)
    can_be_cut = problem.earlier is not None or problem.later is not None
    # The shortest parse takes no arc twice, so most recordings need no search.
    if can_be_cut or length >= network.shortest_arcs.sum():
        return
    if length < (shortest := network.shortest_task) < math.inf:
        raise NoParseError(
            f"The recording has {length} frames, but the shortest parse needs {shortest:.0f}. "
            "Allow shorter durations, or make steps optional."
        )


def no_parse_error(problem: ParseProblem) -> NoParseError:
    """The likeliest cause of a total weight of 0."""
    if problem.explain:
        return problem.explain()
    longest, length = _longest_task(problem.network), len(problem.evidence)
    begins, finishes = (np.flatnonzero(w > -np.inf) for w in (problem.begins, problem.finishes))
    span = finishes[0] - begins[-1] if len(begins) and len(finishes) else 0
    if span > longest:
        return NoParseError(
            f"The task must cover {span} of the recording's {length} frames, but the longest "
            f"parse has {longest:.0f}. Allow longer durations, or pass start_weights and "
            "end_weights to find the task inside the recording."
        )
    for begin, end in problem.blocks:
        frames = problem.evidence.block(begin, end).frames
        if (barred := np.isneginf(frames[:, problem.column]).all(1)).any():
            return NoParseError(
                f"Every action scores minus infinity at frame {begin + barred.argmax()}. "
                "Use NaN for a frame that was not observed."
            )
    return NoParseError(
        f"No parse explains the {length} frames: each one that the grammar allows meets a score "
        "of minus infinity, a length of probability 0, or a start or end weight of 0. "
        "Use finite scores, or durations with a tail."
    )


def _longest_task(network: IntervalNetwork) -> float:
    graph = network.graph
    ways_in: dict[int, dict[int, float]] = {node: {} for node in range(graph.node_count)}
    for source, target in zip(graph.link_source, graph.link_target, strict=True):
        ways_in[target][source] = 0.0
    for arc, action in enumerate(graph.arc_action):
        ways_in[graph.arc_exit[arc]][graph.arc_entry[arc]] = network.durations[action].longest
    longest: dict[int, float] = {}
    try:
        for node in TopologicalSorter(ways_in).static_order():
            longest[node] = max((longest[way] + n for way, n in ways_in[node].items()), default=0)
    except CycleError:
        return math.inf
    return longest[graph.final]
