from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import actparse as ap
from actparse.data.segments import to_frame_labels
from actparse.errors import UsageError
from actparse.review.doubts import doubtful_stretches
from actparse.review.drafts import Draft
from actparse.review.edits import Draw, MergeSteps, MoveBoundary, Release, Rename, SplitStep
from actparse.review.facts import UserFacts
from actparse.review.proposals import Proposer
from tests.easy_task import STEPS, perform

NAMES = ["reach", "lift", "drop", "background", "?", "never seen"]


def after(proposer, *edits):
    facts = UserFacts()
    for edit in edits:
        facts = edit.applied(facts, proposer.given(facts).steps)
    return proposer.given(facts).steps


def random_edit(rng, steps):
    start, end = sorted(rng.choice(steps[-1].end + 1, 2, replace=False).tolist())
    end, label = min(end, start + 25), str(rng.choice(NAMES))
    boundary = steps[rng.integers(len(steps))].start
    return [
        Draw(label, start, end),
        Rename(label, start, end),
        Release(start, end),
        MoveBoundary(boundary, max(boundary + int(rng.integers(-6, 7)), 0)),
        SplitStep(start),
        MergeSteps(start),
    ][rng.integers(6)]


@pytest.mark.parametrize("seed", range(20))
def test_facts_agree_with_a_list_of_frames(seed):
    rng, facts, frames, cuts = np.random.default_rng(seed), UserFacts(), [""] * 31, set()
    for _ in range(30):
        start, end = sorted(rng.choice(30, 2, replace=False).tolist())
        label, before = str(rng.choice(["a", "b", "background", ""])), facts
        facts = facts.fixing(label, start, end).cutting(start)
        frames[start:end] = [label] * (end - start)
        cuts = {
            cut
            for cut in (cuts - set(range(start + 1, end))) | {start}
            if cut and {frames[cut - 1], frames[cut]} not in ({""}, {"background"})
        }
        edges = [t for t in range(31) if t in (0, *cuts) or frames[t] != frames[t - 1]]
        spans = [(frames[a], a, b) for a, b in pairwise(edges) if frames[a]]
        assert (list(facts.spans), set(facts.cuts)) == (spans, cuts)
        assert facts ^ (facts ^ before) == before


@pytest.mark.parametrize(("seed", "cycles"), [(0, 1), (1, 1), (2, 1), (3, 12)])
def test_what_is_fixed_never_moves_and_every_edit_can_be_undone(easy_model, seed, cycles):
    recording, rng = perform(seed, STEPS[:-1] * cycles), np.random.default_rng(seed)
    proposer = Proposer(recording, easy_model)
    draft = Draft(len(recording), UserFacts(), None, UserFacts())
    seen = [proposer.given(draft.facts).steps]
    for _ in range(30):
        try:
            facts = random_edit(rng, seen[-1]).applied(draft.facts, seen[-1])
        except UsageError:
            continue
        steps = proposer.given(facts).steps
        assert [0, *(s.end for s in steps)] == [*(s.start for s in steps), len(recording)]
        assert set(facts.cuts) - {s.start for s in steps} <= {
            edge for label, *edges in facts.spans if label == "background" for edge in edges
        }
        for label, start, end in facts.spans:
            assert any(s.label == label and s.start <= start and end <= s.end for s in steps)
        seen += [steps] * (facts != draft.facts)
        draft = draft.with_facts(facts)
    last = draft.facts
    assert Proposer(recording, easy_model).given(last).steps == seen[-1]
    for earlier in seen[-2::-1]:
        draft = draft.undone()
        assert proposer.given(draft.facts).steps == earlier
    while draft.redos:
        draft = draft.redone()
    assert draft.facts == last


def test_each_edit_does_what_it_says_with_no_model():
    proposer = Proposer(perform(0).part(0, 60), None)
    two = Draw("a", 10, 20), Draw("b", 20, 40)
    assert after(proposer, *two) == [("", 0, 10), ("a", 10, 20), ("b", 20, 40), ("", 40, 60)]
    assert after(proposer, *two, MoveBoundary(20, 33))[1:3] == [("a", 10, 33), ("b", 33, 40)]
    assert after(proposer, *two, MoveBoundary(10, 15))[:2] == [("", 0, 15), ("a", 15, 20)]
    assert after(proposer, *two, SplitStep(25))[2:4] == [("b", 20, 25), ("b", 25, 40)]
    assert after(proposer, *two, Rename("a", 20, 40))[1:3] == [("a", 10, 20), ("a", 20, 40)]
    assert after(proposer, *two, MergeSteps(12))[1] == ("a", 10, 40)
    assert after(proposer, *two, Draw("b", 45, 50), MergeSteps(22))[2] == ("b", 20, 50)
    assert after(proposer, *two, Release(0, 60)) == [("", 0, 60)]


@pytest.mark.parametrize("label", ["lift", "never seen"])
def test_a_drawn_step_has_just_its_frames(easy_model, label):
    recording = perform(4)
    _, start, end = recording.labels[2]
    steps = after(Proposer(recording, easy_model), Draw(label, start + 2, end - 2))
    assert (label, start + 2, end - 2) in steps
    assert [step.label for step in steps].count(label) == 1


def test_one_correction_mends_the_steps_around_it():
    grammar = ap.Grammar.from_text("Task -> a1 a2 a3 [0.7] | b1 b2 b3 [0.3]")
    model = ap.from_grammar(grammar, dict.fromkeys(grammar.actions, 20))
    # The signal tells the first, second and third step apart, but not the variant.
    scores = np.repeat(np.tile(np.eye(3), 2), 20, axis=0) * 0.44 + 0.02
    recording = ap.Recording(scores, ["a1", "a2", "a3", "b1", "b2", "b3"])
    proposer = Proposer(recording, model)
    doubts = doubtful_stretches(proposer.given(UserFacts()))
    assert [(each.label, each.alternatives[0][0]) for each in doubts] == [
        (f"a{n}", f"b{n}") for n in "123"
    ]
    facts = UserFacts().fixing("b2", 20, 40)
    assert [step.label for step in proposer.given(facts).steps] == ["b1", "b2", "b3"]
    assert not doubtful_stretches(proposer.given(facts))


def test_blocks_give_the_whole_parse_and_an_edit_scores_nothing_again(easy_model, monkeypatch):
    recording = perform(5, STEPS[:-1] * 25)
    whole = easy_model.parse(recording).frame_labels()
    proposer = Proposer(replace(recording, labels=None), easy_model)
    monkeypatch.setattr(type(easy_model.detector), "scores", None)
    steps = proposer.given(UserFacts()).steps
    assert len(proposer._blocks) > 2
    assert np.mean(np.equal(to_frame_labels(steps, len(recording)), whole)) > 0.99
    assert ("lift", 3, 9) in after(proposer, Draw("lift", 3, 9))


def test_a_block_with_no_signal_is_proposed_as_not_seen(easy_model):
    recording = perform(6, STEPS[:-1] * 25)
    values = recording.values.copy()
    values[200:1500] = np.nan
    proposal = Proposer(replace(recording, values=values), easy_model).given(UserFacts())
    assert any(doubt.start <= 800 < doubt.end for doubt in doubtful_stretches(proposal))
    assert proposal.observed[:100].all()


@pytest.mark.parametrize(
    "edit",
    [Draw("a", 5, 5), Draw("a", 0, 61), Draw(" ", 0, 9), Draw("a\nb", 0, 9), MoveBoundary(0, 3)],
)
def test_a_senseless_edit_is_refused(edit):
    with pytest.raises(UsageError):
        after(Proposer(perform(0).part(0, 60), None), edit)
