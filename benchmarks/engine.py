"""The engine beside liblrhsmm-rs, the fastest peer, and hmmlearn, which has no durations.

python -m benchmarks.engine [--no-peer]
"""

import os
import sys
from dataclasses import dataclass

import numpy as np

import actparse as ap
from benchmarks.measure import one_core, seconds


@dataclass
class Workload:
    """Simulated scores, with the task both as a grammar and as plain states."""

    grammar: ap.Grammar
    means: np.ndarray
    longest: int
    scores: np.ndarray
    state_action: list[int]
    successors: list[dict[int, float]]  # state 0 is the start, and the last is the end

    @property
    def actions(self):
        return [f"a{index}" for index in range(len(self.means))]

    def parser(self):
        lengths = np.arange(self.longest + 1)
        tables = np.exp(-0.5 * ((lengths - self.means[:, None]) / (self.means[:, None] / 5)) ** 2)
        tables[:, 0] = 0
        tables /= tables.sum(axis=1, keepdims=True)
        return ap.Parser(self.grammar, dict(zip(self.actions, tables, strict=True)))


def noisy_scores(rng, order, means, frames, sharpness):
    lengths = rng.normal(means[order], means[order] / 5).clip(1)
    ends = np.cumsum(lengths)
    ends = ends * frames / ends[min(np.searchsorted(ends, frames), len(ends) - 1)]
    truth = np.array(order)[np.searchsorted(ends, np.arange(frames) + 0.5)]
    return sharpness * (rng.normal(size=(frames, len(means))) + np.eye(len(means))[truth])


def any_to_any(frames=10_000, sharpness=1.0, count=20, means=(100, 250), longest=500):
    rng = np.random.default_rng(0)
    usual = rng.uniform(*means, count)
    order = np.cumsum(rng.integers(1, count, 2 * frames // means[0])) % count
    transitions = (1 - np.eye(count)) / (count - 1)
    names = [f"a{index}" for index in range(count)]
    grammar = ap.Grammar.from_transitions(names, np.full(count, 1 / count), transitions)
    states = range(1, count + 1)
    successors = [dict.fromkeys(states, 1 / count)]
    successors += [
        {**{to: 1 / (count - 1) for to in states if to != state}, count + 1: 1.0}
        for state in states
    ]
    scores = noisy_scores(rng, order, usual, frames, sharpness)
    return Workload(grammar, usual, longest, scores, list(range(count)), successors)


def alternatives(frames=6_000, sharpness=1.0, count=40, steps=20, actions=19):
    rng = np.random.default_rng(0)
    usual = rng.uniform(240, 360, actions)
    orders = np.cumsum(rng.integers(1, actions, (count, steps)), axis=1) % actions
    # A rule each keeps alternatives with a common ending apart, as they are for the peer.
    text = "Task -> " + " | ".join(f"Way{way}" for way in range(count))
    for way, order in enumerate(orders):
        text += f"\nWay{way} -> " + " ".join(f"a{action}" for action in order)
    successors = [{1 + way * steps: 1 / count for way in range(count)}]
    successors += [
        {state + 1 if state % steps else count * steps + 1: 1.0}
        for state in range(1, count * steps + 1)
    ]
    scores = noisy_scores(rng, orders[0], usual, frames, sharpness)
    grammar = ap.Grammar.from_text(text)
    return Workload(grammar, usual, 1000, scores, orders.ravel().tolist(), successors)


def ours(work):
    parser = work.parser()

    def parse():
        return parser.parse(ap.Evidence(work.actions, frames=work.scores))

    return lambda: parse().frame_probabilities, lambda: parse().segments


def peer(work):
    from benchmarks.shared import SHARED

    sys.path.append(str(SHARED))
    from peer import prepare

    return prepare(work.scores, work.means, work.longest, work.state_action, work.successors)


def hmm_posteriors(work):
    from hmmlearn.base import BaseHMM

    class GivenScores(BaseHMM):
        def _compute_log_likelihood(self, scores):
            return scores

    count = len(work.means)
    model = GivenScores(count, implementation="scaling")
    model.startprob_ = np.full(count, 1 / count)
    model.transmat_ = (
        np.diag(1 - 1 / work.means) + (1 - np.eye(count)) / (count - 1) / work.means[:, None]
    )
    return lambda: model.predict_proba(work.scores)


def row(name, our_time, their_time):
    ratio = f"{their_time:9.3f} s {their_time / our_time:7.1f}x" if their_time else ""
    print(f"{name:52} {our_time * 1e3:9.1f} ms {ratio}", flush=True)


def main(with_peer):
    print(f"{'One core':52} {'actparse':>12} {'peer':>11} {'speed-up':>8}")
    with one_core():
        for sharpness in (1, 30):
            tag = "" if sharpness == 1 else f", scores x{sharpness}"
            work = any_to_any(sharpness=sharpness)
            theirs = [seconds(call, 2) for call in peer(work)] if with_peer else [0, 0]
            posteriors, best = ours(work)
            row(f"any to any, frame probabilities{tag}", seconds(posteriors), theirs[0])
            row(f"any to any, best parse{tag}", seconds(best), theirs[1])
            work = alternatives(sharpness=sharpness)
            their_best = seconds(peer(work)[1], 1, warm=False) if with_peer else 0
            posteriors, best = ours(work)
            row(f"alternatives, best parse{tag}", seconds(best, 3), their_best)
            row(f"alternatives, frame probabilities{tag}", seconds(posteriors, 3), their_best)
        work = any_to_any()
        usual, tenfold = seconds(ours(work)[0]), seconds(ours(any_to_any(100_000))[0], 3)
        print(f"Ten times the frames take {tenfold / usual:.1f} times as long")
        floor = seconds(hmm_posteriors(work))
        print(f"Frame probabilities take {usual / floor:.1f} times hmmlearn's")
        alone = seconds(posteriors := ours(alternatives())[0], 3)
    print(f"{os.cpu_count()} cores are {alone / seconds(posteriors, 3):.2f} times as fast as one")


if __name__ == "__main__":
    main(with_peer="--no-peer" not in sys.argv)
