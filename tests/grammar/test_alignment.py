import numpy as np
import pytest

from actparse.grammar import Grammar, alignment
from actparse.grammar.alignment import align
from tests.grammar.twin import language, random_grammar_text


def edits(text, labels, **options):
    found = align(Grammar.from_text(f"S -> {text}").graph, list(labels), **options)
    return [edit[:3] for edit in found.edits]


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("a (b & c) d?", "acb", []),
        ("a b c", "ac", [("skipped", "b", 1)]),
        ("a b c", "", [("skipped", label, 0) for label in "abc"]),
        ("a b c", "abbc", [("repeated", "b", 2)]),
        ("a b c", "abac", [("repeated", "a", 2)]),
        ("a b c d", "acbd", [("swapped", "b", 2)]),
        ("a b c d", "dabc", [("swapped", "d", 0)]),
        ("a b? c d", "acdb", [("swapped", "b", 3)]),
        ("a b c", "axbc", [("extra", "x", 1)]),
        ("a b c | x y", "abxc", [("extra", "x", 2)]),
        ("a (b [0.1] | c) d", "ad", [("skipped", "c", 1)]),
        ("(a b c d)+", "acdabcdabbcd", [("skipped", "b", 1), ("repeated", "b", 9)]),
    ],
)
def test_edits(text, labels, expected):
    assert edits(text, labels) == expected


def test_open_ends_and_cycles():
    graph = Grammar.from_text("S -> a b c d e").graph
    found = align(graph, list("de" + "abde" + "abcde" + "ab"), open_start=1, open_end=1, restart=0)
    assert (found.started_late, found.stopped_early, found.cycles) == (True, True, (0, 2, 6, 11))
    assert (found.left_out, found.broken) == (["c"], [])
    plain = align(graph, list("bcde"), open_start=1, open_end=1)
    assert (plain.started_late, plain.stopped_early, plain.left_out) == (False, False, ["a"])


def test_a_tie_believes_the_last_label():
    assert edits("a (b [0.01] | x y) c d", "ac", open_end=0) == [("skipped", "b", 1)]


def distance(first, second):
    """Insertions and deletions."""
    row = list(range(len(second) + 1))
    for label in first:
        above, row = row, [row[0] + 1]
        for index, other in enumerate(second):
            row.append(above[index] if label == other else min(above[index + 1], row[-1]) + 1)
    return row[-1]


def test_cost_is_the_distance_to_the_language():
    rng, checked = np.random.default_rng(0), 0
    for _ in range(120):
        grammar = Grammar.from_text(random_grammar_text(rng))
        labels = list(rng.choice(list("abcx"), rng.integers(4)))
        found, graph = align(grammar.graph, labels), grammar.graph
        way = tuple(graph.actions[graph.arc_action[arc]] for arc in found.paths[0].arcs)
        if len(way) <= 5:
            valid = language(grammar, 5)
            cost = len(way) + len(labels) - 2 * (found.arcs >= 0).sum()
            assert way in valid
            assert cost == min(distance(labels, other) for other in valid)
            checked += 1
    assert checked > 100


def test_blocks_of_the_table_change_nothing(monkeypatch):
    graph = Grammar.from_text("S -> (a (b & c) d?)+").graph
    labels = list(np.random.default_rng(0).choice(list("abcd"), 300))
    whole = align(graph, labels)
    monkeypatch.setattr(alignment, "_TABLE_CELLS", 1)
    pieced = align(graph, labels)
    assert (pieced.edits, pieced.paths) == (whole.edits, whole.paths)
