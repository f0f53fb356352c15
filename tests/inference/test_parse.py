from collections import Counter

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

import actparse as ap
from actparse.inference import _passes
from tests.inference import twin


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


def listed_cases(kind, count):
    """Small cases with their parse and every parse listed. Some have no parse."""
    for seed in range(count):
        rng = np.random.default_rng([twin.KINDS.index(kind), seed])
        length = int(rng.integers(1, 6))
        case = twin.random_case(rng, length, kind)
        starts, ends = np.eye(length + 1)[[0, -1]]
        if rng.random() < 0.6:
            starts, ends = rng.random((2, length + 1)) * (rng.random((2, length + 1)) < 0.7)
        parses = twin.list_parses(case, starts, ends)
        if parses:
            yield case, case.parser.parse(case.evidence, starts, ends), parses
            continue
        for query in ("segments", "log_evidence", "frame_probabilities"):
            with pytest.raises(ap.NoParseError):
                getattr(case.parser.parse(case.evidence, starts, ends), query)


@pytest.mark.parametrize("kind", twin.KINDS)
def test_sums_equal_enumeration(kind):
    checked = 0
    for case, parse, parses in listed_cases(kind, 50):
        checked += 1
        close(parse.log_evidence, logsumexp([listed.log_weight for listed in parses]))
        for name in (*case.actions, *parse.graph.rules):
            joint, active, happens = twin.posterior(parses, name, parse.length)
            close(parse.start(name), joint.sum(axis=1))
            close(parse.end(name), joint.sum(axis=0))
            close(parse.expected_count(name), joint.sum())
            close(parse.active(name), active)
            close(parse.happens(name), happens)
            close(parse.joint(name), joint)
            if name in case.actions:
                close(parse.frame_probabilities[:, case.actions.index(name)], active)
    assert checked > 20


@pytest.mark.parametrize("kind", twin.KINDS)
def test_best_parse_equals_enumeration(kind):
    for _, parse, parses in listed_cases(kind, 50):
        peak = max(listed.log_weight for listed in parses)
        winners = [listed for listed in parses if listed.log_weight > peak - 1e-9]
        found = (parse.segments, sorted(parse.best.rules))
        assert found in [(listed.steps, sorted(listed.rules)) for listed in winners]


def test_samples_follow_the_posterior():
    for _, parse, parses in listed_cases("impossible", 12):
        expected = twin.by_steps(parses)
        drawn = Counter(map(tuple, parse.sample(3000, np.random.default_rng(0))))
        assert drawn.keys() <= expected.keys()
        for steps, share in expected.items():
            assert drawn[steps] / 3000 == pytest.approx(share, abs=0.035)


def long_case(seed, kind):
    """Long enough for several tiles, tails and ring wrap-arounds."""
    rng = np.random.default_rng([seed, twin.KINDS.index(kind)])
    text = "S -> (a | b c | (c & d) | e | a e | b)+" if seed % 2 else "S -> a? (b & c) d* e"
    durations = {
        "a": twin.random_duration(rng, 90),
        "b": ap.Duration.gaussian(rng.uniform(20, 70), rng.uniform(1, 9), minimum=12),
        "c": ap.Duration.around(rng.uniform(5, 30)),
        "d": ap.Duration(np.arange(rng.integers(36, 70)) > 33),
        "e": ap.Duration.geometric(rng.uniform(2, 30)),
    }
    parser = ap.Parser(ap.Grammar.from_text(text), durations)
    frames = twin.random_scores(rng, (260, 5), "mild" if kind == "impossible" else kind)
    frames += rng.choice([0, 1, 40]) * np.repeat(rng.normal(size=(13, 5)), 20, axis=0)
    if kind == "impossible":
        frames[rng.integers(260, size=6), rng.integers(5, size=6)] = -np.inf
    return parser, ap.Evidence(parser.actions, frames)


def path_weight(parser, evidence, segments):
    return sum(
        parser.durations[label].log_probabilities(end - start + 1)[-1]
        + np.nansum(evidence.frames[start:end, evidence.actions.index(label)])
        for label, start, end in segments
    )


@pytest.mark.parametrize("kind", twin.KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_long_passes_equal_the_textbook_recurrence(seed, kind):
    parser, evidence = long_case(seed, kind)
    parse = parser.parse(evidence)
    for best, add in ((False, np.logaddexp), (True, np.maximum)):
        expected = twin.plain_forward(parser.graph, parser.durations, evidence.frames, add)
        found = _passes.Pass(parse.problem, best=best).rows(0)
        np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-9)
    # What the steps of the best parse leave of the best weight is the grammar's share.
    assert (
        -8 * len(parse.segments)
        < expected[-1, -1] - path_weight(parser, evidence, parse.segments)
        < 0
    )
    np.testing.assert_allclose(parse.frame_probabilities.sum(axis=1), 1, atol=1e-7)


@pytest.mark.parametrize("kept", [True, False, "on second use"])
def test_blocks_and_checkpoints_change_nothing(monkeypatch, kept):
    parser, evidence = long_case(1, "mild")
    noise = np.random.default_rng(0).normal(size=(261, 261))
    evidence = ap.Evidence(evidence.actions, evidence.frames / 40, intervals={"b": noise})
    steps = np.full(len(parser.graph.arc_entry), 0.1)
    whole = parser.parse(evidence, open_start=steps, open_end=steps)
    expected = whole.segments, whole.frame_probabilities, whole.start("b"), whole.happens("d")
    monkeypatch.setattr(_passes, "MAX_BLOCK", 21)
    monkeypatch.setattr(_passes, "KEPT_BYTES", 1 << 30 if kept else 0)
    if kept == "on second use":
        monkeypatch.setattr(_passes.ParseProblem, "streamed", True)
    parts = parser.parse(evidence, open_start=steps, open_end=steps)
    assert parts.segments == expected[0]
    assert len(parts.problem.blocks) > 1
    close(parts.frame_probabilities, expected[1])
    parts.release()
    close(parts.start("b"), expected[2])
    close(parts.happens("d"), expected[3])
    drawn = np.zeros((260, 5))
    for sample in parts.sample(1000, 0):
        for label, start, end in sample:
            drawn[start:end, parts.actions.index(label)] += 1 / 1000
    np.testing.assert_allclose(drawn, expected[1], atol=0.07)


def test_a_recording_cut_at_both_ends_equals_one_padded_with_unobserved_frames():
    rng = np.random.default_rng(0)
    durations = {"a": ap.Duration([0, 0.1, 0.2, 0, 0.7]), "b": ap.Duration([0, 0, 0.5, 0.2, 0.3])}
    parser = ap.Parser(ap.Grammar.from_text("S -> a b"), durations)
    frames = rng.normal(size=(3, 2))
    names = [parser.actions[action] for action in parser.graph.arc_action]
    first, last = (np.equal(names, name) for name in "ab")
    cut = parser.parse(
        ap.Evidence("ab", frames), open_start=first * durations["a"].mean, open_end=last * 1.0
    )
    padded = np.pad(frames, ((4, 4), (0, 0)))
    boundaries = np.arange(12)
    # The padded task is kept only where `a` ends and `b` starts within the frames seen.
    ends = np.where((boundaries[1:, None] > 4) & (boundaries[1:, None] < 7), 0, [-np.inf, 0])
    whole = parser.parse(ap.Evidence("ab", padded, ends=ends), boundaries <= 4, boundaries >= 7)
    close(cut.log_evidence, whole.log_evidence)
    close(cut.frame_probabilities, whole.frame_probabilities[4:7])
    close(cut.start("a"), [1, 0, 0, 0])
    close(cut.end("b"), [0, 0, 0, 1])
    assert (cut.segments[0].start, cut.segments[-1].end) == (0, 3)


def simple_parser(text="S -> a b? c", duration=None):
    grammar = ap.Grammar.from_text(text)
    return ap.Parser(grammar, dict.fromkeys(grammar.actions, duration or stats.geom(0.3)))


def test_recordings_parsed_together_equal_each_alone():
    rng, parser = np.random.default_rng(0), simple_parser("S -> (a | b | c)+")
    evidence = [ap.Evidence("abc", rng.normal(size=(length, 3))) for length in (11, 5, 1)]
    together = [parser.parse(each) for each in evidence]
    for parse, each in zip(together, evidence, strict=True):
        alone = simple_parser("S -> (a | b | c)+").parse(each)
        assert parse.segments == alone.segments
        close(parse.frame_probabilities, alone.frame_probabilities)


def test_too_short_and_too_long_recordings_give_both_numbers():
    parser = simple_parser("S -> a", [0] * 10 + [1])
    with pytest.raises(ap.NoParseError, match=r"5 frames.*needs 10"):
        parser.parse(ap.Evidence("a", np.zeros((5, 1))))
    with pytest.raises(ap.NoParseError, match=r"12 frames.*has 10"):
        _ = parser.parse(ap.Evidence("a", np.zeros((12, 1)))).segments


def test_an_impossible_optional_action_has_probability_zero():
    frames = np.tile([0, -np.inf, 0], (9, 1))
    parse = simple_parser().parse(ap.Evidence("abc", frames))
    assert parse.happens("b") == 0
    assert not parse.frame_probabilities[:, 1].any()
    close(parse.frame_probabilities.sum(axis=1), 1)


def test_an_unobserved_frame_still_gets_a_label():
    parse = simple_parser("S -> a").parse(ap.Evidence("a", [[0], [np.nan], [0]]))
    assert parse.labels() == ["a"] * 3


def test_labels_at_each_level():
    parser = simple_parser("S -> P c\nP -> a b")
    parse = parser.parse(ap.Evidence("abc", 9 * np.eye(3)))
    assert parse.labels(0) == ["S"] * 3
    assert parse.labels(1) == ["P", "P", "c"]
    assert parse.labels(2) == parse.labels() == ["a", "b", "c"]
    assert parse.labels(["P"]) == ["P", "P", "background"]


def test_the_best_parse_runs_no_backward_pass():
    parse = simple_parser().parse(ap.Evidence("abc", np.zeros((9, 3))))
    assert parse.segments
    assert "backward" not in vars(parse._posterior)


def test_an_interval_scorer_is_asked_only_within_reach():
    table, asked = np.random.default_rng(0).normal(size=(801, 801)), []

    def scorer(starts, ends):
        asked.append(len(starts) * len(ends))
        return table[np.ix_(starts, ends)]

    parser = simple_parser("S -> a+", [0] + [0.1] * 10)
    blockwise = parser.parse(ap.Evidence("a", intervals={"a": scorer}, length=800))
    close(
        blockwise.log_evidence, parser.parse(ap.Evidence("a", intervals={"a": table})).log_evidence
    )
    assert sum(asked) < table.size / 8


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ap.Parser(ap.Grammar.from_text("S -> a b"), {"a": [0, 1]}), "No duration for 'b'"),
        (lambda: simple_parser("S -> a", [0, -1, 2]), "duration of 'a'"),
        (lambda: simple_parser().parse(ap.Evidence("ab", np.zeros((4, 2)))), "No scores for 'c'"),
        (lambda: ap.Evidence("ab", np.zeros((2, 4))), r"\(2, 4\).*\(frames, 2\)"),
        (lambda: ap.Evidence("a", [[np.inf]]), "plus infinity"),
        (lambda: ap.Evidence("a", [[0]], [[0], [0]]), "frames has 1, starts has 2"),
        (lambda: simple_parser("S -> a").parse(ap.Evidence("a", [[0]]), [1]), r"needs \(2,\)"),
        (lambda: simple_parser("S -> a").parse(ap.Evidence("a", [[0]]), [0, -3]), "not logs"),
        (
            lambda: simple_parser("S -> cut").parse(ap.Evidence(["cut"], [[0]])).start("cat"),
            "'cut'",
        ),
        (
            lambda: simple_parser("S -> a").parse(ap.Evidence("a", [[0], [-np.inf]])).segments,
            "frame 1",
        ),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises(ap.ActparseError, match=message):
        make()


@pytest.mark.parametrize("kind", twin.KINDS)
def test_many_actions_in_any_order_equal_the_textbook_recurrence(kind):
    rng, names = np.random.default_rng(0), [f"a{number}" for number in range(40)]
    transitions = rng.random((40, 40)) * (rng.random((40, 40)) < 0.8)
    grammar = ap.Grammar.from_transitions(names, rng.random(40), transitions)
    parser = ap.Parser(grammar, {name: twin.random_duration(rng, 4) for name in names})
    frames = twin.random_scores(rng, (9, 40), kind)
    parse = parser.parse(ap.Evidence(parser.actions, frames))
    assert len(parser.network.forward.dense_logs)
    for best, add in ((False, np.logaddexp), (True, np.maximum)):
        expected = twin.plain_forward(parser.graph, parser.durations, frames, add)
        found = _passes.Pass(parse.problem, best=best).rows(0)
        np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-9)
    close(parse.frame_probabilities.sum(axis=1), 1)


def test_rounding_over_very_long_steps_does_not_derail_the_best_parse():
    parser = simple_parser("S -> a b c", ap.Duration.geometric(20_000))
    truth = np.repeat([0, 1, 2], 30_000)
    frames = 0.013 * np.eye(3)[truth] - 0.011
    steps = np.full(3, 0.01)
    parse = parser.parse(ap.Evidence("abc", frames), open_start=steps, open_end=steps)
    assert parse.segments == [("a", 0, 30_000), ("b", 30_000, 60_000), ("c", 60_000, 90_000)]
