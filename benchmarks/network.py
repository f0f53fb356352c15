"""The PyTorch loss: its speed, and what a small network learns through it.

python -m benchmarks.network [peer] [step] [salads]

It needs PyTorch, and `peer` needs flash-semicrf: `make torch` installs both. All runs on one core.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

import actparse as ap
from actparse.data.segments import BACKGROUND
from actparse.evaluation.metrics import compare, pool
from actparse.nn import GrammarLoss, pad_recordings
from benchmarks import datasets
from examples import network as example

# Chosen on the first split of salads_accel, which is therefore not reported.
STRIDE, EPOCHS, LEARNING_RATE, WIDTH, LAYERS = 3, 30, 5e-3, 32, 5
SPLITS = slice(1, 3)


def cpu_seconds(call, repeats):
    """The median of some calls."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        call()
        times.append(time.process_time() - began)
    return float(np.median(times))


def against_peer(frames=1000, actions=20, longest=100):
    """The loss of timed labels, and its gradient by scores, lengths and transitions."""
    from tests.nn import peer

    rng = np.random.default_rng(0)
    shapes = (1, frames, actions), (actions, actions), (longest, actions)
    scores, transitions, lengths = (
        torch.tensor(rng.normal(size=shape), requires_grad=True) for shape in shapes
    )
    parser = peer.parser_of(transitions.detach().numpy(), lengths.detach().numpy())
    labels, length = np.arange(actions), frames // actions
    spans = [(f"a{n}", n * length, (n + 1) * length) for n in labels]
    known, values = [ap.Known(spans, steps=[span[0] for span in spans])], {}

    def theirs():
        true = scores[0, np.arange(frames), labels.repeat(length)].sum() + lengths[length - 1].sum()
        true += transitions[:, 0].logsumexp(0) + transitions[labels[:-1], labels[1:]].sum()
        value = peer.log_total(scores, transitions, lengths) - true
        values["theirs"] = value, torch.autograd.grad(value, [scores, transitions, lengths])[0]

    def ours(loss):
        value = loss(scores, known)
        values["ours"] = value, torch.autograd.grad(value, [scores, *loss.parameters()])[0]

    slow = cpu_seconds(theirs, 1)
    print(f"flash-semicrf: {slow:.1f} s")
    for name, learns in (("scores", False), ("scores, durations and weights", True)):
        loss = GrammarLoss(parser, learn_durations=learns, learn_weights=learns)
        fast = cpu_seconds(lambda loss=loss: ours(loss), 15)
        error = max((a - b).abs().max().item() for a, b in zip(*values.values(), strict=True))
        print(
            f"By {name}: {fast * 1e3:.1f} ms, {slow / fast:,.0f} times as fast; differs {error:.0e}"
        )


def training_step():
    """Forward and backward through the example's network, and through its loss."""
    recordings = example.listed_recordings(40, seed=0)[0]
    loss, batch = example.loss_for(recordings), recordings[:4]
    network = example.TemporalConvNet(recordings, len(loss.actions), causal=True)
    values, lengths = pad_recordings(batch)
    scores, known = network(values).detach().requires_grad_(), [each.known for each in batch]
    in_network = cpu_seconds(lambda: network(values).sum().backward(), 50)
    in_loss = cpu_seconds(lambda: loss(scores, known, lengths).backward(), 50)
    print(f"A step: network {in_network * 1e3:.1f} ms, loss {in_loss * 1e3:.1f} ms")


def slowed(recording):
    """Log magnitudes, averaged over `STRIDE` frames."""
    firsts = np.arange(0, len(recording), STRIDE)
    sums = np.add.reduceat(np.log1p(recording.values / 0.05), firsts)
    means = sums / np.diff(firsts, append=len(recording))[:, None]
    return replace(recording.resampled(firsts, recording.rate / STRIDE), values=means)


def durations_from_lists(recordings, lists, actions):
    """Mean lengths by ridge regression of the recordings' lengths on their counts of actions."""
    counts = np.array([[steps.count(action) for action in actions] for steps in lists])
    frames = np.array([len(recording) for recording in recordings])
    usual = frames.sum() / counts.sum()
    residuals = counts.T @ (frames - usual * counts.sum(axis=1))
    means = usual + np.linalg.solve(counts.T @ counts + np.eye(len(actions)), residuals)
    medians = means.clip(usual / 4) * np.exp(-(0.5**2) / 2)
    durations = {a: ap.Duration.around(m, 0.5) for a, m in zip(actions, medians, strict=True)}
    return {**durations, BACKGROUND: ap.Duration.geometric(1.5)}


def trained(recordings, actions, loss_of):
    torch.manual_seed(0)
    network = example.TemporalConvNet(recordings, len(actions), layers=LAYERS, width=WIDTH)
    inputs = [pad_recordings([recording])[0] for recording in recordings]
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS)
    for _ in range(EPOCHS):
        for index in torch.randperm(len(inputs)).tolist():
            optimiser.zero_grad()
            loss_of(network(inputs[index]), index).backward()
            optimiser.step()
        schedule.step()
    return network.eval()


def ways_to_train(originals):
    """Each way's name, its network, and how the network's scores are decoded."""
    train = [slowed(recording) for recording in originals]
    lists = [ap.Known(steps=[step.label for step in each.labels]) for each in originals]
    steps = sorted({step for known in lists for step in known.steps})
    actions = [*steps, BACKGROUND]
    grammar = ap.Grammar.from_text(f"Task -> ({' | '.join(actions)})+")
    lengths = {
        action: [
            end - start for each in train for name, start, end in each.labels if name == action
        ]
        for action in actions
    }
    learned = {action: ap.Duration.learn(seen) for action, seen in lengths.items()}
    guessed = durations_from_lists(train, [known.steps for known in lists], steps)
    timed, weak = (GrammarLoss(ap.Parser(grammar, d), actions=actions) for d in (learned, guessed))
    spans = [ap.Known(each.labels, steps=[step.label for step in each.labels]) for each in train]
    frames = [torch.tensor([actions.index(a) for a in each.frame_labels()]) for each in train]
    targets = [torch.tensor([actions.index(step) for step in known.steps]) for known in lists]

    def entropy(scores, n):
        return functional.cross_entropy(scores[0] / example.SCALE, frames[n])

    def ctc(scores, n):
        logs = (scores[0] / example.SCALE).log_softmax(dim=1)
        return functional.ctc_loss(logs, targets[n], [len(logs)], [len(targets[n])], len(steps))

    def without_blank(scores):
        return weak.decode(scores.index_fill(2, torch.tensor(len(steps)), -torch.inf))

    network = trained(train, actions, entropy)
    yield "cross-entropy", network, timed.decode
    yield "cross-entropy, unscaled", network, lambda scores: timed.decode(scores / example.SCALE)
    yield (
        "GrammarLoss, timed",
        trained(train, actions, lambda s, n: timed(s, [spans[n]])),
        timed.decode,
    )
    yield "CTCLoss, lists", trained(train, actions, ctc), without_blank
    yield (
        "GrammarLoss, lists",
        trained(train, actions, lambda s, n: weak(s, [lists[n]])),
        weak.decode,
    )


def salads():
    counts = {}
    for train, test in list(datasets.load("salads_accel").folds())[SPLITS]:
        for name, network, decode in ways_to_train(train):
            for recording in test:
                (found,) = decode(network(pad_recordings([slowed(recording)])[0]))
                steps = [
                    ap.Segment(label, start * STRIDE, min(end * STRIDE, len(recording)))
                    for label, start, end in found
                ]
                counts.setdefault(name, []).append(compare(recording.labels, steps))
    print(f"{'':26} accuracy   edit  F1@50")
    for name, rows in counts.items():
        total = pool(rows)
        print(f"{name:28} {total.accuracy:6.1f} {total.edit:6.1f} {total.f1(50):6.1f}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = {"peer": against_peer, "step": training_step, "salads": salads}
    for word in sys.argv[1:] or parts:
        parts[word]()
