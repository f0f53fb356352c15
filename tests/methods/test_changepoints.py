import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm

import actparse as ap
from actparse.methods.background import SeenBackground
from actparse.methods.changepoints.features import GroupedFeatures
from actparse.methods.changepoints.future_list import TaskNetwork
from actparse.methods.changepoints.pooling import pool, whole_likelihoods
from actparse.methods.channels import point_columns
from actparse.methods.fosapt.timings import predict_lengths
from actparse.methods.fosapt.training import fit_timings
from actparse.methods.mixture import Mixture
from actparse.methods.totals import running_totals
from tests.methods.conftest import accuracy, perform, takes

TEST = takes(1, first=50)[0]


def searched(model, values):
    search = model.search()
    for features in model.parameters.features.of_recording(values):
        search.update(features)
        yield search


def test_raptor_is_a_mean_of_floored_mixture_ratios(fitted):
    parameters = fitted("fosapt").parameters
    raptor, rows = parameters.raptor, parameters.features.of_recording(TEST.values)[:9]
    centre, spread = raptor.scaling
    weights, means, precisions = raptor.weights, raptor.means, raptor.precisions

    def density(part):
        logs = norm.logpdf((rows[:, None] - centre) / spread, means[part], precisions[part] ** -0.5)
        return logsumexp(np.nansum(logs, axis=2) + np.log(weights[part, :, 0]), axis=1)

    expected = [np.log(0.98 * np.exp(density(part) - density(-1)) + 0.02) for part in range(3, 50)]
    np.testing.assert_allclose(raptor.likelihoods(rows, 3, 50).T, expected, atol=1e-9)


def test_whole_likelihoods_pool_each_bin():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(30, 4))
    starts = rng.integers(0, 20, 40)
    ends = starts + rng.integers(1, 20, 40)
    expected = []
    for start, end in zip(starts, ends, strict=True):
        edges = start + np.arange(5) * (end - start) // 4
        expected.append(sum(pool(scores[edges[b] : edges[b + 1]].sum(axis=0))[b] for b in range(4)))
    np.testing.assert_allclose(whole_likelihoods(running_totals(scores), starts, ends), expected)


def test_a_bodys_points_are_relative_to_its_centre():
    features = GroupedFeatures(10, point_columns([f"j{n}_{a}" for n in range(5) for a in "xy"]), 1)
    values = np.random.default_rng(0).normal(size=(3, 10))
    here, moved = (features.of_recording(values + shift)[1:] for shift in (0, 7))
    np.testing.assert_allclose(moved - here, np.tile([0] * 20 + [7, 7, 0, 0], (2, 1)), atol=1e-12)


def test_the_future_list_follows_the_network():
    graph = ap.Grammar.from_text("Task -> a (b & c) d e f").graph
    actions = [*"abcdef", "background"]
    network = TaskNetwork(graph, actions, SeenBackground(True, False, True), size=3)

    def listed(name):
        future = network.future(network.action.index(actions.index(name)))
        assert sum(map(math.exp, future.values())) == pytest.approx(1)
        return {actions[network.action[place]] for place in future}

    assert listed("a") == {"a", "b", "c"}
    assert listed("d") == {"d", "e", "f"}
    assert listed("f") == {"f", "background", "a", "b", "c"}


@pytest.mark.parametrize("text", ["Task -> a? (b | c+)", "Task -> A background c\nA -> a b?"])
def test_each_step_has_its_own_place_for_background(text):
    graph, actions = ap.Grammar.from_text(text).graph, [*"abc", "background"]
    network = TaskNetwork(graph, actions, SeenBackground(False, True, False), size=1)
    steps = [graph.actions[action] for action in graph.arc_action]
    assert [actions[action] for action in network.action] == steps + ["background"] * (
        len(steps) + 1
    )
    assert all(len(steps) + arc in network.future(arc) for arc in range(len(steps)))
    assert network.start not in network.future(network.start)


def test_short_actions_get_fewer_bins():
    train = [perform([("lift", 30), ("turn", 4), ("drop", 30)], seed) for seed in range(3)]
    model = ap.fit(train, method="fosapt")
    bins = dict(zip(model.actions, model.parameters.actions.bins, strict=True))
    assert bins == {"lift": 15, "turn": 4, "drop": 15, "background": 0}


def test_merged_particles_equal_scoring_their_bins_afresh(fitted):
    model = fitted("fosapt")
    search, checked = model.search(), 0
    search._adjust_bin_lengths = lambda: None
    search.bin_lengths = [2.0] * len(model.actions)
    search._bins.clear()
    search._open_bins({})
    for features in model.parameters.features.of_recording(TEST.values)[:80]:
        search.update(features)
    for particle in search.particles:
        origin = particle.origin
        frames = search.frames.likelihoods(origin.action, origin.start, 80)
        bins = pool(frames.reshape(particle.bins, 2, -1).mean(axis=1))
        assert particle.likelihood == pytest.approx(bins.diagonal(particle.first_bin).mean())
        duration, length = model.parameters.actions.durations[origin.action], 80 - origin.start
        hazard = duration.probabilities(length + 1)[length] / (1 - duration.cdf(length - 1))
        assert search.ending_score(particle) - search.running_score(particle) == pytest.approx(
            np.log(hazard)
        )
        checked += particle.bins > 3
    assert checked


@pytest.mark.parametrize("method", ["fosapt", "cpd"])
def test_resampling_bounds_the_particles(fitted, method):
    model = fitted(method, resample_at=20, resample_to=12)
    assert 12 <= max(len(search.particles) for search in searched(model, TEST.values)) < 20


def test_resampling_drops_late_starters_and_the_old(fitted):
    model = fitted("fosapt", resample_at=1, resample_to=1)
    *_, search = searched(model, TEST.values[:100])
    good = replace(search.particles[0], first_bin=0, likelihood=-3.0)
    good.origin = good.origin._replace(start=99)
    old = replace(good, origin=good.origin._replace(start=0), likelihood=9.0)
    late = replace(good, first_bin=14, likelihood=9.0)
    search.particles = [old, late, replace(good, likelihood=-4.0), good]
    search._resample()
    assert search.particles == [good]


def test_the_threshold_refuses_what_was_never_seen(fitted):
    model = fitted("fosapt")
    assert model.parameters.options.threshold > -2
    strange = np.vstack([TEST.values[: TEST.labels[1].end - 3], np.tile([1.5, 1.5], (60, 1))])
    assert model.parse(strange).spans[-1].label == "lift"
    assert fitted("fosapt", threshold=1e9).parse(TEST).spans == [("background", 0, len(TEST))]


def test_conditional_mixture_is_the_joint_over_the_marginal():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(2, 3, 3))
    mixture = Mixture(np.array([0.3, 0.7]), rng.normal(size=(2, 3)), roots @ roots.mT + np.eye(3))
    known, point = np.array([True, False, True]), rng.normal(size=3)

    def density(columns):
        parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
        return sum(
            w * multivariate_normal(m[columns], c[np.ix_(columns, columns)]).pdf(point[columns])
            for w, m, c in parts
        )

    found = mixture.conditional(known, point[known]).log_densities(point[None, ~known])
    assert np.exp(found).sum() == pytest.approx(density([0, 1, 2]) / density([0, 2]))


def test_a_slow_start_lengthens_later_bins():
    paced = [[(a, length) for a in ("lift", "turn", "drop")] for length in range(20, 62, 6)]
    train = [perform(steps, seed) for seed, steps in enumerate(paced)]
    usual = np.full(3, 38.0)
    timings = fit_timings(train, ["lift", "turn", "drop"], usual)
    assert predict_lengths(timings, usual, {0: 56})[2] > 48
    model, bins = ap.fit(train, method="fosapt"), []
    for steps in (paced[0], paced[-1]):
        *_, search = searched(model, perform(steps[:2], seed=9).values)
        bins.append(search.bin_lengths[model.actions.index("drop")])
    assert bins[1] > 1.8 * bins[0]


def test_refinement_moves_boundaries_to_the_truth_while_streaming(fitted):
    model = fitted("fosapt", bins=4)
    raw = refined = 0
    for test in takes(4, first=60):
        *_, search = searched(model, test.values)
        truth = np.array([step.start for step in test.labels])
        raw += np.abs([start for _, start in search.path] - truth).sum()
        refined += np.abs([start for _, start in search.refined()] - truth).sum()
    assert refined < raw / 2


@pytest.mark.parametrize("method", ["fosapt", "cpd"])
def test_many_cycles_keep_every_step_with_a_short_memory(fitted, method):
    cycles = takes(6, first=70, order=("background", "lift", "turn", "drop"))
    shift = perform([(label, end - start) for r in cycles for label, start, end in r.labels])
    model = fitted(method)
    assert [step.label for step in model.parse(shift).spans] == [s.label for s in shift.labels]

    *_, search = searched(model, shift.values)
    assert len(search.path) == 16 < len(shift.labels)
    assert search.frames.now - search.frames.oldest < len(shift) / 3


def test_any_classifier_can_replace_raptor(tmp_path):
    from sklearn.naive_bayes import GaussianNB

    model = ap.fit(takes(5), method="fosapt", detector=GaussianNB(), bins=5)
    assert accuracy(model.parse(TEST).frame_labels(), TEST) > 0.9
    model.save(path := tmp_path / "own.actparse")
    assert ap.load(path, detector=model.detector).parse(TEST).spans == model.parse(TEST).spans
    with pytest.raises(ap.ActparseError, match="detector="):
        ap.load(path)
