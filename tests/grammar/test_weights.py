from itertools import product

import numpy as np
import pytest

from actparse.grammar import Grammar
from actparse.grammar._kernels import count_links, kernel_graph
from actparse.grammar.weights import learn_weights, log_likelihoods
from tests.grammar.twin import graph_language, language, random_grammar_text


def learned(text, counts, most=4):
    sequences = [list(labels) for labels, times in counts.items() for _ in range(times)]
    graph = learn_weights(Grammar.from_text(f"S -> {text}"), sequences)
    return {"".join(labels): p for labels, p in graph_language(graph, most).items()}


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("a | b", {"a": 900, "b": 100}),
        ("a [0.2] | b [0.8]", {"a": 900, "b": 100}),
        ("a b?", {"a": 800, "ab": 200}),
        ("a{1,3}", {"a": 100, "aa": 700, "aaa": 200}),
        ("a+", {"a": 900, "aa": 90, "aaa": 10}),
        ("a & b & c", {"abc": 500, "bca": 300, "cab": 200}),
        ("a? & b", {"ab": 100, "ba": 600, "b": 300}),
    ],
)
def test_weights_approach_the_frequencies(text, counts):
    found = learned(text, counts)
    for labels, times in counts.items():
        assert found[labels] == pytest.approx(times / 1000, abs=0.04)


def test_unseen_orders_keep_mass_by_how_eager_their_parts_are():
    found = learned("a & b & c & d", {"abcd": 3, "bacd": 2, "abdc": 2})
    assert sum(found.values()) == pytest.approx(1)
    assert found["badc"] > found["acbd"] > found["dcba"] > 1e-5


def test_deviating_and_repeated_performances_count():
    found = learned("a (b | c) d", {"ab": 5, "axbd": 5, "abdabdabdacd": 5})
    assert found["abd"] == pytest.approx(25.5 / 31)


def test_written_weights_that_fit_are_kept():
    found = learned("a [0.7] | b [0.29] | c [0.01]", {"a": 14, "b": 6})
    assert found["c"] == pytest.approx(0.01, rel=0.01)


def test_random_grammars_keep_their_language_and_sum_to_one():
    rng = np.random.default_rng(1)
    for _ in range(60):
        grammar = Grammar.from_text(random_grammar_text(rng))
        graph = learn_weights(grammar, [grammar.sample(rng) for _ in range(3)] + [["x", "a"]])
        totals = np.bincount(graph.link_source, np.exp(graph.link_weight))
        assert totals[graph.link_source] == pytest.approx(1)
        assert graph_language(graph, 3).keys() == language(grammar, 3).keys()


def test_link_counts_are_the_gradient_of_the_likelihood():
    grammar = Grammar.from_text("S -> (a? & b | a b)+ a*")
    graph, labels = grammar.graph, list("ababa")
    numbers = np.array([graph.actions.index(label) for label in labels])
    pieces = np.array([[0, 5, 0, graph.final, 1]])
    counts = count_links(kernel_graph(graph), np.exp(graph.link_weight), numbers, pieces)
    plain = np.log(graph_language(graph, 5)[tuple(labels)])
    assert log_likelihoods(graph, [labels], [(0.0, 0.0)])[0, 0] == pytest.approx(plain)
    for link, count in enumerate(counts):
        graph.link_weight[link] += 1e-6
        assert (
            log_likelihoods(graph, [labels], [(0.0, 0.0)])[0, 0] - plain
        ) / 1e-6 == pytest.approx(count, abs=1e-4)
        graph.link_weight[link] -= 1e-6


@pytest.mark.parametrize("habit", [(0.1, 0.0), (0.1, 0.3)])
def test_likelihoods_with_slips_sum_to_at_most_one(habit):
    everything = [labels for length in range(9) for labels in product("ab", repeat=length)]
    total = np.exp(log_likelihoods(Grammar.from_text("S -> a b?").graph, everything, [habit])).sum()
    assert 0.9 < total <= 1
