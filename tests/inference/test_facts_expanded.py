"""Facts on default models' graphs, with phases, pauses, gaps, the unknown step and the hub."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import logsumexp

import actparse as ap
from actparse.model.expansion.columns import ColumnSource
from actparse.model.expansion.graph import expand
from actparse.model.expansion.roles import ArcKind
from actparse.training.task.learning import task_from_durations
from tests.inference import twin
from tests.inference.facts_twin import MIXES, agrees, list_paths, random_known
from tests.inference.test_parse import close


class Setting:
    def __init__(self, text, length, *, phases=2, usual=6, lenient=True):
        grammar = ap.Grammar.from_text(text)
        task = task_from_durations(grammar, dict.fromkeys(grammar.actions, usual))
        self.expanded = expanded = expand(replace(task, phases=phases))
        self.parser = ap.Parser(
            expanded.parser.graph, expanded.durations, labels=expanded.labels, lenient=lenient
        )
        rng, shape = np.random.default_rng(length), (length, len(task.actions))
        frames, edges = rng.normal(size=(*shape, phases)), rng.normal(size=(2, *shape))
        # Pauses score well, so that a leak through their shared column would show.
        pause, unknown = rng.normal(size=(2, length))
        self.scores = ap.StepScores(frames, *edges, pause + 4, unknown)
        self.names = [*task.actions, "?"]

    def parse(self, known, **changes):
        expanded = self.expanded
        return self.parser.parse(
            ColumnSource(expanded.columns, replace(self.scores, **changes)),
            open_start=expanded.open_start,
            open_end=expanded.open_end,
            known=known,
        )


@cache
def listed_paths():
    setting = Setting("T -> a b", 4)
    expanded = setting.expanded
    block = expanded.columns.block(setting.scores)
    return list_paths(
        setting.parser, expanded.labels, block, expanded.open_start, expanded.open_end
    )


@cache
def grouped_paths():
    """The paths by their steps, since a fact holds of all such paths or of none."""
    groups = {}
    for listed, _, cut in listed_paths():
        groups.setdefault((tuple(listed.steps), cut), []).append(listed.log_weight)
    return [
        (twin.Listed(logsumexp(logs), list(steps), [], (0, 4)), cut, max(logs))
        for (steps, cut), logs in groups.items()
    ]


def check_against_enumeration(setting, known):
    kept = [
        listed
        for listed, cut, _ in grouped_paths()
        if agrees(listed.steps, known, 4) and not (cut and known.whole)
    ]
    if not kept:
        if not setting.parser._lenient:
            with pytest.raises(ap.NoParseError):
                _ = setting.parse(known).log_evidence
        return False
    parse = setting.parse(known)
    close(parse.log_evidence, logsumexp([listed.log_weight for listed in kept]))
    for index, name in enumerate(setting.names):
        joint, active, happens = twin.posterior(kept, name, 4)
        arcs = np.flatnonzero(setting.expanded.arc_action == index)
        close(parse.arc_activity([arcs])[:, 0], active)
        close(parse.active(name), active)
        close(parse.happens(name), happens)
        # Neighbouring stretches of background, or of the unknown step, are reported as one.
        if name in "ab":
            close(parse.start(name), joint.sum(axis=1))
            close(parse.end(name), joint.sum(axis=0))
    possible = [listed.steps for listed in kept]
    assert all(steps in possible for steps in [parse.segments, *parse.sample(20, 0)])
    return True


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize("mix", MIXES)
def test_random_facts_equal_enumeration(mix, lenient):
    setting, rng = Setting("T -> a b", 4, lenient=lenient), np.random.default_rng(len(mix))
    checked = 0
    for index in rng.integers(len(grouped_paths()), size=10):
        known = random_known(rng, mix, grouped_paths()[index][0].steps, 4, setting.names)
        checked += check_against_enumeration(setting, replace(known, whole=rng.random() < 0.3))
    assert checked >= 4


@pytest.mark.parametrize(
    "facts",
    [
        {"whole": True},
        {"steps": []},
        {"steps": ["b", "a"], "whole": True},
        {"steps": ["a", "a"]},
        {"steps": ["?", "?"]},
        {"steps": ["a", "?", "b"]},
        {"spans": [("?", 1, 3)]},
        {"marks": [("a", 1)], "whole": True},
        {"marks": [("b", 0), ("a", 3)]},
    ],
    ids=str,
)
def test_facts_against_the_grammar_equal_enumeration(facts):
    assert check_against_enumeration(Setting("T -> a b", 4), ap.Known(**facts))


def test_a_pause_belongs_to_its_step():
    setting = Setting("T -> a b c", 40, phases=3, usual=12)
    pause = np.where(np.arange(40) // 10 == 1, 20.0, -np.inf)
    parse = setting.parse(ap.Known(marks=[("c", 15)]), pause=pause)
    for path in [parse.best, *parse.sample_paths(30, 0)]:
        role = setting.expanded.roles[path.arcs[path.ends.searchsorted(15, "right")]]
        assert (role.kind, role.action) == (ArcKind.PAUSE, "c")


@pytest.mark.parametrize("with_list", [False, True])
def test_facts_win_against_lengths_and_minus_infinity(with_list):
    setting = Setting("T -> a b c", 700, phases=3, usual=12)
    spans = [("c", 0, 1), ("a", 1, 3), ("?", 3, 9), ("b", 9, 690), ("a", 690, 691)]
    spans += [("background", 691, 700)]
    known = ap.Known(spans, steps=[label for label, _, _ in spans] if with_list else None)
    never = np.full_like(setting.scores.frames, -np.inf)
    parse = setting.parse(known, frames=never, starts=None, ends=None, pause=None, unknown=None)
    assert parse.segments == spans
    assert all(agrees(steps, known, 700) for steps in parse.sample(20, 0))
    np.testing.assert_allclose(parse.active("b"), np.isin(range(700), range(9, 690)), atol=1e-7)
