import numpy as np
import pytest

from actparse.detectors.classifiers.forest import PackedForest, is_sound, vote
from actparse.detectors.classifiers.network import as_inputs, join_perceptrons, predict
from actparse.detectors.windows.calibration import log_ratios
from actparse.features.windows import MISSING
from actparse.training.calibration import learn_calibration
from actparse.training.classifiers.forest import grow_forest
from actparse.training.classifiers.network import train_network
from actparse.training.settings import CalibrationSettings, ForestSettings, NetworkSettings

FLOOR = 0.01


def problem(rows, seed):
    """The class is the quadrant of features 3 and 17."""
    codes = np.random.default_rng(seed).integers(-100, 100, (rows, 40)).astype(np.int8)
    return codes, (2 * (codes[:, 3] > 0) + (codes[:, 17] > 0)).astype(np.int32)


@pytest.fixture(scope="module")
def forest():
    (codes, classes), rng = problem(1500, 0), np.random.default_rng(0)
    columns = rng.permutation(40)
    shuffled = codes.take(columns, axis=1)
    return grow_forest(shuffled, classes, np.arange(1500), columns, rng, ForestSettings(20, 3, 16))


def votes_of(forest, codes):
    votes = np.zeros((len(codes), 4), np.float32)
    vote(forest, codes, votes, 0)
    return votes


def slow_votes(forest, row):
    votes = np.zeros(4)
    for node in forest.roots:
        test, link = forest.nodes[node]
        while link >= 0:
            code = int(row[test >> 9])
            right = code > (test & 255) - 128 or (code == MISSING and test >> 8 & 1)
            test, link = forest.nodes[link + bool(right)]
        for entry in forest.leaves[~link:][:test]:
            votes[entry >> 8] += (entry & 255) / 255
    return votes / len(forest.roots)


def test_votes_equal_a_walk_down_each_tree(forest):
    codes = problem(30, 1)[0]
    codes[::2, ::3] = MISSING
    expected = [slow_votes(forest, row) for row in codes]
    np.testing.assert_allclose(votes_of(forest, codes), expected, atol=1e-5)


def test_packing_loses_nothing(forest):
    for unpacked, array in zip(PackedForest.of(forest).unpack(), forest, strict=True):
        np.testing.assert_array_equal(unpacked, array)


def test_a_forest_learns_and_is_unsure_only_of_what_is_missing(forest):
    codes, classes = problem(500, 2)
    assert (votes_of(forest, codes).argmax(axis=1) == classes).mean() > 0.95
    codes[:, 3] = MISSING
    votes = votes_of(forest, codes)
    assert 0.25 < votes[:, 2:].sum(axis=1).mean() < 0.75
    assert (votes.argmax(axis=1) % 2 == classes % 2).mean() > 0.95


@pytest.mark.parametrize(
    ("column", "value"), [(1, 0), (1, 10**6), (1, -(10**6)), (0, 40 << 9), (0, -1)]
)
def test_a_loop_or_an_index_out_of_range_is_unsound(forest, column, value):
    assert is_sound(forest, 40, 4)
    assert not is_sound(forest, 40, 3)
    nodes = forest.nodes.copy()
    nodes[0, column] = value
    assert not is_sound(forest._replace(nodes=nodes), 40, 4)


def test_networks_learn_both_heads_and_equal_plain_matrix_products():
    (codes, classes), heads, columns = (
        problem(2000, 0),
        (slice(0, 4), slice(4, 6)),
        np.arange(2, 20),
    )
    wanted = np.stack([classes, np.where(np.arange(2000) % 2, classes // 2, -1)])
    networks = join_perceptrons(
        [
            train_network(codes[:, columns], wanted, heads, columns, rng, NetworkSettings())
            for rng in np.random.default_rng(0).spawn(2)
        ]
    ).astype(np.float32)
    codes, classes = problem(300, 1)
    codes[:20, 5] = MISSING
    found, expected = np.zeros((300, 6), np.float32), np.zeros((300, 6))
    predict(networks.as_bits(), 4, codes, found)
    for first, second in zip(networks.first, networks.second, strict=True):
        hidden = np.maximum(as_inputs(codes[:, columns]) @ first[:-1] + first[-1], 0)
        odds = np.exp(hidden @ second[:-1] + second[-1])
        for head in heads:
            expected[:, head] += odds[:, head] / odds[:, head].sum(axis=1, keepdims=True) / 2
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert (found[:, :4].argmax(axis=1) == classes).mean() > 0.85
    assert (found[:, 4:].argmax(axis=1) == classes // 2).mean() > 0.9


def test_look_alikes_share_their_evidence_and_others_keep_theirs():
    rng = np.random.default_rng(0)
    classes = np.tile(np.arange(4), 100)
    # The classifier tosses a coin between classes 0 and 1, and knows the other two.
    said = np.eye(4, dtype=np.float32)[np.where(classes < 2, rng.integers(2, size=400), classes)]
    said = np.hstack([0.96 * said + 0.01] * 2)
    both, heads = np.stack([classes, classes]), (slice(0, 4), slice(4, 8))
    calibration = learn_calibration(said, both, heads, CalibrationSettings())
    ratios = log_ratios(calibration, np.float32([said[0], said[2]]))
    np.testing.assert_allclose(np.exp(ratios[:, :3]), [[2, 2, 0], [0, 0, 4]], 0.1, 2 * FLOOR)
    # Two of the three starts look alike, and "nothing starts" is no start's like.
    assert ratios[0, 4] == pytest.approx(ratios[0, 5], abs=0.1)
    assert ratios[0, 4] > 3 + ratios[0, 6]


def test_a_small_but_steady_preference_among_look_alikes_is_kept():
    rng, classes = np.random.default_rng(0), np.tile(np.arange(3), 300)
    odds = np.exp(0.3 * np.eye(3)[classes] + 0.3 * rng.normal(size=(900, 3)))
    said = np.float32(np.hstack([odds / odds.sum(axis=1, keepdims=True)] * 2))
    heads = slice(0, 3), slice(3, 6)
    calibration = learn_calibration(said, np.stack([classes] * 2), heads, CalibrationSettings())
    assert (calibration.phases > 0).all()
    assert (log_ratios(calibration, said)[:, :3].argmax(axis=1) == classes).mean() > 0.55


def test_a_look_alike_with_a_lopsided_sample_still_shares_in_the_evidence():
    # Classes 0 to 2 look the same, but the few rows of 2 all happened to be taken for 0.
    guesses = {0: [0, 1, 2], 1: [0, 1, 2], 2: [0, 0, 0], 3: [3, 3, 3]}
    classes, said = np.repeat(list(guesses), 3), np.eye(4)[np.ravel(list(guesses.values()))]
    said, heads = np.float32(np.hstack([0.96 * said + 0.01] * 2)), (slice(0, 4), slice(4, 8))
    settings = CalibrationSettings(likeness_width=CalibrationSettings().few_likeness_width)
    calibration = learn_calibration(said, np.stack([classes] * 2), heads, settings)
    ratios = log_ratios(calibration, said[1:2])[0]
    assert ratios[2] > -1
    assert ratios[3] < -3
