from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from actparse import simulate
from actparse.detectors.protocol import CausalDetector
from actparse.methods.background import SeenBackground
from actparse.methods.channels import point_columns
from tests.methods.conftest import accuracy, takes

TEST = takes(1, first=50)[0]


@pytest.fixture(scope="module")
def lamps():
    *train, test = simulate.assembly(9, seed=3)
    return ap.fit(train, simulate.grammar(), method="sin"), test


def test_points_are_found_by_name():
    assert point_columns(["a_y", "speed", "A.X", "a_x", "A.Y", "max"]).tolist() == [[3, 0], [2, 4]]
    assert point_columns(["a_x", "a_y", "bX", "bY", "bZ"]).tolist() == [[2, 3, 4]]
    assert point_columns(["acc1", "acc2", "flux"]).tolist() == []


def test_events_find_the_bins_and_who_shares_them(lamps):
    model, test = lamps
    events = model.detector
    assert len(events.locations.means) <= len(simulate.BINS) + 1
    for action, name in simulate.ACTION_BINS.items():
        location = events.locations.means[events.location_of[model.actions.index(action)]]
        assert np.linalg.norm(location - simulate.BINS[name]) < 8
    assert accuracy(model.parse(test).frame_labels(), test) > 0.85


def test_event_scores_are_the_papers_formula(lamps):
    from scipy.stats import multivariate_normal

    model, test = lamps
    events, column = model.detector, model.actions.index("lens")
    location = events.location_of[column]
    normal = multivariate_normal(
        events.locations.means[location], events.locations.covariances[location]
    )
    hands = test.values[events.start_delay :].reshape(-1, 2, 2)
    density = events.locations.weights[location] * np.fmax(
        normal.pdf(hands[:, 0]), normal.pdf(hands[:, 1])
    )
    expected = np.log(density + np.exp(events.log_floors[location])) - events.log_nulls[location]
    scores = model.evidence(test.values).starts[: len(hands), column]
    np.testing.assert_allclose(scores, np.nan_to_num(expected), atol=1e-9)


def test_the_null_value_is_the_expected_score(lamps):
    model, _ = lamps
    values = np.concatenate([recording.values for recording in simulate.assembly(8, seed=3)])
    np.testing.assert_allclose(np.exp(model.evidence(values).starts).mean(axis=0), 1, atol=0.25)


def test_shared_actions_have_one_detector():
    shared = {"plate": "left", "cable": "left"}
    model = ap.fit(simulate.assembly(3), method="sin", shared=shared)
    locations = dict(zip(model.actions, model.detector.location_of, strict=True))
    assert locations["plate"] == locations["cable"] != locations["stem"]


def test_forecasts_are_on_the_users_clock(lamps):
    model, test = lamps
    tracker = model.track()
    for frame in test.values[:400]:
        tracker.update(frame)
    sticker = next(step for step in test.labels if step.label == "sticker")
    forecast = tracker.forecast()
    timing = forecast.start_time("sticker")
    assert forecast.clock.seconds(0) == pytest.approx(400 / test.rate)
    assert timing.quantile(0.02) < sticker.start - 400 < timing.quantile(0.98)


@pytest.mark.parametrize("normalise", [False, True])
def test_word_scores_are_chi_squared_to_the_nearest_example(fitted, normalise):
    model = fitted("sin", evidence="words", normalise=normalise, power=3)
    words = model.detector
    counts, evidence = words.codebook.counts(TEST.values), model.evidence(TEST.values)
    for start, end in [(0, 1), (10, 45), (31, 66), (len(TEST) - 20, len(TEST))]:
        bag = counts[start:end].sum(axis=0)[:, None] / (end - start)
        distances = 0.5 * ((bag - words.examples) ** 2 / (bag + words.examples + 1e-30)).sum(axis=0)
        nearest = [part.min() for part in np.split(distances, words.offsets[1:-1])]
        scores = np.maximum(1e-5, 1 - np.array(nearest)) ** 3
        scores = scores / scores.mean() if normalise else scores
        found = [evidence.intervals[a](np.array([start]), np.array([end])) for a in model.actions]
        clear = 1 - np.array(nearest) > 1e-3
        expected = np.log(scores) - words.log_null
        np.testing.assert_allclose(np.ravel(found)[clear], expected[clear], atol=5e-3)


def test_long_steps_are_scored_on_a_grid_offline_and_live():
    slow = [replace(r, values=r.values.repeat(3, axis=0), labels=np.repeat(r.frame_labels(), 3))
            for r in takes(4)]  # fmt: skip
    model = ap.fit(slow[:3], method="sin", evidence="words", words=8)
    stride, stream = model.detector.stride, model.detector.stream()
    now = 50 * stride
    rows = [stream.update(frame) for frame in slow[3].values[: now + 1]]
    live, between_cells = (row.intervals_by_length[0] for row in rows[-2:])
    np.testing.assert_array_equal(between_cells[:, 1:], live[:, :-1])
    lengths = np.arange(1, 150)
    for column, action in enumerate(model.actions):
        block = model.evidence(slow[3].values).intervals[action](now - lengths, np.array([now]))
        np.testing.assert_allclose(live[column, lengths], block[:, 0], atol=1e-3)
    assert stride > 1
    assert accuracy(model.parse(slow[3]).frame_labels(), slow[3]) > 0.85


def test_word_channels_are_used_as_counts():
    counted = [
        replace(r, values=(r.values > 1.5) * 4.0, channels=["word_0", "word_1"]) for r in takes(3)
    ]
    words = ap.fit(counted, method="sin", evidence="words").detector
    np.testing.assert_array_equal(words.codebook.counts(counted[0].values), counted[0].values)


@pytest.mark.parametrize("frames", [1, 5, 120])
def test_a_stream_gives_the_rows_of_the_scores(fitted, lamps, frames):
    for model, test in (lamps, (fitted("sin", evidence="boundaries"), TEST)):
        detector, values = model.detector, test.values[:frames]
        assert isinstance(detector, CausalDetector)
        stream, scores = detector.stream(), detector.scores(values)
        rows = [stream.update(frame) for frame in values]
        assert {row.start_delay for row in rows} == {scores.start_delay}
        for kind in ("starts", "ends")[: 1 + (scores.ends is not None)]:
            streamed = np.concatenate([getattr(row, kind) for row in rows])
            np.testing.assert_allclose(streamed, getattr(scores, kind), atol=1e-9)


@pytest.mark.parametrize("evidence", ["events", "words", "boundaries"])
@pytest.mark.parametrize("seen", [0, 47])
def test_a_tracker_resumes_as_if_it_had_not_stopped(fitted, lamps, tmp_path, evidence, seen):
    model, test = lamps if evidence == "events" else (fitted("sin", evidence=evidence), TEST)
    tracker = model.track()
    for frame in test.values[:seen]:
        tracker.update(frame)
    tracker.save(tmp_path / "cell.snapshot")
    resumed = model.track().resume(tmp_path / "cell.snapshot")
    for frame in test.values[seen:120]:
        expected, found = tracker.update(frame), resumed.update(frame)
        assert (found.to_json(), found.segments) == (expected.to_json(), expected.segments)
    assert resumed.forecast().to_json() == tracker.forecast().to_json()


def test_boundary_evidence_is_at_the_frame_that_it_is_about(fitted):
    model = fitted("sin", evidence="boundaries")
    detector, evidence = model.detector, model.evidence(TEST.values)
    window = detector.start_delay
    padded = np.pad(detector.scaling.apply(TEST.values), [(window, window), (0, 0)])
    expected = []
    for boundary in range(len(TEST) + 1):
        before, after = np.split(padded[boundary : boundary + 2 * window], 2)
        margins = [*before.mean(axis=0), *after.mean(axis=0), 1] @ detector.weights
        expected.append(detector.power * np.log(1 / (1 + np.exp(-margins))) - detector.log_nulls)
    starts, ends = np.hsplit(np.array(expected), 2)
    np.testing.assert_allclose(evidence.starts, starts[:-1], atol=1e-9)
    np.testing.assert_allclose(evidence.ends, ends[1:], atol=1e-9)


def test_the_top_rule_classifies_the_activity():
    orders = {"up": ("lift", "turn", "drop"), "down": ("drop", "turn", "lift")}
    sets = {name: takes(4, 10 * len(name), order) for name, order in orders.items()}
    names = {recording.name: name for name, found in sets.items() for recording in found}
    model = ap.fit([*sets["up"][1:], *sets["down"][1:]], method="sin", activities=names)
    for name, found in sets.items():
        chances = model.parse(found[0]).activities
        assert chances[name] > 0.99
        assert sum(chances.values()) == pytest.approx(1)


def test_parts_recombine_the_training_orders():
    train = [*takes(2, 0, ("lift", "turn", "lift", "turn")), *takes(2, 2, ("turn", "drop") * 2)]
    test = takes(1, 9, ("lift", "turn", "lift", "drop"))[0]
    found = {
        parts: ap.fit(train, method="sin", parts=parts, evidence="words").parse(test)
        for parts in (1, 4)
    }
    assert accuracy(found[1].frame_labels(), test) < 0.85 < accuracy(found[4].frame_labels(), test)


@pytest.mark.parametrize(
    ("background", "allowed"),
    [
        (SeenBackground(False, False, False), {"ab"}),
        (SeenBackground(True, False, False), {"ab", "_ab", "__ab"}),
        (SeenBackground(False, False, True), {"ab", "ab_", "ab__"}),
        (SeenBackground(False, True, False), {"ab", "_ab", "a_b", "ab_", "__ab", "ab__"}),
    ],
)
def test_background_goes_only_where_it_was_seen(background, allowed):
    graph = background.add_to(ap.Grammar.from_text("Task -> A b\nA -> a").graph)
    parser = ap.Parser(graph, dict.fromkeys(graph.actions, np.array([0, 1])))
    parsed = set()
    for text in ("ab", "_ab", "a_b", "ab_", "__ab", "ab__", "ba"):
        frames = np.where(np.array(list(text))[:, None] == list("ab_"), 0, -np.inf)
        try:
            parse = parser.parse(ap.Evidence(["a", "b", "background"], frames))
            assert parse.start("A").argmax() == text.index("a")
            parsed.add(text)
        except ap.NoParseError:
            pass
    assert parsed == allowed
