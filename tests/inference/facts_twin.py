"""Known facts, by checking each listed parse against them."""

import math

import numpy as np

import actparse as ap
from actparse.data.segments import to_frame_labels
from tests.inference.twin import Listed

MIXES = (
    "spans",
    "marks",
    "steps",
    "spans marks",
    "spans steps",
    "marks steps",
    "spans marks steps",
)


def agrees(steps, known, length):
    frames = to_frame_labels(steps, length)
    listed = tuple(label for label, _, _ in steps if label != "background")
    return (
        all(set(frames[start:end]) == {label} for label, start, end in known.spans)
        and all(frames[frame] == label for label, frame in known.marks)
        and known.steps in (None, listed)
    )


def random_known(rng, mix, steps, length, names=()):
    """Facts that are true of `steps`, but for the odd label drawn from `names`."""

    def label(true):
        return str(rng.choice(names)) if rng.random() < 0.1 and names else true

    frames, facts = to_frame_labels(steps, length), {}
    if "spans" in mix:
        start = end = int(rng.integers(length))
        while (
            end < length and frames[end] == frames[start] and (end == start or rng.random() < 0.7)
        ):
            end += 1
        facts["spans"] = [(label(frames[start]), start, end)]
    if "marks" in mix:
        facts["marks"] = [(label(frames[at]), at) for at in rng.integers(length, size=2)]
    if "steps" in mix:
        facts["steps"] = [label(name) for name, _, _ in steps]
    return ap.Known(**facts)


def list_paths(parser, labels, block, open_start, open_end, *, live=False):
    """Every sequence of timed arcs as a `Listed`, and whether the recording cuts it off."""
    graph, length = parser.graph, len(block.frames)
    links = np.zeros((graph.node_count, graph.node_count))
    np.add.at(links, (graph.link_source, graph.link_target), np.exp(graph.link_weight))
    between = np.eye(graph.node_count)
    for node in reversed(range(graph.node_count)):
        between[node] += links[node] @ between
    durations = [parser.durations[graph.actions[action]] for action in graph.arc_action]
    chances = [duration.probabilities(4000) for duration in durations]
    longer = [np.cumsum(table[::-1])[::-1] - table for table in chances]

    def ways(arc, start, weight, early):
        """Each end of an arc, with its weight if it ends there and if it goes on."""
        column, table = graph.arc_action[arc], chances[arc]
        for end in range(start + 1, length + 1):
            score = block.frames[start:end, column].sum()
            score += 0 if early else block.starts[start, column]
            exact, more = table[end - start], longer[arc][end - start]
            if early:
                exact, more = longer[arc][end], longer[arc][end + 1 :].sum()
            share = weight * math.exp(score)
            yield end, share * exact * math.exp(block.ends[end - 1, column]), share * more

    def extend(path, arc, start, weight, early=False):
        for end, ending, going_on in ways(arc, start, weight, early):
            timed, node = [*path, (arc, start, end)], graph.arc_exit[arc]
            if end == length:
                yield timed, ending * (1 if live else between[node, graph.final]), False
                yield timed, going_on * open_end[arc], True
            elif ending:
                yield from onward(timed, node, end, ending)

    def onward(path, node, start, weight):
        for arc in np.flatnonzero(between[node, graph.arc_entry]).tolist():
            yield from extend(path, arc, start, weight * between[node, graph.arc_entry[arc]])

    found = list(onward([], 0, 0, 1.0))
    for arc in np.flatnonzero(open_start).tolist():
        begun = extend([], arc, 0, open_start[arc] / durations[arc].mean, early=True)
        found += [(path, weight, True) for path, weight, _ in begun]
    return [
        (Listed(math.log(weight), labels.segments(path), [], (0, length)), path, cut)
        for path, weight, cut in found
        if weight > 0
    ]
