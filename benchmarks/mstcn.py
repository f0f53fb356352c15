"""A network of the shape of MS-TCN++ (Li et al. 2020): what users would otherwise run."""

import torch
from torch import nn

CHANNELS = 64


def _dilated(dilation):
    return nn.Conv1d(CHANNELS, CHANNELS, 3, padding=dilation, dilation=dilation)


class PairedLayer(nn.Module):
    """Looks near and far at once."""

    def __init__(self, near, far):
        super().__init__()
        self.pair = nn.ModuleList([_dilated(near), _dilated(far)])
        self.fuse = nn.Conv1d(2 * CHANNELS, CHANNELS, 1)

    def forward(self, maps):
        return maps + self.fuse(torch.cat([each(maps) for each in self.pair], dim=1)).relu()


class DilatedLayer(nn.Module):
    def __init__(self, dilation):
        super().__init__()
        self.body = nn.Sequential(_dilated(dilation), nn.ReLU(), nn.Conv1d(CHANNELS, CHANNELS, 1))

    def forward(self, maps):
        return maps + self.body(maps)


def network(features, classes):
    """11 paired layers, then three stages of 10 layers. Untrained weights time the same."""

    def stage(inputs, layers):
        ends = nn.Conv1d(inputs, CHANNELS, 1), nn.Conv1d(CHANNELS, classes, 1)
        return nn.Sequential(ends[0], *layers, ends[1], nn.Softmax(dim=1))

    first = stage(features, [PairedLayer(2**n, 2 ** (10 - n)) for n in range(11)])
    others = [stage(classes, [DilatedLayer(2**n) for n in range(10)]) for _ in range(3)]
    return nn.Sequential(first, *others).eval()
