"""The methods that `fit` and `load` know. Each is imported only when it is used."""

from __future__ import annotations

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from actparse.errors import UsageError
from actparse.model.base import Model


class Method(NamedTuple):
    """Where a method's model class and its training function are, as `module:name`."""

    model_path: str
    train_path: str

    @property
    def model_class(self) -> type[Model]:
        """The class of its models. Importing it does not import the training."""
        return resolve_name(f"actparse.{self.model_path}")

    @property
    def train(self) -> Callable[..., Model]:
        """`train(recordings, schema, grammar, **options)`, on recordings that fit the schema."""
        return resolve_name(f"actparse.{self.train_path}")


METHODS = {
    "default": Method("model.default:DefaultModel", "training.default:train_default"),
    "sin": Method("methods.sin:SinModel", "methods.sin.training.selection:train_sin"),
    "fosapt": Method("methods.fosapt:FosaptModel", "methods.fosapt.training:train_fosapt"),
    "cpd": Method("methods.cpd:CpdModel", "methods.cpd.training:train_cpd"),
    "tsc": Method("methods.tsc:TscModel", "methods.tsc.training:train_tsc"),
}


def find_method(name: str) -> Method:
    """The method of that name, in any letter case."""
    if not isinstance(name, str) or name.lower() not in METHODS:
        raise UsageError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name.lower()]
