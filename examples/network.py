"""A small temporal convolutional network learns a simulated task from lists of steps alone.

It needs the extra `torch`. Run it with: python examples/network.py
"""

from dataclasses import replace

import numpy as np
import torch
from torch import nn

import actparse as ap
from actparse.nn import CausalNetworkDetector, GrammarLoss, pad_recordings

RATE = 10
# Neighbouring frames say much the same, so each should count for little against the durations.
SCALE = 0.3


class TemporalConvNet(nn.Module):
    """Dilated residual convolutions, from (batch, frames, channels) to (batch, frames, actions)."""

    def __init__(self, recordings, actions, *, layers=4, width=64, causal=False):
        super().__init__()
        self.receptive_field = 2 ** (layers + 1) - 1
        values = np.concatenate([recording.values for recording in recordings])
        self.register_buffer("mean", torch.tensor(np.nanmean(values, axis=0)).float())
        self.register_buffer("spread", torch.tensor(np.nanstd(values, axis=0)).float())
        self.first = nn.Conv1d(values.shape[1], width, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.ZeroPad1d((2 * reach, 0) if causal else reach),
                nn.Conv1d(width, width, 3, dilation=reach),
                nn.ReLU(),
                nn.Dropout1d(0.2),
                nn.Conv1d(width, width, 1),
            )
            for reach in (2**layer for layer in range(layers))
        )
        self.last = nn.Conv1d(width, actions, 1)

    def forward(self, values):
        hidden = self.first(((values - self.mean) / self.spread).transpose(1, 2))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return SCALE * self.last(hidden).transpose(1, 2)


def listed_recordings(count, seed):
    """Simulated recordings with only their lists of steps, and the true labels to score by."""
    timed = [
        recording.resampled(np.arange(0, len(recording), round(recording.rate / RATE)), RATE)
        for recording in ap.simulate.assembly(count, seed=seed)
    ]
    lists = [ap.Known(steps=[step.label for step in each.labels]) for each in timed]
    return [replace(a, labels=None, known=b) for a, b in zip(timed, lists, strict=True)], timed


def loss_for(recordings):
    """Any step may follow any other, so that the network itself must tell them apart."""
    steps = [step for recording in recordings for step in recording.known.steps]
    idle = 2 * RATE
    usual = (sum(map(len, recordings)) - 2 * idle * len(recordings)) / len(steps)
    durations = dict.fromkeys(sorted(set(steps)), ap.Duration.gaussian(usual, usual / 5))
    # Saying where background lies keeps it from swallowing steps, and them from swallowing it.
    grammar = ap.Grammar.from_text(f"Task -> background ({' | '.join(durations)})+ background")
    durations["background"] = ap.Duration.gaussian(idle, idle / 5)
    return GrammarLoss(ap.Parser(grammar, durations))


def train(recordings, loss, epochs):
    network = TemporalConvNet(recordings, len(loss.actions), causal=True)
    optimiser = torch.optim.AdamW(network.parameters(), 3e-3)
    for epoch in range(epochs):
        total = 0.0
        for chosen in torch.randperm(len(recordings)).split(4):
            batch = [recordings[index] for index in chosen]
            values, lengths = pad_recordings(batch)
            value = loss(network(values), [each.known for each in batch], lengths)
            optimiser.zero_grad()
            value.backward()
            optimiser.step()
            total += value.item() * len(batch)
        print(f"Epoch {epoch + 1:2}: {total / len(recordings):5.1f} nats a recording")
    return network.eval()


def aligned(recordings, network, loss):
    """The recordings with timed labels, from their lists."""
    values, lengths = pad_recordings(recordings)
    found = loss.decode(network(values), lengths, known=[each.known for each in recordings])
    return [replace(a, labels=b, known=None) for a, b in zip(recordings, found, strict=True)]


def main(count=40, epochs=12):
    torch.manual_seed(0)
    recordings, _ = listed_recordings(count, seed=0)
    loss = loss_for(recordings)
    network = train(recordings, loss, epochs)

    # `fit` learns how far to trust the network, so it gets recordings that are new to it.
    others = aligned(listed_recordings(8, seed=1)[0], network, loss)
    detector = CausalNetworkDetector(network, loss.actions, network.receptive_field)
    model = ap.fit(others, ap.simulate.grammar(), detector=detector)

    right = {"parsed": [], "live": []}
    for recording in listed_recordings(3, seed=2)[1]:
        truth, tracker = np.array(recording.frame_labels()), model.track()
        right["parsed"].extend(truth == model.parse(recording).frame_labels())
        right["live"].extend(truth == [tracker.update(frame).action for frame in recording.values])
    for how, frames in right.items():
        print(f"Frames of new recordings that are right, {how}: {np.mean(frames):.0%}")


if __name__ == "__main__":
    main()
