"""Which names are public. The site's reference and the test of docstrings both start here."""

from __future__ import annotations

import inspect
from importlib import import_module

# Each of these makes public its `__all__`, or else what it defines without a leading underscore.
MODULES = (
    "actparse",
    "actparse.io",
    "actparse.grammar.induction",
    "actparse.detectors.protocol",
    "actparse.methods.sin",
    "actparse.methods.fosapt",
    "actparse.methods.cpd",
    "actparse.methods.tsc",
    "actparse.evaluation",
    "actparse.assist",
    "actparse.nn",
    "actparse.plots",
    "actparse.report",
    "actparse.study",
    "actparse.server",
    "actparse.video",
    "actparse.simulate",
    "actparse.parallel",
    "actparse.progress",
)

# Exported by none of those, but shown in the manual or returned by something that is.
OTHERS = (
    "actparse.grammar.alignment.align",
    "actparse.grammar.weights.learn_weights",
    "actparse.evaluation.metrics.Counts",
)

# Classes that users only receive, with their subclasses. Their constructors are not public.
_RECEIVED = ("Forecast", "Model", "ModelTracker", "Parse", "Segmentation", "Tracker")

# Methods that only the model file calls.
INTERNAL = ("from_stored", "to_stored")


def is_constructed(cls: type) -> bool:
    """Whether users call this class themselves."""
    return not any(base.__name__ in _RECEIVED for base in cls.__mro__)


def members(module_name: str) -> dict[str, object]:
    """The public classes and functions of one of `MODULES`, by name."""
    module = import_module(module_name)
    defined = [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module_name and not name.startswith("_")
    ]
    found = {name: getattr(module, name) for name in getattr(module, "__all__", defined)}
    return {
        name: value
        for name, value in found.items()
        if inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value))
    }


def others() -> dict[str, object]:
    """The objects of `OTHERS`, by their full names."""
    places = (path.rpartition(".") for path in OTHERS)
    return {f"{module}.{name}": getattr(import_module(module), name) for module, _, name in places}
