"""Everything public has a docstring, which describes each of its parameters."""

import ast
import inspect
import re
from importlib.util import find_spec
from itertools import pairwise
from typing import Protocol

import pytest

from actparse.caching import cached_property
from docs import public_api

PUBLIC = {
    f"{module}.{name}": value
    for module in public_api.MODULES
    if module != "actparse.nn" or find_spec("torch")
    for name, value in public_api.members(module).items()
} | public_api.others()


def described(docstring):
    """The names that the NumPy-style sections Parameters and Attributes have an entry for."""
    names, inside = set(), False
    lines = docstring.splitlines()
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        if below.startswith("---"):
            inside = line in ("Parameters", "Attributes")
        elif inside and re.match(r"[\w*]", line) and below.startswith(" "):
            names.update(re.findall(r"\w+", line.partition(":")[0]))
    return names


def described_fields(cls):
    """The fields with a docstring of their own. A run of fields may share the one that ends it."""
    names, waiting = set(), set()
    for statement, below in pairwise(ast.parse(inspect.getsource(cls)).body[0].body):
        if isinstance(statement, ast.AnnAssign):
            waiting.add(statement.target.id)
            if isinstance(below, ast.Expr):
                names |= waiting
            elif below.lineno == statement.end_lineno + 1:
                continue
        waiting = set()
    return names


def gaps(name, value, *, called=True):
    docstring = inspect.getdoc(value)
    # Python writes a signature as the docstring of a dataclass or named tuple that has none.
    if not docstring or docstring.startswith(f"{name.rpartition('.')[2]}("):
        yield f"{name} has no docstring"
    elif called:
        parameters = set(inspect.signature(value).parameters) - {"self", "cls"}
        if inspect.isclass(value):
            parameters -= described_fields(value)
        if absent := sorted(parameters - described(docstring)):
            yield f"{name} does not describe {', '.join(absent)}"


def class_gaps(name, cls):
    constructed = (
        public_api.is_constructed(cls)
        and not issubclass(cls, Exception)
        and Protocol not in cls.__bases__
    )
    yield from gaps(name, cls, called=constructed)
    for member in inspect.classify_class_attrs(cls):
        is_ours = member.defining_class.__module__.startswith("actparse")
        if member.name.startswith("_") or member.name in public_api.INTERNAL or not is_ours:
            continue
        value = getattr(cls, member.name)
        if inspect.isfunction(value) or inspect.ismethod(value):
            yield from gaps(f"{name}.{member.name}", value)
        elif isinstance(member.object, property | cached_property):
            yield from gaps(f"{name}.{member.name}", member.object, called=False)


@pytest.mark.parametrize("name", PUBLIC)
def test_it_is_documented(name):
    value = PUBLIC[name]
    assert not list(class_gaps(name, value) if inspect.isclass(value) else gaps(name, value))


def test_a_passing_mention_does_not_describe_a_parameter():
    def cut(first, second, third):
        """Cut `third` in two.

        Parameters
        ----------
        first, second : int
            Frames.

        Returns
        -------
        third : int
            Frames.
        """

    assert list(gaps("cut", cut)) == ["cut does not describe third"]
