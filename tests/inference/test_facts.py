import re
from collections import Counter

import numpy as np
import pytest
from scipy.special import logsumexp

import actparse as ap
from actparse.inference import _passes
from tests.inference import twin
from tests.inference.facts_twin import MIXES, agrees, random_known
from tests.inference.test_parse import close


def with_background(case):
    """The case with its last action renamed, so that some grammars name background."""
    old = case.actions[-1]
    durations, intervals = (
        {"background" if name == old else name: value for name, value in by_action.items()}
        for by_action in (case.durations, case.intervals)
    )
    grammar = ap.Grammar.from_text(re.sub(rf"\b{old}\b", "background", str(case.grammar)))
    return twin.Case(grammar, durations, case.frames, case.starts, case.ends, intervals)


def cases(mix, count):
    """Small cases with facts, their parse and the parses that agree. Some have none."""
    for seed in range(count):
        rng = np.random.default_rng([MIXES.index(mix), seed])
        length = int(rng.integers(2, 6))
        case = twin.random_case(rng, length, twin.KINDS[seed % 4])
        case = with_background(case) if seed % 3 else case
        starts, ends = np.eye(length + 1)[[0, -1]]
        if rng.random() < 0.5:
            starts, ends = rng.random((2, length + 1))
        if not (parses := twin.list_parses(case, starts, ends)):
            continue
        true = parses[rng.integers(len(parses))].steps
        known = random_known(rng, mix, true, length, case.actions)
        if parses := [listed for listed in parses if agrees(listed.steps, known, length)]:
            yield case, case.parser.parse(case.evidence, starts, ends, known=known), parses
            continue
        with pytest.raises(ap.NoParseError, match=r"known|without any step"):
            _ = case.parser.parse(case.evidence, starts, ends, known=known).log_evidence


@pytest.mark.parametrize("mix", MIXES)
def test_every_query_equals_enumeration(mix):
    checked = Counter()
    for case, parse, parses in cases(mix, 30):
        checked["background" in case.actions] += 1
        close(parse.log_evidence, logsumexp([listed.log_weight for listed in parses]))
        for name in (*case.actions, *parse.graph.rules):
            joint, active, happens = twin.posterior(parses, name, parse.length)
            close(parse.start(name), joint.sum(axis=1))
            close(parse.end(name), joint.sum(axis=0))
            close(parse.active(name), active)
            close(parse.arc_activity([parse.graph.members[name]])[:, 0], active)
            close(parse.happens(name), happens)
            close(parse.joint(name), joint)
        peak = max(listed.log_weight for listed in parses)
        winners = [listed for listed in parses if listed.log_weight > peak - 1e-9]
        found = (parse.segments, sorted(parse.best.rules))
        assert found in [(listed.steps, sorted(listed.rules)) for listed in winners]
        expected, drawn = twin.by_steps(parses), Counter(map(tuple, parse.sample(200, 0)))
        assert drawn.keys() <= expected.keys()
        for steps, share in expected.items():
            assert drawn[steps] / 200 == pytest.approx(share, abs=0.15)
    assert min(checked[True], checked[False]) >= 3


def parser_of(text, duration=None):
    grammar = ap.Grammar.from_text(text)
    return ap.Parser(grammar, dict.fromkeys(grammar.actions, duration or ap.Duration.around(4)))


def blank(parser, length):
    return ap.Evidence(parser.actions, length=length)


def test_a_long_list_is_aligned_in_blocks(monkeypatch):
    parser, rng = parser_of("T -> (a | b | c | background)+"), np.random.default_rng(0)
    steps = rng.choice(["a", "b", "c"], 200).tolist()
    frames = np.repeat([[step == action for action in parser.actions] for step in steps], 4, axis=0)
    evidence, known = ap.Evidence(parser.actions, 9.0 * frames), ap.Known(steps=steps)
    whole = parser.parse(evidence, known=known)
    assert whole.segments == [(step, 4 * n, 4 * n + 4) for n, step in enumerate(steps)]
    assert whole.expected_count("a") == pytest.approx(steps.count("a"))
    assert len(whole.problem.network.graph.arc_entry) == 2 * len(steps) + 1
    expected = whole.frame_probabilities
    monkeypatch.setattr(_passes, "KEPT_BYTES", 0)
    monkeypatch.setattr(_passes, "BLOCK_BYTES", 1)
    close(parser.parse(evidence, known=known).frame_probabilities, expected)


def test_whole_forbids_a_late_start_and_an_early_stop():
    parser = parser_of("T -> a b c")
    evidence = ap.Evidence(parser.actions, [[0, 9, 0]] * 5)
    cut = {"open_start": np.ones(3), "open_end": np.ones(3)}
    assert parser.parse(evidence, **cut, known=ap.Known()).labels() == ["b"] * 5
    whole = parser.parse(evidence, **cut, known=ap.Known(whole=True))
    close(whole.frame_probabilities, parser.parse(evidence).frame_probabilities)


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({"spans": [("a", 0, 5), ("b", 4, 6)]}, "'b' on frames 4 to 6 contradicts 'a' on frames 0"),
        ({"spans": [("a", 0, 5)], "marks": [("a", 1), ("b", 3)]}, "'b' at frame 3 contradicts 'a'"),
        ({"marks": [("a", 12)]}, "'a' at frame 12 lies outside the 12 frames"),
        ({"spans": [("a", -1, 2)]}, "-1 to 2 lies outside"),
        ({"marks": [("b", 3)], "steps": ["a", "c"]}, "'b' at frame 3 is not in the list"),
        ({"marks": [("c", 1), ("a", 5)], "steps": ["a", "c"]}, "'a' at frame 5 follows 'c' at"),
        ({"steps": ["a"] * 13}, "13 known steps do not fit in 12 frames"),
        ({"steps": ["a", "c", "b"]}, "step 3, 'b', after 'c'"),
        ({"steps": ["b"]}, "step 1, 'b', at the start"),
        ({"steps": ["a", "b"]}, "cannot end after the last known step, 'b'"),
        ({"steps": []}, "cannot end without any step"),
        ({"steps": ["a", "c"]}, "2 known steps cannot fill the 12 frames"),
        ({"marks": [("a", 0), ("c", 8), ("b", 9)]}, "'b' at frame 9, together .* 'c' at frame 8"),
        ({"spans": [("a", 0, 7)], "marks": [("c", 11)]}, "has the known 'a' on frames 0 to 7:"),
        ({"marks": [("background", 2)]}, "has the known 'background' at frame 2:"),
    ],
)
def test_an_error_names_the_fact_at_fault(facts, cause):
    parser = parser_of("T -> a b? c", [0, 0.2, 0.2, 0.2, 0.2, 0.2])
    for query in ("segments", "frame_probabilities"):
        with pytest.raises(ap.NoParseError, match=cause):
            getattr(parser.parse(blank(parser, 12), known=ap.Known(**facts)), query)


@pytest.mark.parametrize("name", ["cutt", "Task", "?"])
def test_a_fact_must_name_an_action(name):
    parser = parser_of("Task -> cut mix")
    for known in (ap.Known(marks=[(name, 1)]), ap.Known(steps=["cut", name])):
        with pytest.raises(ap.UsageError, match=r"which is not an action\. .*cut"):
            parser.parse(blank(parser, 9), known=known)


def test_facts_are_not_blamed_for_scores_that_allow_nothing():
    parser = parser_of("T -> a b")
    evidence = ap.Evidence(parser.actions, [[0, 0], [-np.inf, -np.inf], [0, 0]])
    with pytest.raises(ap.NoParseError, match="minus infinity at frame 1"):
        _ = parser.parse(evidence, known=ap.Known(marks=[("a", 0)], steps=["a", "b"])).best


def test_a_lenient_parser_lets_facts_overrule_lengths_and_scores():
    strict = parser_of("T -> a b", [0, 0, 0, 1])
    lenient = ap.Parser(strict.graph, strict.durations, lenient=True)
    evidence = ap.Evidence(strict.actions, *np.full((3, 40, 2), [0, -np.inf]))
    known = ap.Known(spans=[("a", 0, 1), ("b", 1, 40)])
    assert lenient.parse(evidence, known=known).segments == list(known.spans)
    with pytest.raises(ap.NoParseError):
        _ = strict.parse(evidence, known=known).segments
