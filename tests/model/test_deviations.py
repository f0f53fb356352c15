import numpy as np
import pytest

from actparse.model.checked import parse_scores
from actparse.model.task.deviations import DeviationSpan, find_deviations, shares_with
from tests.model.performances import learned, performance, scores_of


@pytest.fixture(scope="module")
def task():
    return learned()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- a b c d e f -", []),
        ("a b d c f", []),
        ("- a b c d f -:200 a b d c e f a b c d f -", []),
        ("b:2 c d f -", []),
        ("- a b d:3", []),
        ("c:5 d f - a:7", []),
        ("- a c d f -", [("skipped", "b", 40, 40)]),
        ("- b c d f -", [("skipped", "a", 20, 20)]),
        ("- a b c d e -", [("skipped", "f", 120, 120)]),
        ("- c d f -", [("skipped", "a", 20, 20), ("skipped", "b", 20, 20)]),
        ("- a b c d e - a b c d f -", [("skipped", "f", 120, 120)]),
        ("- a b b c d f -", [("repeated", "b", 60, 80)]),
        ("- a b c d a f -", [("repeated", "a", 100, 120)]),
        ("- a c d b f -", [("swapped", "b", 80, 100)]),
        ("- a b ? c d f -", [("unknown", "?", 60, 80)]),
        ("- ? a b c d f -", [("unknown", "?", 20, 40)]),
        ("- a b:80 c d f -", [("long", "b", 40, 120)]),
        ("- a b:6 c d f -", [("short", "b", 40, 46)]),
        ("- a b:10+300+10 c d f -", [("pause", "b", 50, 350)]),
        ("- a b -:300 c d f -", [("pause", "background", 60, 360)]),
        ("- a b -:8 c d f -", []),
    ],
)
def test_performances_are_parsed_as_what_they_are(task, text, expected):
    parse = parse_scores(task, scores_of(text))
    assert parse.spans == performance(text)[0]
    found = [(d.kind, d.label, d.start, d.end) for d in parse.deviations]
    assert found == expected
    assert all(deviation.probability > 0.9 for deviation in parse.deviations)


@pytest.mark.parametrize("at", [2, 6, 17])
def test_a_pause_anywhere_in_a_step_resumes_it(at):
    text = f"- a b:{at}+400+{20 - at} c d f -"
    parse = parse_scores(learned(phases=1), scores_of(text, phases=1))
    assert parse.spans == performance(text)[0]
    assert [(d.kind, d.start, d.end) for d in parse.deviations] == [("pause", 40 + at, 440 + at)]


def test_weak_evidence_of_a_deviation_gives_a_lower_probability(task):
    scores = scores_of("- a c d f -")
    chances = []
    for allowed in (-np.inf, *np.linspace(0, 6, 31)):
        scores.frames[36:44, 1] = allowed
        skips = [d for d in parse_scores(task, scores).deviations if d.kind == "skipped"]
        chances.append(skips[0].probability if skips else 0.0)
    assert chances[0] == 1 and chances[-1] == 0
    assert any(0.05 < chance < 0.95 for chance in chances)


def test_a_likely_repeat_is_not_merged_into_one_long_step():
    text = "- a:200 b:200 c:200 d:200 f:200 -"
    scores = scores_of(text.replace("b:200", "b:200 b:200"), strength=0.04)
    scores.frames[220:620, 1] = 0.04
    scores.starts[410:430, 1] = 5.0
    parse = parse_scores(learned([text] * 2), scores)
    assert 1.5 < parse.expected_count("b") < 1.999
    assert [(each.kind, each.label) for each in parse.deviations] == [("repeated", "b")]


def test_steps_to_come_are_not_missed_while_a_recording_goes_on(task):
    steps = performance("- a b -:30")[0]
    assert find_deviations(task, steps, ongoing=True) == []
    assert {finding.label for finding in find_deviations(task, steps)} == {"c", "d", "f"}
    steps = performance("- a c")[0]
    assert find_deviations(task, steps, ongoing=True) == [DeviationSpan("skipped", "b", 40, 40)]


def test_only_findings_of_the_same_kind_label_and_time_agree():
    skip = DeviationSpan("skipped", "b", 100, 100)
    others = [
        [skip._replace(start=0, end=0), skip._replace(start=108, end=108)],
        [skip._replace(start=120, end=120)],
        [skip._replace(label="a")],
        [skip._replace(kind="short")],
    ]
    assert shares_with([skip], others, 10, either_swapped=False) == [0.25]
