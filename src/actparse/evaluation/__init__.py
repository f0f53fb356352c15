"""How good a labelling is: metrics, a baseline, and cross-validation."""

from actparse.evaluation.cross_validation import evaluate
from actparse.evaluation.results import Evaluation, Outcome
from actparse.evaluation.scoring import score

__all__ = ["Evaluation", "Outcome", "evaluate", "score"]
