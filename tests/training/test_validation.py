"""What `fit` measures on held-out recordings, and what it must not depend on."""

from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from actparse.training.folds import assign_folds, canonical_order
from actparse.training.tuning import Moves, _descend
from tests.easy_task import QUICK
from tests.pinned.cases import demonstrations, performance, saved_model

RECORDINGS = demonstrations(4, every=6)


def personal(person, seed):
    """Each person does the same steps with signals of their own."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(rng.permutation(["a", "b", "c"] * 2), 20)
    levels = dict(zip("abc", np.roll([-3, 0, 3], person), strict=True))
    values = np.column_stack([[levels[label] for label in labels], np.full(120, 3 * person)])
    return ap.Recording(
        values + 0.2 * rng.normal(size=(120, 2)),
        ["x", "who"],
        10,
        labels.tolist(),
        f"{person}_{seed}",
    )


def test_groups_give_the_accuracy_for_someone_new():
    recordings = [personal(seed % 3, seed) for seed in range(12)]
    model = ap.fit(recordings, groups={each.name: each.name[0] for each in recordings})
    assert model.held_out.offline < 50
    assert "Each of the 3 groups" in model.summary()
    assert max(step.confidence for step in model.parse(personal(0, 99)).segments) < 0.9


def test_groups_must_cover_the_recordings():
    with pytest.raises(ap.DataError, match="groups for 2"):
        ap.fit(RECORDINGS, groups=["ann", "bo"])


def test_two_recordings_give_no_accuracy_and_no_sure_step():
    model = ap.fit(RECORDINGS[:2])
    assert model.held_out.offline is None and "not measured" in model.summary()
    assert max(step.confidence for step in model.parse(RECORDINGS[3]).segments) < 0.9


def test_a_version_1_model_says_what_fitting_again_adds():
    model = saved_model("default")
    assert model.checks == {} and "Fitting it again adds" in model.summary()


def test_groups_stay_whole_in_the_folds():
    folds = assign_folds([each.labels for each in RECORDINGS] * 2, 3, "abcdabcd")
    assert [set(each) for each in folds] == [{0}, {1}, {2}, {0}] * 2


def test_the_order_of_recordings_comes_from_their_content():
    expected = [RECORDINGS[place].name for place in canonical_order(RECORDINGS)]
    for seed in range(5):
        shuffled = [RECORDINGS[place] for place in np.random.default_rng(seed).permutation(4)]
        assert [shuffled[place].name for place in canonical_order(shuffled)] == expected


@pytest.fixture(scope="module")
def named_model():
    return ap.fit(RECORDINGS, settings=QUICK)


@pytest.mark.parametrize("seed", range(2))
def test_renaming_labels_and_files_changes_no_parse(named_model, seed):
    rng, actions = np.random.default_rng(seed), named_model.actions[:-1]
    names = {
        old: f"{'ab'[new % 2]}_{new}"
        for old, new in zip(actions, rng.permutation(len(actions)), strict=True)
    }
    renamed = [
        replace(
            each,
            labels=[(names.get(label, label), *span) for label, *span in each.labels],
            name=f"file{turn}",
        )
        for turn, each in enumerate(RECORDINGS[place] for place in rng.permutation(4))
    ]
    model = ap.fit(renamed, settings=QUICK)
    for name in ("orderly", "skip", "swap"):
        before, after = (each.parse(performance(name)) for each in (named_model, model))
        assert [(names.get(label, label), *span) for label, *span in before.spans] == after.spans
        np.testing.assert_allclose(before.frame_confidence(), after.frame_confidence(), atol=1e-3)
        assert [(each.kind, names[each.label]) for each in before.deviations] == [
            (each.kind, each.label) for each in after.deviations
        ]


def test_the_search_finds_the_lowest_point_of_a_bowl():
    for lowest in np.random.default_rng(0).integers(-3, 4, (10, 3)).tolist():
        found = _descend(
            lambda moves, lowest=lowest: float(np.square(np.subtract(moves[:3], lowest)).sum()),
        )
        assert found == Moves(*lowest)
