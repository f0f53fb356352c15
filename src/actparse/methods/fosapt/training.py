"""Training FOSAPT."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.grammar import Grammar
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.training.parameters import task_grammar, train_parameters
from actparse.methods.examples import lengths_by_action
from actparse.methods.fosapt.model import FosaptModel
from actparse.methods.mixture import Mixture
from actparse.methods.mixture_fitting import fit_by_bic
from actparse.methods.options import read_options
from actparse.model.schema import Schema

_MOST_MODES = 3  # such as slow, usual and quick; each recording gives only one row to learn from
_LEAST_VARIANCE = 0.02  # of a log length: few recordings must not fix a length to within 15%


def train_fosapt(
    recordings: Sequence[Recording],
    schema: Schema,
    grammar: Grammar | None,
    detector: Any = None,
    **options: Any,
) -> FosaptModel:
    """A model of recordings that fit `schema`. The `options` are those of `SearchOptions`."""
    chosen = read_options(SearchOptions, FosaptModel.method, options)
    grammar = task_grammar(recordings, grammar)
    parameters = train_parameters(recordings, schema, chosen, detector)
    timings = fit_timings(recordings, schema.actions, parameters.actions.lengths)
    return FosaptModel(schema, grammar, parameters, detector, timings)


def fit_timings(recordings: Sequence[Recording], actions: Sequence[str], usual: Floats) -> Mixture:
    """Equation 3, over the log of each action's length divided by its `usual` one."""
    rows = np.zeros((len(recordings), len(actions)))
    for row, recording in zip(rows, recordings, strict=True):
        for action, lengths in lengths_by_action([recording]).items():
            if action != BACKGROUND:
                column = actions.index(action)
                row[column] = np.log(np.median(lengths) / usual[column])
    return fit_by_bic(rows, _MOST_MODES, _LEAST_VARIANCE)
