"""Hard facts on a stream, on time, late and early, against listing every parse."""

import numpy as np
import pytest

import actparse as ap
from actparse.data.segments import to_frame_labels
from actparse.model.expansion.graph import expand
from actparse.model.live.task import expanded_live_task
from tests.grammar.twin import derivations
from tests.inference import twin
from tests.inference.facts_twin import list_paths
from tests.inference.test_facts_expanded import Setting
from tests.inference.test_tracker import feed, next_times, prefix


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


def agreeing(parses, facts):
    return [x for x in parses if all(to_frame_labels(x.steps, 16)[at] == a for a, at in facts)]


@pytest.mark.parametrize("kind", twin.KINDS)
def test_states_and_forecasts_equal_enumeration(kind):
    checked = refused = 0
    for seed in range(40):
        rng = np.random.default_rng([8, twin.KINDS.index(kind), seed])
        case = twin.random_case(rng, 4, kind, loops=False, tails=False)
        if not case.actions or sum(d.probability for d in derivations(case.grammar, 4)) < 1 - 1e-12:
            continue
        starts = np.append(rng.random(3), [0] * 13)
        tracker, facts = case.parser.track(starts[:3]), []
        for seen in range(1, 5):
            parses = agreeing(twin.list_parses(prefix(case, seen), starts, np.ones(16)), facts)
            if not parses:
                break
            state = feed(tracker, case, seen - 1)
            fact = str(rng.choice(case.actions)), int(rng.integers(seen))
            if kept := agreeing(parses, [fact]):
                state, parses, facts = tracker.observe(*fact), kept, [*facts, fact]
                checked += 1
            else:
                with pytest.raises(ap.NoParseError):
                    tracker.observe(*fact)
                refused += 1
            forecast = tracker.forecast()
            for column, name in enumerate(case.actions):
                close(state.probabilities[column], twin.posterior(parses, name, 15)[1][seen - 1])
                close(forecast.start(name), next_times(parses, name, seen, 0, forecast.horizon))
    assert checked > 20
    assert refused > 5


def test_a_default_graph_with_shared_pauses_equals_enumeration():
    setting = Setting("T -> a b", 4)
    task = setting.expanded.task
    live = expand(task, live=True)
    block, ones = live.columns.block(setting.scores), np.ones(len(live.roles))
    listed = list_paths(live.parser, live.labels, block, live.open_start, ones, live=True)
    parses = [parse for parse, _, _ in listed]
    # The last two are against the grammar.
    for facts in [
        [("a", 1)],
        [("b", 3)],
        [("background", 2)],
        [("b", 0), ("a", 2)],
        [("b", 0), ("a", 3)],
    ]:
        kept = agreeing(parses, facts)
        expected = [twin.posterior(kept, name, 4)[1][3] for name in task.actions]
        for told_after in range(5):
            decoder = expanded_live_task(task).decoder()
            for frame in range(5):
                for fact in facts if frame == told_after else ():
                    decoder.observe(*fact)
                rows = (
                    kind[frame : frame + 1] for kind in (block.frames, block.starts, block.ends)
                )
                if frame < 4:
                    decoder.update(*rows)
            shares = decoder.filter.shares[:-2]
            close(np.bincount(live.labels.action, shares)[: len(expected)], expected)


@pytest.mark.parametrize("lag", [5, 200])
def test_late_facts_equal_masked_scores_across_checkpoints_and_snapshots(lag):
    rng = np.random.default_rng(lag)
    grammar = ap.Grammar.from_text("T -> (a | b | c)+")
    parser = ap.Parser(
        grammar, dict.fromkeys("abc", ap.Duration(np.append(0, np.ones(30)) / 40, 0.9))
    )
    scores, facts = (
        rng.normal(size=(700, 3)),
        {at: int(rng.integers(3)) for at in range(9, 700, 47)},
    )
    masked, told = parser.track(lag=lag), parser.track(lag=lag)
    due = {min(at + int(rng.integers(125)), 699 - n): at for n, at in enumerate(facts) if at < 680}
    for frame, row in enumerate(scores):
        # The bonus leaves nothing to a task that has finished, which no score rules out.
        known = np.where(np.arange(3) == facts.get(frame), row + 200, -np.inf)
        last = masked.update(known if frame in due.values() else row)
        state = told.update(row)
        if frame % 150 == 0:
            snapshot, told = told.snapshot(), parser.track(lag=lag)
            told.restore(snapshot)
        if frame in due:
            state = told.observe("abc"[facts[due[frame]]], due[frame])
    close(state.probabilities, last.probabilities)
    close(told.forecast(50).start("a"), masked.forecast(50).start("a"))
    with pytest.raises(ap.UsageError, match="can be revised"):
        told.observe("a", 400)
