"""What is learned owes nothing to the spelling of labels, or to the order of the sequences."""

from functools import partial
from itertools import permutations

import numpy as np
import pytest

from actparse.grammar import Grammar
from actparse.grammar.induction import (
    from_exemplars,
    from_parts,
    induce,
    smoothed_transitions,
    task_network,
)
from actparse.grammar.induction.canonical import canonical_order
from actparse.grammar.weights import learn_weights
from benchmarks import induction as benchmark
from tests.grammar.twin import random_grammar_text

LEARNERS = (
    induce,
    smoothed_transitions,
    task_network,
    from_exemplars,
    partial(from_parts, count=3),
)
AWKWARD = ["Task", "_any", "two words", "7", "Cycle", "where", "_after_7", "é", "wing_1", "wing_2"]


def numbered(sequences):
    numbers = {}
    return [tuple(numbers.setdefault(x, len(numbers)) for x in labels) for labels in sequences]


def renamings(sequences, rng):
    """One that reverses the alphabetical order, and one with awkward names and shared words."""
    labels = sorted({label for labels in sequences for label in labels})
    names = [*AWKWARD, *(f"{('wing', 'tail')[n % 2]}_a{n}" for n in range(len(labels)))]
    for new in (labels[::-1], rng.permutation(names[: len(labels)]).tolist()):
        yield dict(zip(labels, new, strict=True))


def renamed(sequences, names):
    return [tuple(map(names.get, labels)) for labels in sequences]


def shuffled(sequences, rng):
    return [sequences[index] for index in rng.permutation(len(sequences))]


def learned(learner, sequences):
    """The names of the actions, and all else about the weighted graph, to the last bit."""
    graph = learn_weights(learner(sequences), sequences)
    arcs = (graph.arc_action, graph.arc_entry, graph.arc_exit)
    links = (graph.link_source, graph.link_target, graph.link_weight)
    return graph.actions, [x.tolist() for x in (*arcs, *links, *graph.opens.values())]


def assert_blind(learner, seen, rng):
    actions, graph = learned(learner, seen)
    for names in renamings(seen, rng):
        assert learned(learner, renamed(seen, names)) == (tuple(map(names.get, actions)), graph)
    found, same = learned(learner, shuffled(seen, rng))
    assert same == graph
    # Labels may change places only if the sequences cannot tell them apart.
    assert sorted(renamed(seen, dict(zip(actions, found, strict=True)))) == sorted(seen)


@pytest.mark.parametrize("seed", range(8))
def test_random_tasks(seed):
    rng = np.random.default_rng(seed)
    task = ["S z", "y S S? z", "(S z)+", "y? (S | p q & r s | t u v w) z"][seed % 4]
    grammar = Grammar.from_text(f"T -> {task}\n{random_grammar_text(rng, 'abcdefg', depth=3)}")
    seen = [grammar.sample(rng) for _ in range(rng.integers(1, 16))]
    seen = [tuple(x for x in labels if x == "z" or rng.random() > 0.03) for labels in seen]
    for learner in LEARNERS:
        assert_blind(learner, seen, rng)


@pytest.mark.parametrize(("name", "step"), [("toy_assembly", 5), ("utkinect", 1)])
def test_real_tasks(shared, name, step):
    seen = [labels for _, labels in benchmark.sequences(name)][::step]
    assert_blind(induce, seen, np.random.default_rng(0))


def test_a_written_grammar_gets_the_same_weights_from_any_order():
    grammar, rng = Grammar.from_text("S -> (a? a b* | a b c?)+ (c & d)"), np.random.default_rng(0)
    seen = [grammar.sample(rng) for _ in range(30)]
    assert learned(lambda _: grammar, seen) == learned(lambda _: grammar, shuffled(seen, rng))


@pytest.mark.parametrize(
    "text",
    [
        "ab bc ca de ef fg gd",  # two rings, in which every label has the same places
        "abcde baecd cdaeb debac ecdba",  # a Latin square that is not cyclic
        "ab ba cd dc ef",
        " ".join(map("".join, permutations("abcde"))),
    ],
    ids=["rings", "square", "pairs", "all orders"],
)
def test_traces_that_look_alike_have_one_order(text):
    seen, rng = list(map(tuple, text.split())), np.random.default_rng(0)
    ordered = canonical_order(seen)
    assert sorted(ordered) == sorted(seen)
    for _ in range(10):
        assert numbered(canonical_order(shuffled(seen, rng))) == numbered(ordered)
