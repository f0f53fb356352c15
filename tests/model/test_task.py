import pickle
from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from actparse.model.checked import parse_scores
from actparse.model.expansion.durations import phase_duration
from actparse.model.expansion.graph import expand
from actparse.model.settings import ParseSettings
from actparse.model.task.stored import StoredTask
from actparse.model.task.timing import StepLength
from actparse.storage import restore, store
from tests.model.performances import learned, performance, scores_of

ABC = ("a", "b", "c", "background")


def test_a_step_missing_from_the_labels_is_named_with_its_recording():
    task = learned(["a b"], ap.Grammar.from_text("T -> a b c"), actions=ABC, names=["monday"])
    assert any("monday" in note and "'c'" in note for note in task.notes)
    parse = parse_scores(task, scores_of("a b c", ABC))
    assert parse.spans == performance("a b c")[0]
    assert np.isfinite(parse.frame_probabilities).all()


def test_a_label_that_the_grammar_lacks_is_named_and_still_recognised():
    grammar = ap.Grammar.from_text("T -> a b")
    task = learned(["a b", "a c b"], grammar, actions=ABC, names=["monday", "tuesday"])
    assert ["tuesday" in note and "'c'" in note for note in task.notes] == [True]
    parse = parse_scores(task, scores_of("a c b", ABC))
    assert parse.spans == performance("a c b")[0]
    assert [(each.kind, each.label) for each in parse.deviations] == [("unknown", "c")]


def test_deviations_in_training_are_named_and_make_them_cheaper():
    careless = learned(["- a c d e f -", "- a b b c d f -"] * 10)
    assert "recording 1 lacks 'b'" in careless.notes[0]
    assert "recording 2 repeats 'b'" in careless.notes[1]
    assert careless.rates.skip > 2 * learned().rates.skip
    assert careless.rates.repeat > 2 * learned().rates.repeat


@pytest.mark.parametrize("text", ["- a ? c d f -", "- a b ? b c d f -", "c d f - a b d c f a"])
def test_unknown_time_and_cut_recordings_are_no_deviations(text):
    assert learned([text, "a b c d e f"]).notes == ()


def test_cut_off_segments_do_not_shorten_a_step():
    task = learned(["- a b:20 c d f -"] * 4 + ["b:2 c d f -", "- a b:3 ? c d f -", "- a b:1"])
    assert task.lengths["b"].median == pytest.approx(20)


def test_a_step_that_always_opens_the_recording_still_has_its_length():
    assert learned(["a:50 b c d f"] * 3).lengths["a"].median == pytest.approx(50)


def test_background_is_learned_where_it_comes():
    timing = learned(["a b -:60 c d f"] * 8).timing
    assert timing.gap_rates["c"] > 0.8 > 0.1 > timing.gap_rates["b"]
    assert timing.gaps["c"].median == pytest.approx(60)
    assert timing.idle_rate < 0.1


@pytest.mark.parametrize(("spread", "parts"), [(0.1, 2), (0.3, 3), (0.5, 4)])
def test_phases_add_up_to_the_whole_step(spread, parts):
    length, shares = StepLength(300, spread), [0.1, 0.5, 0.9]
    drawn = phase_duration(length, parts, ParseSettings()).sample(
        20_000 * parts, np.random.default_rng(0)
    )
    whole = [length.duration().quantile(share) for share in shares]
    assert np.quantile(drawn.reshape(-1, parts).sum(axis=1), shares) == pytest.approx(
        whole, rel=0.1
    )


def test_steps_shorter_than_their_phases_can_be_parsed():
    text = "- a b:1 c d f -"
    assert (
        parse_scores(learned([text] * 4, phases=3), scores_of(text, phases=3)).spans
        == performance(text)[0]
    )


def test_the_order_is_induced_when_no_grammar_is_given():
    parse = parse_scores(learned(grammar=None), scores_of("- a c d f -"))
    assert [(each.kind, each.label) for each in parse.deviations] == [("skipped", "b")]


def test_a_label_cannot_share_a_rules_name():
    with pytest.raises(ap.GrammarError, match="'c' is both"):
        learned(["a b c"], ap.Grammar.from_text("T -> a c\nc -> b"), actions=ABC)


def test_a_stored_task_parses_alike_without_its_grammar_text():
    task, scores = learned(["- a b -:9 c d f -"] * 3), scores_of("- a c d f -", strength=0.2)
    loaded = restore(
        StoredTask, store(StoredTask.of(task)) | {"grammar": "no longer -> ("}
    ).restored()
    for copy in (loaded, pickle.loads(pickle.dumps(task))):
        assert parse_scores(copy, scores).to_json() == parse_scores(task, scores).to_json()


@pytest.mark.parametrize(
    ("part", "key", "damage"),
    [
        ("graph", "link_target", lambda values: values + 1000),
        ("graph", "link_source", lambda values: values[::-1]),
        ("graph", "link_weight", lambda values: values * np.nan),
        ("graph", "arc_entry", lambda values: values * 0 + 1),
        ("graph", "arc_action", lambda values: values[1:]),
        ("graph", "node_count", lambda count: 10**9),
        ("graph", "actions", lambda names: ["x", *names[1:]]),
        ("rates", "jump", lambda rate: 1.0),
        ("timing", "idle_mean", lambda mean: -1),
        ("timing", "lengths", lambda lengths: dict(list(lengths.items())[1:])),
        ("timing", "gap_rates", lambda rates: {}),
        ("settings", "cut_rate", lambda rate: 2.0),
        ("settings", "tracking", lambda values: values | {"pace_spread": 0}),
    ],
)
def test_a_damaged_task_is_refused(part, key, damage):
    stored = store(StoredTask.of(learned()))
    stored[part][key] = damage(stored[part][key])
    with pytest.raises(ValueError, match=r"unsound|Expected"):
        restore(StoredTask, stored).restored()


@pytest.mark.parametrize("length", [1, 2, 5, 11])
def test_very_short_recordings_get_a_label_for_each_frame(length):
    scores = ap.StepScores(scores_of("d", strength=8).frames[:length])
    assert parse_scores(learned(), scores).spans == [("d", 0, length)]


def test_unobserved_frames_are_bridged():
    scores = scores_of("- a b c d f -")
    scores.frames[45:55] = scores.starts[45:55] = np.nan
    assert parse_scores(learned(), scores).spans == performance("- a b c d f -")[0]


def test_delayed_start_scores_count_at_the_start():
    scores = scores_of("- a:26 b:15 c d f -", strength=3)
    late = np.roll(scores.starts, 4, axis=0)
    parse = parse_scores(learned(), ap.StepScores(0 * scores.frames, late, start_delay=4))
    assert parse.spans == performance("- a:26 b:15 c d f -")[0]


def test_weak_evidence_keeps_the_steps_that_the_posterior_has():
    text = "-:200 a:200 b:200 c:200 d:200 f:200 -:200"
    task = learned([text] * 3, phases=4)
    scores = replace(scores_of(text, phases=4, strength=0.01), starts=None, pause=None)
    best = parse_scores(task, scores).posterior.best
    assert len(best.segments(expand(task, pauses=False).labels)) < 7
    assert [span.label for span in parse_scores(task, scores).spans] == [
        "background", *"abcdf", "background"
    ]  # fmt: skip
