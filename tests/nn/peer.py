"""A problem that flash-semicrf can express too: any action after any, by a table of weights."""

import numpy as np
import torch
from flash_semicrf import semi_crf_streaming_forward

import actparse as ap
from actparse.grammar.builder import GraphBuilder


def parser_of(transitions, lengths):
    """`transitions` is (actions, actions) and `lengths` is (longest, actions), both as logs."""
    names = [f"a{number}" for number in range(len(transitions))]
    builder = GraphBuilder(names)
    arcs = [builder.arc(name) for name in names]
    weights = np.exp(transitions)
    for column, (entry, exit_) in enumerate(arcs):
        # The peer lets its first step follow any action.
        builder.link(builder.start, entry, weights[:, column].sum())
        builder.link(exit_, builder.final)
        for row, (_, before) in enumerate(arcs):
            builder.link(before, entry, weights[row, column])
    tables = {name: np.append(0, np.exp(lengths[:, n])) for n, name in enumerate(names)}
    return ap.Parser(builder.build(), tables)


def log_total(scores, transitions, lengths, starts=None, ends=None):
    """The peer's log weight of all parses of one sample."""
    summed = torch.nn.functional.pad(scores.cumsum(dim=1), (0, 0, 1, 0))
    frames = torch.tensor([scores.shape[1]])
    return semi_crf_streaming_forward(
        summed, transitions, lengths, frames, len(lengths), "log", starts, ends, use_triton=False
    )[0]
