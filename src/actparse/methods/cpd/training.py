"""Training the changepoint baseline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from actparse.data.recording import Recording
from actparse.grammar import Grammar
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.training.parameters import task_grammar, train_parameters
from actparse.methods.cpd.model import CpdModel
from actparse.methods.options import read_options
from actparse.model.schema import Schema


def train_cpd(
    recordings: Sequence[Recording],
    schema: Schema,
    grammar: Grammar | None,
    detector: Any = None,
    **options: Any,
) -> CpdModel:
    """A model of recordings that fit `schema`. The `options` are those of `SearchOptions`."""
    chosen = read_options(SearchOptions, CpdModel.method, options)
    grammar = task_grammar(recordings, grammar)
    parameters = train_parameters(recordings, schema, chosen, detector)
    return CpdModel(schema, grammar, parameters, detector)
