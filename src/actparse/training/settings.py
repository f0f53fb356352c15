"""Every tuned constant that shapes what `fit` learns by default, with its reason.

One set of values serves all data, so `fit` needs none of this. A *unit* is the finest time scale
that the detectors describe, in frames.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from actparse.detectors.weights import ScoreWeights


@dataclass(frozen=True)
class FeatureSettings:
    """How channels become signals and window features."""

    # Windows reach 48 units, so they span a little more than a usual step.
    units_per_step: float = 36
    # Long steps still have boundaries that are worth placing within a second.
    longest_unit_seconds: float = 0.4
    # Trackers lose a point for a few frames at a time, during which it has hardly moved.
    hold_units: int = 8
    # Beyond this many signals, time and overfitting grow faster than accuracy.
    most_signals: int = 160
    components: int = 48
    # Further distances between points mostly repeat the first ones.
    most_distances: int = 24
    # Lengths and distances help with a few vectors, and swamp the channels of many.
    most_lengths: int = 12
    most_distance_points: int = 64


@dataclass(frozen=True)
class SamplingSettings:
    """Which frames the classifiers learn from."""

    # A step's beginning, middle and end look different, which also tells a repeat from a long step.
    phases: int = 3
    # Each fold's classifier sees most of the data, and their number bounds the time to fit.
    folds: int = 5
    # Shuffled clips begin anywhere, or a lone recording's first step would be known by its edge.
    least_clips: int = 8
    # Frames less than half a unit apart are too much alike to be worth learning twice.
    rows_per_unit: int = 2
    least_rows: int = 2000
    most_rows: int = 16_000


@dataclass(frozen=True)
class ForestSettings:
    """Extremely randomised trees."""

    # Over all folds.
    trees: int
    # Neighbouring frames are near copies, so a smaller leaf would learn one moment by heart.
    leaf_rows: int
    # Features tried at a node. One pass of vector instructions tries this many.
    candidates: int = 128
    # A split that is good on this many rows is good on all.
    rows_tried: int = 512


@dataclass(frozen=True)
class NetworkSettings:
    """Networks with one hidden layer, which draw the slanted borders that trees cannot."""

    # The features that the trees used most. More only slow down a live update.
    inputs: int = 384
    hidden: int = 96
    batch: int = 128
    # Longer training fits the few performers, not the task.
    epochs: int = 12
    least_updates: int = 100
    most_updates: int = 700
    learning_rate: float = 4e-3
    # Strong regularisation, since neighbouring frames are near copies.
    weight_decay: float = 0.3
    dropout: float = 0.3
    input_noise: float = 0.2


@dataclass(frozen=True)
class ClassifierSettings:
    """The ensemble of trees and networks, and how its probabilities become log ratios."""

    phase_forest: ForestSettings = ForestSettings(trees=50, leaf_rows=5)
    # Starts are rare, so they need more trees and smaller leaves.
    start_forest: ForestSettings = ForestSettings(trees=100, leaf_rows=3)
    network: NetworkSettings = NetworkSettings()
    # A class that no tree voted for is rare, not impossible.
    smoothing: float = 1e-3
    # The least likelihood ratio, so that one wrong frame cannot rule a step out.
    floor: float = 0.01
    # Powers of two classes' overlap, between which tuning chooses. The first hardly pools
    # look-alike classes at all, and the last does so freely.
    pooling_powers: tuple[int, ...] = (64, 4)


@dataclass(frozen=True)
class AnomalySettings:
    """When a frame is a pause, a gap or novel, and so not left to the classifiers."""

    # A pause has less than `still_factor` times the motion of the stillest `still_share` of
    # training, for a third of a usual step. Training's own rests then never count as one.
    still_units: int = 12
    still_share: float = 0.001
    still_factor: float = 0.5
    # Live, a frozen frame is a pause once it has repeated this much more than twice as often as
    # any in training.
    least_repeats: int = 8
    # The classifiers have learned what short gaps mean, but nothing can be read from one this long.
    most_gap_units: int = 200
    # Novel frames lie `novelty_factor` times as far outside the training range as all but
    # `novelty_share` of held-out frames do, and `least_novelty` codes at least.
    novelty_share: float = 0.005
    novelty_factor: float = 4.0
    least_novelty: float = 0.5
    # A whole recording can be unusual, through a new person or a moved sensor, with no unknown
    # step. So a novel frame also stands out this much from the last `baseline_units`.
    baseline_factor: float = 3.0
    baseline_units: int = 500
    # What a pause or an unknown step earns in each unit that is judged to be one, in nats.
    reward: float = 1.0
    # No step starts while nothing moves.
    start_while_still: float = -12.0


@dataclass(frozen=True)
class PredictionSettings:
    """Learning the errors of another model, whose predictions are the signal."""

    # Its regressions have few parameters, so fewer folds do.
    folds: int = 3
    # Frames x actions to learn from, beyond which the regressions no longer change.
    cells: int = 120_000
    # Frames at which no step starts, for each at which one does.
    others_per_start: int = 8
    least_others: int = 4000
    # The ridge penalty is worth one step.
    shrinkage: float = 1.0
    # The task knows how rare each action is, but dividing all of that out lets rare ones in too
    # easily.
    prior_share: float = 0.6
    iterations: int = 40
    # Errors last, so a step's frames together are worth only this many independent observations.
    observations_per_step: float = 2.0
    # Live scores have no start scores to help them, and predictions taken on trust no calibration.
    live_factor: float = 8.0
    trusted_factor: float = 6.0
    # Sharpened up to the floor and then scaled down, trusted logits count about as they are, while
    # a hard label, which is rarely as sure as it looks, counts for 3.6 nats.
    trusted_sharpness: float = 4.0
    trusted_slope: float = 0.3


@dataclass(frozen=True)
class TuningSettings:
    """The search for the weights under which held-out scores give the truth most probability."""

    # Where it begins, for one frame in every unit. Windows overlap, so each counts for little.
    offline: ScoreWeights = field(default=ScoreWeights(frames=0.04, starts=1.0, background=0.25))
    live: ScoreWeights = field(default=ScoreWeights(frames=0.12, starts=1 / 1.5, background=0.25))
    # One move of each weight: factors on the first two, and terms on the others. Finer moves only
    # follow chance.
    moves: ScoreWeights = field(default=ScoreWeights(2.0, 1.5, 0.5, 1.5))
    # What one move of strictness does to jumps, for when a detector's errors pass for them.
    strictness: float = 0.05
    most_trials: int = 14
    # Budgets count frames x arcs, never seconds, so that fitting is reproducible.
    work_per_frame: int = 30
    least_work: int = 1_200_000
    most_work: int = 3_000_000
    shortest_clip: int = 500
    longest_clip: int = 4000
    # With less than this share of the frames testable, nothing is tuned.
    least_scored: float = 0.3
    # No frame counts as less likely than this, so that a few sure mistakes do not decide all.
    least_chance: float = 0.05
    # A loss this small is as good as none.
    slight_loss: float = 0.01
    # Each move must lower the loss by this share, and strictness by twice it.
    least_gain: float = 0.015
    # Demonstrations are orderly, so one clip in this many is tried again with two steps swapped.
    swapped_every: int = 4


@dataclass(frozen=True)
class Settings:
    """The constants of the default method, for experiments: `fit(recordings, settings=...)`.

    Parameters
    ----------
    features, sampling, classifiers, anomalies
        The detectors of ordinary signals.
    predictions
        The detectors of another model's output.
    tuning
        How far detectors are believed.
    """

    features: FeatureSettings = FeatureSettings()
    sampling: SamplingSettings = SamplingSettings()
    classifiers: ClassifierSettings = ClassifierSettings()
    anomalies: AnomalySettings = AnomalySettings()
    predictions: PredictionSettings = PredictionSettings()
    tuning: TuningSettings = TuningSettings()
