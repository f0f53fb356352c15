from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from actparse import Grammar, StepScores
from actparse.errors import LimitError
from actparse.model.checked import parse_scores
from actparse.model.expansion import size
from actparse.model.expansion.graph import expand
from actparse.model.expansion.roles import ArcKind
from actparse.model.schema import Schema
from actparse.model.settings import ParseSettings
from actparse.training import large_grammars
from actparse.training.default import train_default
from actparse.training.settings import Settings
from actparse.training.task.learning import task_from_durations

GRAMMARS = [
    "T -> a",
    "T -> a?",
    "T -> a+",
    "T -> (a | b)*",
    "T -> A B\nA -> a b?\nB -> c*",
    "T -> (A & B)+ c\nA -> a b\nB -> b?",
    "T -> a T | B\nB -> b c",
    "T -> a background? b",
]


def task_of(text, phases=2):
    grammar = Grammar.from_text(text)
    return replace(task_from_durations(grammar, dict.fromkeys(grammar.actions, 6)), phases=phases)


def noise(task, length, seed):
    rng, shape = np.random.default_rng(seed), (length, len(task.actions))
    frames = 2 * rng.normal(size=(*shape, task.phases))
    return StepScores(frames, *rng.normal(size=(2, *shape)), *rng.normal(size=(2, length)))


def sentences(graph, roles, longest):
    """Each sequence of up to `longest` actions with its probability, by following every path."""
    arcs = {int(node): arc for arc, node in enumerate(graph.arc_entry)}
    found, waiting = {}, [(0, (), 1.0)]
    while waiting:
        node, said, chance = waiting.pop()
        if node == graph.final:
            found[said] = found.get(said, 0) + chance
        elif node in arcs:
            said += roles(arcs[node])
            if len(said) <= longest:
                waiting.append((graph.arc_exit[arcs[node]], said, chance))
        for link in np.flatnonzero(graph.link_source == node):
            waiting.append(
                (graph.link_target[link], said, chance * np.exp(graph.link_weight[link]))
            )
    return found


@pytest.mark.parametrize("text", GRAMMARS[:-1])
def test_the_nominal_graph_says_what_the_grammar_says(text):
    task = task_of(text)
    expanded, grammar = expand(task, live=True), task.graph

    def first_phase(arc):
        role = expanded.roles[arc]
        return (role.action,) if role.kind is ArcKind.PHASE and role.phase == 0 else ()

    expected = sentences(grammar, lambda arc: (grammar.actions[grammar.arc_action[arc]],), 4)
    expected.pop((), None)
    assert sentences(expanded.nominal.graph, first_phase, 4) == pytest.approx(expected)
    assert expanded.nominal.graph.arc_rules == expanded.parser.graph.arc_rules
    assert expanded.nominal.graph.actions == expanded.parser.graph.actions
    assert np.array_equal(expanded.nominal.graph.arc_action, expanded.parser.graph.arc_action)


@pytest.mark.parametrize("text", GRAMMARS)
def test_jumps_and_skips_keep_every_rule_balanced(text):
    task = task_of(text)
    parse = parse_scores(task, noise(task, 60, seed=1))
    for name in (*task.actions, *parse.rules, "?"):
        running = np.cumsum(parse.start(name) - parse.end(name))
        assert running[:-1] == pytest.approx(parse.active(name), abs=1e-7), name
    assert parse.frame_probabilities.sum(axis=1) + parse.active("?") == pytest.approx(1)


def test_a_live_graph_never_ends():
    graph = expand(task_of("T -> a b"), live=True).parser.graph
    assert graph.final not in graph.link_target


def test_columns_pick_each_roles_scores():
    task = task_of("T -> a b", phases=3)
    expanded, scores = expand(task), noise(task, 5, seed=0)
    block, roles = expanded.columns.block(scores), {role.name: role for role in expanded.roles}
    for column, role in enumerate(roles[name] for name in expanded.parser.actions):
        frames, starts, ends = scores.pause, 0, 0
        if role.kind is ArcKind.UNKNOWN:
            frames = scores.unknown
        elif role.kind is not ArcKind.PAUSE:
            action = task.actions.index(role.label)
            frames = scores.frames[:, action, role.phase]
            frames = frames if role.kind is ArcKind.PHASE else np.maximum(frames, scores.pause)
            starts = scores.starts[:, action] * (role.phase == 0)
            ends = scores.ends[:, action] * (role.phase == role.phases - 1)
        given = (block.frames, block.starts, block.ends)
        for found, expected in zip(given, (frames, starts, ends), strict=True):
            assert (found[:, column] == expected).all()


def test_links_grow_in_step_with_the_grammar():
    def links(count):
        text = "T -> " + " ".join(f"s{number}?" for number in range(count))
        return len(expand(task_of(text)).parser.graph.link_source)

    assert links(100) < 11 * links(10)


def lean(task):
    return replace(task, settings=replace(task.settings, most_full_arcs=0))


@pytest.mark.parametrize("text", [*GRAMMARS[:-1], "T -> a & b & c", "T -> (a | b) c? (a | c)"])
def test_the_lean_graph_says_what_the_full_one_says(text):
    """With its deviations, apart from the exchanges that it lacks."""
    task = task_of(text)
    task = replace(task, rates=task.rates._replace(jump=0, swap=0))

    def said(expanded):
        def first_phase(arc):
            role = expanded.roles[arc]
            return (role.action,) if role.kind is ArcKind.PHASE and role.phase == 0 else ()

        return sentences(expanded.parser.graph, first_phase, 2)

    full, small = expand(task, pauses=False), expand(lean(task), pauses=False)
    assert said(small) == pytest.approx(said(full))
    assert small.parser.graph.node_count <= full.parser.graph.node_count


def test_any_order_shares_its_gaps_when_lean():
    task = lean(task_of("T -> a & b & c & d & e", phases=1))
    graph = expand(task).parser.graph
    assert len(graph.arc_entry) < 1.5 * len(task.graph.arc_entry)
    truth = np.repeat([task.actions.index(action) for action in "cebd"], 6)
    parse = parse_scores(task, StepScores(5 * np.eye(len(task.actions))[truth][:, :, None]))
    assert [step.label for step in parse.segments] == list("cebd")


def test_a_lean_fit_keeps_the_grammar_that_it_did_not_tune_with():
    grammar, rng = Grammar.from_text("T -> a & b & c"), np.random.default_rng(0)
    recordings = []
    for order in ("abc", "bca", "cab", "acb"):
        truth = np.repeat(["abc".index(step) for step in order], 12)
        chances = rng.dirichlet(np.ones(3), len(truth)) / 2 + np.eye(3)[truth] / 2
        recordings.append(ap.Recording(chances, list("abc"), labels=["abc"[n] for n in truth]))
    settings = Settings(parsing=ParseSettings(most_full_arcs=0))
    schema = Schema((*"abc", "background"), tuple("abc"), None)
    model = train_default(recordings[1:], schema, grammar, settings=settings)
    assert size.is_lean(model.task)
    assert len(model.task.graph.arc_action) == 12
    assert [step.label for step in model.parse(recordings[0]).spans] == list("abc")


def test_steps_of_minutes_are_parsed_in_cells_with_the_same_result():
    model = ap.from_grammar(Grammar.from_text("T -> a b"), {"a": 60, "b": 90}, rate=100)
    parse = model.parse(["a"] * 6007 + ["b"] * 9000)
    assert parse.posterior.length < 1000
    assert [step.label for step in parse.spans] == ["a", "b"]
    model.task = replace(model.task, stride=1)
    by_frames = model.parse(["a"] * 6007 + ["b"] * 9000)
    assert parse.spans[1].start == pytest.approx(by_frames.spans[1].start, abs=10)


def test_a_grammar_past_the_limit_is_refused_with_the_cure(monkeypatch):
    monkeypatch.setattr(size, "MAX_MODEL_ARCS", 10)
    monkeypatch.setattr(large_grammars, "MOST_ARCS_WITH_PHASES", 5)
    grammar = Grammar.from_text("T -> a & b & c")
    with pytest.raises(LimitError, match=r"12 arcs.*`where`"):
        ap.from_grammar(grammar, dict.fromkeys("abc", 5))
    with pytest.raises(LimitError, match="12 arcs"):
        ap.fit([ap.Recording(np.eye(30), labels=list("abc" * 10))], grammar=grammar)
