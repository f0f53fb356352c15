import os
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest

from actparse import DataError, UsageError
from actparse.grammar import Grammar
from actparse.grammar.alignment import align
from actparse.grammar.induction import (
    from_exemplars,
    from_parts,
    induce,
    smoothed_transitions,
    task_network,
)
from actparse.grammar.weights import log_likelihoods
from benchmarks import induction as benchmark
from tests.grammar.twin import graph_language, random_grammar_text

WORK = "pick scan (wrap & label) check? tape place"


def samples(text, count, seed=0):
    grammar, rng = Grammar.from_text(text), np.random.default_rng(seed)
    return [grammar.sample(rng) for _ in range(count)]


def sentences(grammar, most=10):
    if isinstance(grammar, str):
        grammar = Grammar.from_text(grammar)
    return set(graph_language(grammar.graph, most))


def accepts(grammar, sequence):
    return not align(grammar.graph, sequence).edits


def chance(grammar, sequence):
    return np.exp(log_likelihoods(grammar.graph, [sequence], [(0.0, 0.0)]).item())


@pytest.mark.parametrize(
    "body",
    [
        WORK,
        "a (b c)? d",
        "a (b c | d e f) g",
        "a (b & c & d & e & f where b < c < d, e < f) g",
        "a (b c & d e & f) g",
        "take (drill screw)+ check* put",
        "take (drill screw){3} put",
        "take (drill screw){2,4} put",
        "s (a m n b | c m n d) e",
        "open take close (x & y) open put close",
    ],
)
def test_the_language_is_recovered(body):
    text = f"S -> {body}"
    assert sentences(induce(samples(text, 40))) == sentences(text)


def test_unseen_orders_are_allowed():
    seen = samples("S -> go (a & b & c & d & e) stop", 20)
    assert len(sentences(induce(seen))) == 120


def test_one_mistake_does_not_spoil_the_structure():
    seen = samples("S -> a b c (d e f & g h i) j k l", 24)
    seen[3] = [seen[3][-2], *seen[3][:-2], seen[3][-1]]
    assert sentences(induce(seen), 12) == sentences("S -> a b c (d e f & g h i) j k l", 12)


@pytest.mark.parametrize("labels", ["a", "abc", "abcadb"])
def test_one_recording_gives_its_order(labels):
    assert sentences(induce([list(labels)])) == {tuple(labels)}


@pytest.mark.parametrize("body", [WORK, "a b a c a d", "(a | b) c d", "a & b & c & d"])
def test_one_long_recording_gives_its_cycle(body):
    grammar = induce([[label for cycle in samples(f"S -> {body}", 30) for label in cycle]])
    assert str(grammar).startswith("Task  -> Cycle+\n")
    assert sentences(grammar, 8) == sentences(f"S -> ({body})+", 8)


def test_recordings_may_begin_and_stop_in_mid_cycle():
    shift = list("abcde" * 24)
    grammar = induce([shift[:33], shift[33:57], shift[57:90], shift[90:]])
    assert str(grammar) == "Task  -> Cycle+\nCycle -> a b c d e\n"


def test_a_variant_with_few_examples_borrows_from_the_others():
    seen = ["wabcdp", "cdabp", "qrstuvp", "qrstuvp"]
    grammar = induce(map(list, seen))
    assert sentences(grammar) == sentences("S -> w? (a b & c d | q r s & t u v) p")


@pytest.mark.parametrize("others", [["qrstu"] * 2, ["qrstuv"] * 5])
def test_no_order_is_borrowed_by_a_variant_of_another_shape_or_with_many_examples(others):
    seen = ["abcd", "cdab"] * 3 + others
    assert sentences(induce(map(list, seen)), 6) == set(map(tuple, seen))


def test_loose_activity_falls_back_on_transitions():
    rng, actions = np.random.default_rng(0), ["sit", "walk", "stand", "lie", "climb", "run"]
    days = [[label for label, _ in groupby(rng.choice(actions, 40))] for _ in range(9)]
    grammar = induce(days[:6])
    assert all(accepts(grammar, day) for day in days[6:])
    assert len(grammar.graph.arc_action) <= 2 * len(actions)


def test_transitions_remember_what_predicts():
    seen = samples("S -> (a x y b | c x y d | e | f | g x)+", 80)
    grammar = induce(seen)
    assert chance(grammar, list("axyb")) > 20 * chance(grammar, list("axyd"))


def test_smoothed_transitions_allow_anything_and_prefer_the_seen():
    grammar = smoothed_transitions([list("abc")] * 5 + [list("acb")])
    assert len(grammar.graph.arc_action) == 3
    assert chance(grammar, "abc") > chance(grammar, "acb") > chance(grammar, "cca") > 0


def test_any_labels_give_grammars_that_have_them_all_and_read_back():
    rng = np.random.default_rng(0)
    names = dict(zip("abcde", ["Task", "_any", "two words", "7", "Cycle"], strict=True))
    for _ in range(25):
        text = f"T -> S S? S\n{random_grammar_text(rng, 'abcde', depth=3)}"
        seen = [[names[x] for x in labels] for labels in samples(text, rng.integers(1, 12))]
        if not any(seen):
            continue
        network = task_network(seen)
        assert all(accepts(network, labels) for labels in seen if labels)
        for grammar in (induce(seen), network, from_parts(seen, 3)):
            assert set(grammar.actions) == {label for labels in seen for label in labels}
            assert Grammar.from_text(str(grammar)) == grammar


def test_the_result_does_not_depend_on_hashing():
    seen = samples("S -> (a x y b | c x d | e f? (g & h))+ (i & j & k)", 25)
    code = f"from actparse.grammar.induction import induce; print(induce({seen}), end='')"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed == str(induce(seen))


def test_unknown_time_is_passed_over():
    assert sentences(induce([["a", "?", "a", "b", "?", "c"]])) == {("a", "b", "c")}


@pytest.mark.parametrize("sequences", [[], [[]], ["abc"], [[1, 2]], [["?"]]])
def test_nothing_to_learn_from(sequences):
    with pytest.raises(DataError):
        induce(sequences)


def test_task_network_nests_chains_and_cliques():
    grammar = task_network([list("abcde"), list("adbce")])
    assert sentences(grammar) == sentences("S -> a (b c & d) e")


def test_exemplars():
    grammar = from_exemplars([list("ab"), list("cd"), list("ab"), list("ad")], ["x", "y", "x", "x"])
    assert grammar.rules[1:] == ("x", "y")
    expected = {("a", "b"): 1 / 3, ("a", "d"): 1 / 6, ("c", "d"): 1 / 2}
    assert graph_language(grammar.graph, 2) == pytest.approx(expected)


def test_parts_recombine():
    seen = [list("abcd"), list("wxyz")]
    assert sentences(from_parts(seen, 1)) == set(map(tuple, seen))
    assert sentences(from_parts(seen, 2)) == set(map(tuple, ["abcd", "abyz", "wxcd", "wxyz"]))
    assert len(sentences(from_parts(seen, 32))) == 16
    with pytest.raises(UsageError):
        from_parts(seen, 0)


def test_toy_assembly_is_recovered_in_every_fold(shared):
    data = benchmark.sequences("toy_assembly")
    truth = sentences(Grammar.read(shared / "data" / "toy_assembly.grammar"), 30)
    for held in {group for group, _ in data}:
        assert sentences(induce([x for group, x in data if group != held]), 30) == truth


def test_the_cycle_of_arm_gestures_is_found(shared):
    grammar = induce([labels for _, labels in benchmark.sequences("arm_gestures")])
    assert str(grammar).startswith("Task  -> Cycle+\nCycle -> open_window drink ")
    assert len(sentences(grammar, 11)) == 1
