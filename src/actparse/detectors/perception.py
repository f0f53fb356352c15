"""All that the default detectors learn, and its checked form in a model file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats
from actparse.detectors.calibration import Calibration
from actparse.detectors.ensemble import Ensemble
from actparse.detectors.forest import Forest, is_sound
from actparse.detectors.network import Networks
from actparse.detectors.oddities import MOST_GAP_UNITS, Oddities
from actparse.errors import DataError
from actparse.features import signals as recipe
from actparse.features.signals import Signals
from actparse.features.windows import CHANGE, FILTERS, SUMS, Windows
from actparse.training.targets import LONGEST_UNIT
from actparse.training.training_set import PHASES


class Perception(NamedTuple):
    """The steps from a frame to features, and from class probabilities to log ratios.

    `unit` is the finest time scale in frames, and `background` that action's column.
    """

    signals: Signals
    windows: Windows
    calibration: Calibration
    oddities: Oddities
    unit: int
    background: int
    channels: int


def checked_values(perception: Perception, given: ArrayLike) -> Floats:
    """`given` as the (frames, channels) array that the kernels take."""
    values = np.ascontiguousarray(given, float)
    if values.shape[1:] != (perception.channels,) or not len(values):
        raise DataError(
            f"The values have shape {values.shape}; expected (frames, {perception.channels})."
        )
    return values


def to_stored(parts: Any) -> dict[str, Any]:
    """A `Perception` or an `Ensemble` as JSON values and arrays."""
    if isinstance(parts, Networks):
        first, second = parts.first.astype(np.float16), parts.second.astype(np.float16)
        parts = parts._replace(first=first, second=second)
    elif isinstance(parts, Forest):
        # Each column alone compresses far better, and so do links counted from their own node.
        tests, links = parts.nodes.T
        steps = np.where(links < 0, -1, links - np.arange(len(links))).astype(np.int32)
        return {"roots": parts.roots, "tests": tests.copy(), "steps": steps, "leaves": parts.leaves}
    fields = parts._asdict().items()
    return {name: to_stored(value) if isinstance(value, tuple) else value for name, value in fields}


def perception_from_stored(stored: Mapping[str, Any], channels: int, actions: int) -> Perception:
    """The inverse of `to_stored`. Raises ValueError unless every kernel stays inside its arrays."""
    unit = _whole(stored["unit"], 1, LONGEST_UNIT)
    signals = _signals(stored["signals"], channels)
    windows = _windows(stored["windows"], len(signals.partners), unit)
    sizes = {"phases": actions * PHASES, "starts": actions + 1}
    matrices = [_array(stored["calibration"][k], np.float32, (n, n)) for k, n in sizes.items()]
    _require(all((matrix >= 0).all() for matrix in matrices), "calibration")
    odd = stored["oddities"]
    oddities = Oddities(
        _whole(odd["span"], 1, int(np.ptp(windows.table[:, 1:]))),
        float(odd["stillness"]),
        _whole(odd["repeats"], 1, 2**40),
        _whole(odd["gap"], 1, MOST_GAP_UNITS * unit),
        _array(odd["ranges"], np.int8, (2, len(windows.gains))),
        float(odd["novelty"]),
    )
    background = _whole(stored["background"], 0, actions - 1)
    return Perception(
        signals, windows, Calibration(*matrices), oddities, unit, background, channels
    )


def ensemble_from_stored(stored: Mapping[str, Any], perception: Perception) -> Ensemble:
    """The inverse of `to_stored`, checked like the `perception` whose features it reads."""
    features = len(perception.windows.gains)
    split, starts = map(len, perception.calibration)
    columns = _array(stored["networks"]["columns"], np.int64, (None, None))
    first = _array(
        stored["networks"]["first"], np.float32, (len(columns), columns.shape[1] + 1, None)
    )
    shape = (len(columns), first.shape[2] + 1, split + starts)
    _require(len(columns) > 0 and _within(columns, 0, features), "network")
    return Ensemble(
        _forest(stored["phases"], features, split),
        _forest(stored["starts"], features, starts),
        Networks(columns, first, _array(stored["networks"]["second"], np.float32, shape)),
        split,
    )


def _forest(stored: Mapping[str, Any], features: int, classes: int) -> Forest:
    tests = _array(stored["tests"], np.int32, (None,))
    steps = _array(stored["steps"], np.int32, tests.shape)
    entries = np.where(steps < 0, tests, 0)
    links = np.where(steps < 0, ~(np.cumsum(entries) - entries), steps + np.arange(len(steps)))
    forest = Forest(
        _array(stored["roots"], np.int32, (None,)),
        np.column_stack([tests, links]).astype(np.int32),
        _array(stored["leaves"], np.int32, (None,)),
    )
    _require(is_sound(forest, features, classes), "forest")
    return forest


def _signals(stored: Mapping[str, Any], channels: int) -> Signals:
    recipes = _array(stored["recipes"], np.int64, (None, 3))
    vectors = _array(stored["vectors"], np.int64, (None, 3))
    count, points = len(recipes), _whole(stored["points"], 0, len(vectors))
    projection = _array(stored["projection"], np.float32, (None, count))
    partners = _array(stored["partners"], np.int64, (len(projection) or count,))
    limits = {
        recipe.CHANNEL: (channels, 1),
        recipe.OUTERMOST: (6, 3),
        recipe.LENGTH: (len(vectors), 1),
        recipe.CENTRED: (len(vectors), 3),
        recipe.DISTANCE: (len(vectors), len(vectors)),
    }
    _require(_within(recipes[:, 0], 0, len(limits)) and _within(vectors, -1, channels), "signals")
    _require(_within(recipes[:, 1:], 0, np.array(list(limits.values()))[recipes[:, 0]]), "signals")
    _require(0 < len(partners) <= min(count, recipe.MOST_SIGNALS), "signals")
    _require(_within(partners, 0, len(partners)), "signals")
    centres, gains = (_array(stored[name], np.float64, (count,)) for name in ("centres", "gains"))
    patience = _whole(stored["patience"], 0, 100 * LONGEST_UNIT)
    return Signals(recipes, vectors, points, patience, centres, gains, projection, partners)


def _windows(stored: Mapping[str, Any], signals: int, unit: int) -> Windows:
    table = _array(stored["table"], np.int64, (None, 5))
    _require(_within(table[:, 0], CHANGE, SUMS), "windows")
    _require(_within(table[:, 1:], -100 * unit, 100 * unit), "windows")
    smoothing = _array(stored["smoothing"], np.float64, (FILTERS,))
    shape = (len(table) * signals,)
    return Windows(
        table, smoothing, *(_array(stored[k], np.float32, shape) for k in ("centres", "gains"))
    )


def _array(given: Any, dtype: type, shape: tuple[int | None, ...]) -> Any:
    array: Any = np.array(given, dtype, order="C")
    fits = array.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    _require(fits and bool(np.isfinite(array).all()), "arrays")
    return array


def _whole(given: Any, least: int, most: int) -> int:
    _require(isinstance(given, int) and least <= given <= most, "sizes")
    return int(given)


def _within(numbers: Any, least: int, beyond: Any) -> bool:
    return bool(((numbers >= least) & (numbers < beyond)).all())


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"the detector has unsound {what}")
