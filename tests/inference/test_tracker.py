import gc
import sys
import tracemalloc

import numpy as np
import pytest
from scipy import stats

import actparse as ap
from actparse.inference.online.history import FrameEstimate, SegmentHistory
from tests.grammar.twin import derivations
from tests.inference import twin
from tests.inference.test_parse import close, long_case, simple_parser


def feed(tracker, case, frame):
    intervals = {name: table[frame + 1 :: -1, frame + 1] for name, table in case.intervals.items()}
    return tracker.update(case.frames[frame], case.starts[frame], case.ends[frame], intervals)


def prefix(case, seen):
    columns = (scores[:seen] for scores in (case.frames, case.starts, case.ends))
    return twin.Case(case.grammar, case.durations, *columns, case.intervals)


def next_times(parses, name, seen, side, horizon):
    chances = np.zeros(horizon)
    for parse, share in zip(parses, twin.shares(parses), strict=True):
        # What happened at the latest boundary is still to come only if it follows the last frame.
        times = [span[side] - seen for span in parse.of(name) if span[side] >= seen]
        if times:
            chances[min(times)] += share
    return chances


@pytest.mark.parametrize("kind", twin.KINDS)
def test_tracking_and_forecasts_equal_enumeration_of_all_futures(kind):
    checked = 0
    for seed in range(40):
        rng = np.random.default_rng([7, twin.KINDS.index(kind), seed])
        case = twin.random_case(rng, 4, kind, loops=False, tails=False)
        if not case.actions or sum(d.probability for d in derivations(case.grammar, 4)) < 1 - 1e-12:
            continue
        starts = np.append(rng.random(3) * [1, rng.random() < 0.5, rng.random() < 0.5], [0] * 13)
        tracker = case.parser.track(starts[:3])
        for seen in range(5):
            parses = twin.list_parses(prefix(case, seen), starts, np.ones(16))
            if not parses:
                with pytest.raises(ap.NoParseError):
                    feed(tracker, case, seen - 1)
                break
            state = feed(tracker, case, seen - 1) if seen else None
            forecast, checked = tracker.forecast(), checked + 1
            for name in (*case.actions, *case.grammar.graph.rules):
                active = twin.posterior(parses, name, 15)[1]
                if name in case.actions:
                    column = case.actions.index(name)
                    close(forecast.frame_probabilities(15 - seen)[:, column], active[seen:])
                if state is not None:
                    now = state.rules[name] if name in state.rules else state.probabilities[column]
                    close(now, active[seen - 1])
                expected = next_times(parses, name, seen, 0, forecast.horizon)
                close(forecast.start(name), expected)
                close(forecast.happens(name), expected.sum())
                close(forecast.end(name), next_times(parses, name, seen, 1, forecast.horizon))
            finish, coming = np.zeros(forecast.horizon), dict.fromkeys(case.actions, 0.0)
            for parse, share in zip(parses, twin.shares(parses), strict=True):
                finish[max(parse.span[1] - seen, 0)] += share
                for label, _, _ in [step for step in parse.steps if step[1] >= seen][:1]:
                    coming[label] += share
            close(forecast.finish().probabilities, finish)
            close([forecast.next_action().get(name, 0) for name in coming], list(coming.values()))
    assert checked > 60


def simulate_exactly(graph, durations, frames, horizon):
    """The chain of (step, frames left), one frame at a time, which also serves loops and tails.

    Yields each step's probability, and the flow through each node just after the frame.
    """
    longest = 900
    lengths = np.array(
        [durations[graph.actions[a]].probabilities(longest) for a in graph.arc_action]
    )
    left, nodes, finished = np.zeros_like(lengths), np.eye(graph.node_count)[0], 0.0
    links = list(zip(graph.link_source, graph.link_target, np.exp(graph.link_weight), strict=True))
    for scores in [*frames, *np.zeros((horizon, frames.shape[1]))]:
        for source, target, weight in links:
            nodes[target] += weight * nodes[source]
        flow = nodes.copy()
        left += nodes[graph.arc_entry, None] * lengths
        left *= np.exp(scores[graph.arc_action, None])
        total = left.sum() + (finished := finished + nodes[-1])
        left, finished = np.roll(left, -1, axis=1) / total, finished / total
        yield left.sum(axis=1), flow
        nodes = np.zeros(graph.node_count)
        nodes[graph.arc_exit], left[:, 0] = left[:, 0], 0


@pytest.mark.parametrize("seed", range(4))
def test_long_streams_with_loops_and_tails_equal_a_plain_chain(seed):
    parser, _ = long_case(seed, "mild")
    durations = {
        name: ap.Duration(each.table / each.total, min(each.decay, 0.9))
        for name, each in parser.durations.items()
    }
    durations = {name: ap.Duration(d.table / d.total, d.decay) for name, d in durations.items()}
    parser, graph = ap.Parser(parser.graph, durations), parser.graph
    frames = np.random.default_rng(seed).normal(size=(150 + 11 * seed, 5)) / 2 + 0.1
    chain = list(simulate_exactly(graph, durations, frames, 200))
    expected = np.array([np.bincount(graph.arc_action, steps) for steps, _ in chain])
    tracker = parser.track(lag=20)
    close([tracker.update(frame).probabilities for frame in frames], expected[: len(frames)])
    forecast = tracker.forecast()
    close(forecast.frame_probabilities(200), expected[len(frames) :])
    close(
        forecast.finish().probabilities[1:200], [flow[-1] for _, flow in chain[len(frames) + 1 :]]
    )
    for name in parser.actions:
        assert forecast.start(name).sum() == pytest.approx(forecast.happens(name), abs=1e-7)


def test_the_next_start_in_a_loop_is_the_first_one():
    parser = ap.Parser(ap.Grammar.from_text("S -> (a | b)+"), {"a": [0, 1], "b": [0, 0, 1]})
    forecast = parser.track().forecast()
    # Each `b` first costs 1/2 to choose and 1/2 to go on, and takes two frames.
    expected = np.zeros(forecast.horizon)
    expected[::2] = 0.5 * 0.25 ** np.arange(len(expected[::2]))
    close(forecast.start("a"), expected)
    close(forecast.happens("a"), 2 / 3)


def test_forecasts_normalise_ending_against_going_on():
    grammar = ap.Grammar.from_transitions(["a", "b"], [1, 0], [[0, 1], [1, 0]])
    tracker = ap.Parser(grammar, {"a": [0, 0, 1], "b": [0, 1]}).track()
    tracker.update([0, 0])
    close(tracker.forecast().happens("b"), 0.5)


def test_sampled_futures_agree_with_the_forecast():
    parser, evidence = long_case(1, "mild")
    tracker = parser.track()
    for frame in evidence.frames[:50] / 40:
        tracker.update(frame)
    forecast, drawn = tracker.forecast(), np.zeros((100, 5))
    for future in forecast.sample(3000, 0, horizon=100):
        for label, start, end in future:
            drawn[start:end, parser.actions.index(label)] += 1 / 3000
    np.testing.assert_allclose(drawn, forecast.frame_probabilities(100), atol=0.04)


def test_the_streaming_view_agrees_with_the_tracker():
    parser = simple_parser("S -> a b? c", stats.randint(3, 9))
    frames = np.random.default_rng(0).normal(size=(6, 3))
    tracker = parser.track()
    state = [tracker.update(frame) for frame in frames][-1]
    view = parser.parse_so_far(ap.Evidence(parser.actions, frames), horizon=30)
    close(view.frame_probabilities[5], state.probabilities)
    close(view.start("c")[6:], tracker.forecast(31).start("c"))


def clear_stream(order, length=20):
    return np.repeat(4.0 * np.eye(3)[order] - 2, length, axis=0)


@pytest.mark.parametrize("sharpness", [0.1, 30, 1e5])
def test_sharp_and_misleading_scores_give_the_filter_of_an_offline_parse(sharpness):
    lengths = {"a": np.r_[0, np.zeros(40), np.full(50, 0.02)], "b": ap.Duration.around(45, 0.1)}
    parser = ap.Parser(ap.Grammar.from_text("S -> a b a?"), lengths)
    rng = np.random.default_rng(0)
    scores = sharpness * (rng.normal(size=(150, 2)) + np.repeat([[-1, 1], [1, -1]], 75, axis=0))
    tracker = parser.track()
    for seen, row in enumerate(scores, 1):
        state = tracker.update(row)
        if seen % 7 == 0:
            offline = parser.parse_so_far(ap.Evidence(parser.actions, scores[:seen]), 400)
            expected = offline.frame_probabilities[seen - 1]
            np.testing.assert_allclose(state.probabilities, expected, atol=1e-7)


def test_later_frames_change_no_earlier_output():
    parser, frames = simple_parser(), np.random.default_rng(0).normal(size=(10, 3))
    changed = np.vstack([frames[:5], -frames[5:]])
    first, second = (
        [t.update(f).to_json() for f in each]
        for t, each in ((parser.track(), frames), (parser.track(), changed))
    )
    assert first[:5] == second[:5]
    assert first[5:] != second[5:]


def test_events_come_once_with_their_true_frames():
    tracker = simple_parser("S -> a b c", stats.norm(20, 4)).track(lag=8)
    frames = np.vstack([clear_stream([0, 1, 2]), np.full((9, 3), -2)])
    states = [tracker.update(frame) for frame in frames]
    events = [(event.kind, event.label, event.frame) for state in states for event in state.events]
    assert events == [
        ("start", "a", 0),
        ("end", "a", 20),
        ("start", "b", 20),
        ("end", "b", 40),
        ("start", "c", 40),
        ("end", "c", 60),
    ]
    assert list(states[-1].segments) == [("a", 0, 20), ("b", 20, 40), ("c", 40, 60)]
    assert states[-1].action is None
    assert states[29].progress == pytest.approx(0.5, abs=0.06)


def test_a_step_that_proves_wrong_is_corrected():
    tracker = simple_parser("S -> a | b c", stats.norm(20, 4)).track()
    frames = np.vstack([np.tile([2.2, 2, 0], (20, 1)), np.tile([0, 0, 3], (15, 1))])
    states = [tracker.update(frame) for frame in frames]
    events = [(event.kind, event.label) for state in states for event in state.events]
    assert events == [
        ("start", "a"),
        ("correction", "a"),
        ("start", "b"),
        ("end", "b"),
        ("start", "c"),
    ]
    assert list(states[-1].segments) == [("b", 0, 20), ("c", 20, 35)]


def test_events_tell_a_consistent_story_on_noisy_streams():
    rng = np.random.default_rng(0)
    tracker = simple_parser("S -> (a | b | c)+", stats.norm(15, 4)).track(lag=40)
    frames = clear_stream(rng.integers(3, size=80), 15) / 4 + rng.normal(size=(1200, 3)) + 1
    starts = 0
    for frame in frames:
        state = tracker.update(frame)
        assert all(
            a.end == b.start for a, b in zip(state.segments, state.segments[1:], strict=False)
        )
        for event in state.events:
            starts += {"start": 1, "correction": -1, "end": 0}[event.kind]
    assert starts == pytest.approx(len(state.segments), abs=2)
    assert starts == pytest.approx(80, abs=8)


def test_tracking_can_begin_in_the_last_frames_of_a_step():
    parser = simple_parser("S -> a b c", [0] * 10 + [1])
    tracker = parser.track(open_start=np.ones(3))
    states = [tracker.update(frame) for frame in clear_stream([0, 1, 2], 10)[8:]]
    assert [state.action for state in states] == list("aa" + "b" * 10 + "c" * 10)
    assert list(states[-1].segments) == [("a", 0, 2), ("b", 2, 12), ("c", 12, 22)]


def test_memory_stays_flat_and_digits_are_kept():
    tracker = simple_parser("S -> (a b c)+", stats.norm(5, 1)).track(lag=20)
    cycle, sizes, ends = 900 + clear_stream([0, 1, 2], 5), [], []
    for _ in range(3):
        if len(sizes) == 1:
            tracemalloc.start()
        for frame in np.tile(cycle, (100, 1)):
            state = tracker.update(frame)
        # Both fill up slowly, to a fixed size.
        gc.collect()
        sys._clear_type_cache()
        sizes.append(tracemalloc.get_traced_memory()[0])
        ends.append(state.probabilities)
    tracemalloc.stop()
    assert sizes[2] < sizes[1] + 20_000
    np.testing.assert_allclose(ends[2], ends[0], rtol=0, atol=1e-12)


def test_a_snapshot_resumes_exactly_and_reset_forgets():
    parser, evidence = long_case(1, "mild")
    tracker, resumed = parser.track(lag=30), parser.track(lag=30)
    first = [tracker.update(frame).to_json() for frame in evidence.frames[:170]]
    resumed.restore(tracker.snapshot())
    for frame in evidence.frames[170:]:
        one, other = tracker.update(frame), resumed.update(frame)
        assert (one.to_json(), one.segments) == (other.to_json(), other.segments)
    with pytest.raises(ap.ModelFileError):
        simple_parser().track().restore(tracker.snapshot())
    tracker.reset()
    assert [tracker.update(frame).to_json() for frame in evidence.frames[:170]] == first


def test_a_slow_worker_gets_later_forecasts():
    parser = simple_parser("S -> a b a b a c", stats.norm(20, 5))
    means = {}
    for length, pace in ((30, True), (30, False), (13, True), (13, False)):
        tracker = parser.track(pace=pace)
        for frame in clear_stream([0, 1, 0], length)[:-5]:
            tracker.update(frame)
        means[length, pace] = tracker.forecast().start_time("c").mean
    assert means[30, True] > 1.1 * means[30, False]
    assert means[13, True] < 0.9 * means[13, False]


def test_a_bad_frame_is_refused_and_changes_nothing():
    tracker = simple_parser().track()
    with pytest.raises(ap.EvidenceError, match=r"needs \(3,\)"):
        tracker.update([0, 0])
    assert tracker.update(None).frame == 0


def test_a_boundary_that_moves_across_the_edge_of_the_lag_leaves_no_sliver():
    history = SegmentHistory(["a", "b"], ap.Clock())
    views = [([("a", 0, 50), ("b", 50, 90)], False), ([("a", 51, 53), ("b", 53, 99)], True)]
    for steps, continues in views:
        latest = [ap.Segment(*step) for step in steps]
        history.update(
            FrameEstimate("b", np.array([0.0, 1.0]), 0.5, latest, continues), latest[-1].end
        )
    assert list(history.segments) == [("a", 0, 53), ("b", 53, 99)]
