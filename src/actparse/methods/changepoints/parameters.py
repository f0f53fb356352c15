"""What FOSAPT and CPD learn, in the form that a model file holds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from actparse.arrays import Floats
from actparse.errors import UsageError
from actparse.methods.background import SeenBackground
from actparse.methods.changepoints.actions import BinnedActions
from actparse.methods.changepoints.features import GroupedFeatures
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.sub_classifiers import (
    RaptorSubClassifiers,
    SklearnSubClassifiers,
    SubClassifiers,
)
from actparse.storage import require, require_shape


@dataclass(frozen=True, eq=False)
class ChangepointParameters:
    """All but the grammar and a user's own classifier, of which only the `priors` are kept."""

    options: SearchOptions  # with the threshold, whether that was given or calibrated
    background: SeenBackground
    features: GroupedFeatures
    actions: BinnedActions
    raptor: RaptorSubClassifiers | None
    priors: Floats | None

    def __post_init__(self) -> None:
        require(self.options.threshold is not None, "threshold")
        require((self.raptor is None) != (self.priors is None), "sub-classifiers")
        count = int(self.actions.offsets[-1])
        if self.raptor is not None:
            self.raptor.check(count, self.features.edges)
        if self.priors is not None:
            require_shape(self.priors, (count,), "priors")

    def sub_classifiers(self, estimator: Any) -> SubClassifiers:
        """The built-in ones, or those of the user's fitted `estimator` if the model had one."""
        if self.raptor is not None:
            return self.raptor
        if estimator is None or self.priors is None:
            raise UsageError(
                "This model was fitted with your own classifier, which its file does not hold. "
                "Pass the fitted classifier: actparse.load(path, detector=...)."
            )
        return SklearnSubClassifiers(estimator, self.priors)
