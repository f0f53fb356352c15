from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

from actparse.arrays import Float32s, Floats, Ints
from actparse.storage import Chance, require_shape, restore, store


class Inner(NamedTuple):
    weights: Float32s
    count: int


@dataclass(frozen=True)
class Outer:
    one: Inner
    some: tuple[Inner, ...]
    named: Mapping[str, Inner]
    maybe: Inner | None
    places: Ints
    values: Floats
    chance: Chance = 0.5

    def __post_init__(self):
        require_shape(self.values, (len(self.places),), "values")


def example():
    inner = Inner(np.ones(2, np.float32), np.int64(3))
    return Outer(inner, (inner,), {"a": inner}, inner, np.arange(2, dtype=np.int32), np.zeros(2))


def test_nested_objects_come_back_with_their_types():
    stored = store(example())
    assert list(stored["named"]["a"]) == ["weights", "count"]
    stored["one"]["weights"] = np.ones(2, np.float16)
    back = restore(Outer, stored)
    for inner in (back.one, back.some[0], back.named["a"], back.maybe):
        assert isinstance(inner, Inner)
        assert (inner.weights.dtype, inner.weights.tolist(), inner.count) == ("float32", [1, 1], 3)
    assert back.places.dtype == np.int32
    assert restore(Outer, stored | {"maybe": None}).maybe is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"chance": 1.5}, "chance"),
        ({"places": np.zeros(2)}, "places"),
        ({"values": np.zeros(3)}, "values"),
        ({"values": ["a", "b"]}, "values"),
        ({"one": {"weights": np.ones(2)}}, "one"),
    ],
)
def test_what_does_not_fit_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        restore(Outer, store(example()) | change)
