"""The default classifier: forests and networks, blended."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.detectors.classifiers.forest import Forest, PackedForest, is_sound, join_forests, vote
from actparse.detectors.classifiers.network import Perceptrons, join_perceptrons, predict
from actparse.jit import kernel
from actparse.storage import Chance, require


class Classifier(Protocol):
    """Has two heads: which phase of which action is going on, and which action starts, if any."""

    def probabilities(self, codes: Ints) -> Floats:
        """Both heads' probabilities, side by side, for each row of features."""


class EnsembleArrays(NamedTuple):
    """An `Ensemble` as kernels take it."""

    phases: Forest
    starts: Forest
    networks: Perceptrons
    split: int
    smoothing: float


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A forest for each head, and networks for both. The second head begins at column `split`.

    `smoothing` is added to the trees' probabilities, and a tenth of it to the networks'.
    """

    phases: PackedForest
    starts: PackedForest
    networks: Perceptrons
    split: int
    smoothing: Chance

    @classmethod
    def join(cls, ensembles: Sequence[Ensemble]) -> Ensemble:
        """The folds' ensembles as one, which has seen every frame."""
        return cls(
            PackedForest.of(join_forests([each.arrays.phases for each in ensembles])),
            PackedForest.of(join_forests([each.arrays.starts for each in ensembles])),
            join_perceptrons([each.networks for each in ensembles]),
            ensembles[0].split,
            ensembles[0].smoothing,
        )

    @cached_property
    def arrays(self) -> EnsembleArrays:
        """What `classify` takes."""
        forests, networks = (self.phases.unpack(), self.starts.unpack()), self.networks
        return EnsembleArrays(*forests, networks.as_bits(), self.split, self.smoothing)

    def probabilities(self, codes: Ints) -> Floats:
        """Both heads' probabilities, side by side, for each row of features."""
        return classify(self.arrays, codes)

    def check(self, features: int, phases: int, starts: int) -> None:
        """Raise `ValueError` unless it takes so many features to heads of these sizes."""
        self.networks.check(features, phases + starts)
        require(self.split == phases and is_sound(self.arrays.phases, features, phases), "forest")
        require(is_sound(self.arrays.starts, features, starts), "forest")


@kernel
def classify(ensemble: EnsembleArrays, codes: Ints) -> Floats:
    """(rows, classes): both heads' probabilities, a geometric mean of the trees' and networks'."""
    split, shape = ensemble.split, (len(codes), ensemble.networks.second.shape[2])
    out, networks = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    vote(ensemble.phases, codes, out, split * 0)  # A literal 0 would compile it a second time.
    vote(ensemble.starts, codes, out, split)
    predict(ensemble.networks, split, codes, networks)
    least = np.float32(ensemble.smoothing)
    for row in range(len(out)):
        for begin, end in ((0, split), (split, shape[1])):
            total = np.float32(0)
            for kind in range(begin, end):
                both = (out[row, kind] + least) * (networks[row, kind] + least / np.float32(10))
                out[row, kind] = np.sqrt(both)
                total += out[row, kind]
            for kind in range(begin, end):
                out[row, kind] /= total
    return out
