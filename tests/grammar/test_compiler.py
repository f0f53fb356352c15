import json
import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest

from actparse import GrammarError, LimitError
from actparse.grammar import Grammar
from tests.grammar.twin import (
    derivations,
    graph_language,
    graph_paths,
    language,
    random_grammar_text,
)


def steps(text):
    return len(Grammar.from_text(text).graph.arc_action)


def spans_of(graph, visits):
    spans = []
    for rule in graph.rules:
        starts = [at for node, at in visits if node in graph.opens[rule]]
        ends = [at for node, at in visits if node in graph.closes[rule]]
        spans += [(rule, *span) for span in zip(starts, ends, strict=True)]
    return tuple(sorted(spans))


def assert_graph_matches_tree(grammar, most):
    graph, expected, found = grammar.graph, defaultdict(float), defaultdict(float)
    for actions, probability, spans in derivations(grammar, most):
        expected[actions, spans] += probability
    for path, weight, visits in graph_paths(graph, most):
        spans = spans_of(graph, visits)
        found[tuple(graph.actions[graph.arc_action[step]] for step in path), spans] += weight
        for at, step in enumerate(path):
            around = {rule for rule, start, end in spans if start <= at < end}
            assert set(graph.arc_rules[step]) == around
    assert found == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_random_graphs_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        grammar = Grammar.from_text(random_grammar_text(rng))
        assert_graph_matches_tree(grammar, 4)
        assert Grammar.from_text(str(grammar)) == grammar


def test_conformance_grammars_match_enumeration(shared):
    paths = sorted((shared / "conformance").glob("*.json"))
    assert paths
    for path in paths:
        case = json.loads(path.read_text())
        grammar = Grammar.from_text(case["grammar"])
        assert {*grammar.actions, *grammar.rules} == set(case["expected"])
        assert_graph_matches_tree(grammar, 5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("S -> a b? | c", {"ab": 1 / 4, "a": 1 / 4, "c": 1 / 2}),
        ("S -> a [0.5] | b | c", {"a": 1 / 2, "b": 1 / 4, "c": 1 / 4}),
        ("S -> a [3] | b [1] | c [0]", {"a": 3 / 4, "b": 1 / 4}),
        ("S -> a*", {"": 1 / 2, "a": 1 / 4, "aa": 1 / 8, "aaa": 1 / 16}),
        ("S -> a+", {"a": 1 / 2, "aa": 1 / 4, "aaa": 1 / 8}),
        ("S -> a{1,3}", {"a": 1 / 3, "aa": 1 / 3, "aaa": 1 / 3}),
        ("S -> a b & c | d", {"abc": 1 / 4, "cab": 1 / 4, "d": 1 / 2}),
        ("S -> a & b & c where a < b", {"abc": 1 / 4, "acb": 1 / 4, "cab": 1 / 2}),
        ("S -> a S? ", {"a": 1 / 2, "aa": 1 / 4, "aaa": 1 / 8}),
        ("%raw_weights\nS -> a [3] | b", {"a": 3, "b": 1}),
    ],
)
def test_probabilities(text, expected):
    found = graph_language(Grammar.from_text(text).graph, 3)
    assert {"".join(actions): p for actions, p in found.items()} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "actions", "spans"),
    [
        ("A -> a A | b", "aab", [("A", 0, 3)]),
        ("S -> a E b\nE -> ()", "ab", [("E", 1, 1), ("S", 0, 2)]),
        ("A -> a B\nB -> b A | c", "abac", [("A", 0, 4), ("B", 1, 1), ("B", 3, 3)]),
        ("S -> _x b\n_x -> a", "ab", [("S", 0, 2)]),
        ("S -> a A | b B\nA -> b B\nB -> a A | ()", "ab", [("A", 1, 1), ("B", 2, 2), ("S", 0, 2)]),
    ],
)
def test_rule_occurrences(text, actions, spans):
    graph = Grammar.from_text(text).graph
    found = [
        spans_of(graph, visits)
        for path, _, visits in graph_paths(graph, len(actions))
        if "".join(graph.actions[graph.arc_action[step]] for step in path) == actions
    ]
    assert found == [tuple(spans)]


def test_any_order_is_compiled_over_sets():
    assert steps("S -> " + " & ".join("abcdefgh")) == 8 * 2**7


def test_an_automaton_has_one_step_per_action_and_next_state():
    moves = " | ".join(f"a{i} Q{i}" for i in range(20))
    assert steps("\n".join([f"S -> {moves}", *(f"Q{i} -> {moves} | ()" for i in range(20))])) == 20


def test_long_automata_without_cycles_stay_small():
    layers = [f"{q}{i} -> a P{i + 1} | b Q{i + 1}" for i in range(40) for q in "PQ"]
    assert steps("\n".join([*layers, "P40 -> c", "Q40 -> d"])) == 82
    assert steps("\n".join([*(f"Q{i} -> a Q{i + 1}" for i in range(3000)), "Q3000 -> b"])) == 3001


def doubling(levels, bottom):
    rules = [f"R{i} -> R{i + 1} R{i + 1}" for i in range(levels)]
    return "\n".join([*rules, f"R{levels} -> {bottom}"])


@pytest.mark.parametrize(
    "text",
    [
        "S -> a{1000000}",
        "S -> a (){999999999}",
        "S -> ((a{1000}){1000}){1000}",
        "S -> " + " & ".join(f"a{i}" for i in range(30)),
        doubling(80, "a"),
        "S -> a R0\n" + doubling(80, "()"),
        "S -> " + "(" * 5000 + "a" + ")" * 5000,
        "\n".join(f"R{i} -> R{i + 1} a" for i in range(2000)),
    ],
    ids=range(8),
)
def test_huge_grammars_are_refused(text):
    with pytest.raises(LimitError, match=r"line \d+, column \d+"):
        _ = Grammar.from_text(text).graph


def test_the_deepest_brackets_work_throughout():
    grammar = Grammar.from_text("S -> " + "(x | z & y " * 40 + "a" + "){1}" * 40)
    assert Grammar.from_text(str(grammar)) == pickle.loads(pickle.dumps(grammar))


def test_samples_follow_the_probabilities():
    grammar = Grammar.from_text("S -> (a & b)? c [0.8] | d+")
    rng = np.random.default_rng(0)
    counts = Counter(tuple(grammar.sample(rng)) for _ in range(4000))
    for actions, probability in language(grammar, 3).items():
        assert counts[actions] / 4000 == pytest.approx(probability, abs=0.025)
    assert grammar.sample(5) == grammar.sample(5)


def test_transitions_are_used_as_given():
    actions, initial = ["Task", "b c", "b_c"], [0.5, 0, 2]
    table = np.array([[0.1, 0.7, 0], [0, 0, 0], [3, 0.2, 0.5]])
    grammar = Grammar.from_transitions(actions, initial, table)
    assert grammar.actions == tuple(actions)
    assert sorted(grammar.graph.arc_action) == [0, 1, 2]
    found = graph_language(grammar.graph, 3)
    assert len(found) == 2 + 5 + 7
    for sequence, weight in found.items():
        rows = [actions.index(action) for action in sequence]
        assert weight == pytest.approx(initial[rows[0]] * table[rows[:-1], rows[1:]].prod())
    assert Grammar.from_text(str(grammar)) == grammar


@pytest.mark.parametrize(
    ("actions", "initial", "table", "message"),
    [
        (["a", "a"], [1, 1], np.ones((2, 2)), "2 times"),
        (["a", "b"], [1], np.ones((2, 2)), r"shape \(1,\); expected \(2,\)"),
        (["a", "b"], [1, 1], [[0, -1], [0, 0]], "not logs"),
        (["a", "b"], [0, 0], np.ones((2, 2)), "all zeros"),
        ([], [], [], "one or more"),
    ],
)
def test_bad_transitions(actions, initial, table, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.from_transitions(actions, initial, table)
