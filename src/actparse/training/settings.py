"""Every tuned constant that shapes what `fit` learns by default, with its reason.

One set of values serves all data, so `fit` needs none of this. A *unit* is the finest time scale
that the detectors describe, in frames.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from actparse.detectors.weights import ScoreWeights
from actparse.grammar.settings import DEFAULT_INDUCTION, InductionSettings
from actparse.model.settings import DEFAULT_PARSING, ParseSettings
from actparse.training.task.settings import DEFAULT_TASK, TaskSettings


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
    # Frames less than half a unit apart are too much alike to be worth learning twice.
    rows_per_unit: int = 2
    # Recordings are parsed in cells of one unit, unless some action would then have fewer.
    least_cells: int = 4
    least_rows: int = 2000
    most_rows: int = 16_000


@dataclass(frozen=True)
class AugmentationSettings:
    """Changed copies of the training recordings. Offsets are in deviations of their channel."""

    # The copies together are this many times as long as the recordings, and at least
    # `least_units`, so that a few recordings still give a variety.
    copies: float = 3.0
    least_units: int = 8000
    most_copies: float = 12.0
    # Beyond this many values in all, there is variety enough and features would take long.
    most_values: int = 40_000_000
    # Each clip of a copy is changed in its own way.
    clip_units: int = 400
    # Logs of the greatest factors on the values and on time. People's sizes and paces differ by
    # about this much; a sensor that is further off is adapted to.
    gain: float = 0.15
    pace: float = 0.25
    most_gain_offset: float = 1.0
    common_offset: float = 0.15
    axis_offset: float = 0.15
    # How many frames one sample lasts, as when a sensor is slower than in training.
    holds: tuple[int, ...] = (1, 1, 1, 1, 2, 3, 4)
    # Some steps go on for up to so many times as long, or the time since one began would pass for
    # a sign of the next.
    slow_share: float = 0.12
    slowest: float = 4.0
    dropout_share: float = 0.02
    longest_dropout_units: int = 24
    # Steps out of their order teach the classifiers to know a step by itself, not by its
    # neighbours. Some come twice, and some lose the background before them.
    shuffled_share: float = 0.75
    repeat_share: float = 0.1
    gap_share: float = 0.75
    # A seam lies on a boundary, or up to this far before it.
    exact_seam_share: float = 0.4
    longest_lead_units: int = 4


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
    """The ensemble of trees and networks."""

    phase_forest: ForestSettings = ForestSettings(trees=50, leaf_rows=5)
    # Starts are rare, so they need more trees and smaller leaves.
    start_forest: ForestSettings = ForestSettings(trees=100, leaf_rows=3)
    network: NetworkSettings = NetworkSettings()
    # A class that no tree voted for is rare, not impossible.
    smoothing: float = 1e-3


@dataclass(frozen=True)
class CalibrationSettings:
    """How the classifiers' probabilities become log ratios."""

    # The least likelihood ratio, so that one wrong frame cannot rule a step out.
    floor: float = 0.01
    # Classes whose confusions differ this little, as a squared Hellinger distance, are hardly told
    # apart.
    likeness_width: float = 0.015
    # Held-out rows come from the same few people, so the powers that they ask for are bounded.
    least_power: float = 0.5
    most_power: float = 1.6
    # With fewer examples of a usual action, a fold has one or two, and so understates how
    # alike classes are.
    few_examples: int = 4
    few_likeness_width: float = 0.09
    # Two powers need no more rows than this.
    most_rows: int = 1500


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
    # Frames count for little, since steps are easily confused with each other. Plain idleness is
    # not, and without its own say a first step that was left out would be put into it. It earns
    # so many nats a unit for each by which it beats every step beyond the margin.
    idle_margin: float = 2.5
    idle_gain: float = 0.2


@dataclass(frozen=True)
class MonitorSettings:
    """Telling glitches, and signals unlike those of training."""

    # A value is wild when it lies this many ranges outside the range of all but `wild_share` of
    # training at each end. No movement goes so far, but a sensor's mark for "no value" does.
    wild_ranges: float = 1.0
    wild_share: float = 0.0005
    # Zeros are a dropout unless more than this share of training has them.
    zero_share: float = 0.005
    # Stretches of training signal to learn from, of which half are corrupted.
    stretches: int = 700
    stretch_units: int = 128
    # Some are background, drawn out: people rest for longer than in any demonstration.
    idle_share: float = 0.1
    forest: ForestSettings = ForestSettings(trees=25, leaf_rows=5, candidates=32)
    # One frame can look like anything, so votes are averaged over about four usual steps.
    vote_units: int = 2
    span_units: int = 144
    # Mean votes for "corrupted". New people reach 0.7, and other units or noise 0.9 or more.
    limit: float = 0.8
    release: float = 0.6
    # What this share of training stays under is usual: a level, a gap, a background's length.
    usual_share: float = 0.95
    # Easy signals would otherwise leave no room for a new person.
    least_typical: float = 0.2
    least_usual: float = 0.35
    least_background_units: int = 72
    # A correction must lower the level this much, or the second to leave it above the usual.
    least_gain: float = 0.1
    clear_gain: float = 0.3
    # A gap can hide a step when it is longer than usual, within these bounds.
    least_gap_units: int = 4
    most_gap_units: int = 36
    # A robot should know of any gap by then.
    brief_gap_seconds: float = 0.5
    # A sensor is adapted to only beyond what augmentation covers well: the log of a gain, and an
    # offset in deviations.
    covered_gain: float = 0.12
    covered_offset: float = 0.5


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


class Search(NamedTuple):
    """How far each weight may move from where the search begins: the fewest and most moves."""

    frames: tuple[int, int] = (0, 0)
    starts: tuple[int, int] = (0, 0)
    background: tuple[int, int] = (0, 0)
    strictness: tuple[int, int] = (0, 0)
    # One move of each weight: factors on the first two, and a term on the third. Finer moves only
    # follow chance.
    move: ScoreWeights = ScoreWeights(2.0, 1.5, 0.5)
    # Each move must lower the loss by this share.
    least_gain: float = 0.015
    # The moves of frames and starts where nothing can be tested. An order seen once is no surer
    # than the signal, which then gets more of a say.
    guess: tuple[int, int] = (3, 1)


@dataclass(frozen=True)
class TuningSettings:
    """The search for the weights under which held-out scores give the truth most probability."""

    # Where it begins, for one frame in every unit. Windows overlap, so each counts for little.
    offline: ScoreWeights = field(default=ScoreWeights(frames=0.02, starts=0.8, background=0.25))
    live: ScoreWeights = field(default=ScoreWeights(frames=0.06, starts=1.0, background=0.25))
    # Trials have too few mistakes to show what fainter frames would miss, so those stop early.
    offline_search: Search = field(default=Search((-1, 4), (-1, 1), (-2, 2), (0, 1)))
    # Seen from the past alone, a start may not show at all.
    live_search: Search = field(default=Search((-2, 4), (-5, 1), (-2, 2)))
    # With few examples, frames can tell more of the recording than of the step, and faint starts
    # lose to background. So starts lead, unless frames do clearly better: small gains are chance.
    few: ScoreWeights = field(default=ScoreWeights(0.005, 1.5, -0.25, insertion=1.0))
    few_search: Search = field(
        default=Search((0, 1), (-2, 0), (0, 2), (0, 0), ScoreWeights(16.0, 1.5, 0.5), 0.12, (1, 0))
    )
    # If those are held out as stretches of time, frames give away their neighbours and would win
    # any trial. So nothing is tuned.
    untested: ScoreWeights = field(default=ScoreWeights(0.02, 1.5, -0.25, insertion=1.0))
    # A single recording's frames cannot pass a step off for the recording that it came from.
    single: ScoreWeights = field(default=ScoreWeights(0.16, 1.2, 0.25, insertion=1.0))
    # The regressions of predictions have calibrated the rest, and tuning it again follows chance.
    prediction_search: Search = field(default=Search((-6, 6)))
    # A user's scores can have any scale.
    user_search: Search = field(default=Search((-10, 10), (-6, 6), (-3, 3), (0, 1)))
    # What one move of strictness does to jumps, for when a detector's errors pass for them.
    strictness: float = 0.05
    # It is not tried if more than this share of held-out recordings have an order that is new.
    most_new_orders: float = 0.35
    most_trials: int = 12
    # Budgets count cells x arcs, never seconds, so that fitting is reproducible.
    work: int = 6_000_000
    # In cells.
    shortest_clip: int = 500
    longest_clip: int = 4000
    # With less than this share of the steps' frames testable, nothing is tuned.
    least_scored: float = 0.3
    # No frame counts as less likely than this, so that a few sure mistakes do not decide all.
    least_chance: float = 0.05
    # A loss this small is as good as none.
    slight_loss: float = 0.03
    # Cells this near a true boundary do not count. Weights that place it best would miss mistakes.
    boundary_cells: int = 2
    # Strictness needs only this much of a move's gain: errors that pass for jumps are large.
    strictness_cost: float = 0.1
    # A trial with mistakes has one in so many steps.
    mistake_every: int = 6
    # Such trials count this much beside intact ones, since people make far fewer.
    mistake_weight: float = 0.25
    # One kind is a step that takes so many times as long.
    slow_factor: float = 5.0


@dataclass(frozen=True)
class ValidationSettings:
    """Measuring the finished model. Budgets are as in `TuningSettings`."""

    work: int = 16_000_000
    # With fewer, each fold learns from so little that its accuracy says nothing of the whole.
    least_recordings: int = 3
    # What confidences lose with one performance to learn from. It falls with their number squared.
    first_doubt: float = 0.5
    # Up to so many, the whole model is taken to be no more reliable than its folds.
    few_performances: int = 4
    # Live, a step counts as seen once its first phase has this share of the score that all but
    # `faint_onsets` of held-out steps reach.
    onset_share: float = 0.7
    faint_onsets: float = 0.1
    # Each action is left out this often, and never within so many steps of another.
    omissions: int = 4
    omission_spacing: int = 4
    omission_work: int = 16_000_000


@dataclass(frozen=True)
class WeakSettings:
    """Finding the times of steps that nobody timed, in cells of a few frames."""

    cells_per_step: int = 20
    # Longer windows know a step by its neighbours, and so let its boundaries drift.
    wide_units: int = 8
    # Even those let steps reach into the gaps beside them, so shorter ones have half the say, and
    # all of it in a flat start.
    narrow_units: int = 3
    components: int = 160
    # Rest is one tight cluster among movements, which no straight border cuts out. The width is a
    # share of the usual squared distance between cells.
    landmarks: int = 150
    landmark_width: float = 0.25
    folds: int = 5
    # The ridge on the covariance, more of it with few cells, and the cells that a mean begins with.
    ridge: float = 0.05
    ridge_cells: float = 50.0
    prior_cells: float = 2.0

    # Rounds from a flat start, in which the weight on cells rises, and then rounds with phases.
    flat_rounds: int = 16
    rounds: int = 12
    phases: int = 3
    draws: int = 4
    first_weight: float = 0.02
    weight: float = 0.15
    # Part of a fitted weight only reflects the parses that it helped to draw, so one below this
    # is lowered further.
    doubted_weight: float = 0.06
    # A mark, or the end of a recording, first stands for this share of a step on each side.
    seed_share: float = 0.125

    # One forest tells whether anything starts. Another tells which action, from a few features.
    edge_forest: ForestSettings = ForestSettings(trees=16, leaf_rows=5, candidates=32)
    action_forest: ForestSettings = ForestSettings(trees=32, leaf_rows=6, candidates=8)
    action_features: int = 32
    action_weight: float = 1.0
    rows: int = 2000
    # The least likelihood ratios, so that one wrong cell cannot rule a step out.
    frame_floor: float = 1e-3
    edge_floor: float = 0.02
    action_floor: float = 0.02

    # Spreads of log lengths. An action's median begins with so many steps of the common length.
    spread: float = 0.4
    gap_spread: float = 0.7
    margin_spread: float = 1.0
    prior_steps: float = 3.0
    # Steps would swallow the gaps before those are learned. So with nothing timed, most steps are
    # first taken to have one of this share of their length, through the flat start and so many
    # rounds more. If those gaps are unlike the recordings' ends, in nats, it is done again without.
    gap_share: float = 0.9
    gap_length: float = 0.25
    gap_rounds: int = 5
    least_gap_likeness: float = -6.0

    # The chance of a step that never followed the one before. Guessed orders count only after so
    # many rounds. Each round adds up to so many nats to an action that comes too often.
    jump: float = 0.05
    order_rounds: int = 5
    repeat_cost: float = 1.5
    # Each round adds so many nats to a cell of background, for each unit by which the steps' log
    # size is above that in the timed recordings.
    gap_bonus: float = 1.0
    # A model of the real labels may move a guessed boundary by this share of a usual step.
    boundary_reach: float = 0.25
    # Marks are taken to be one in each step if a recording has this share of the usual number,
    # and no stretch of so many steps without one.
    least_marked: float = 0.6
    longest_gap: float = 10.0

    # Held-out figures flatter the mix, whose other folds were aligned with the help of every timed
    # recording. So it must win by so many points.
    least_gain: float = 2.0
    # Unlabelled recordings more often cost points than earn them. They count only if, with each
    # of so many parts of the real labels hidden, the guesses for that part win by so many points.
    hidden_parts: int = 3
    least_unlabelled_gain: float = 10.0
    # With no real label to test on, confidences are at most this.
    untimed_reliability: float = 0.7


@dataclass(frozen=True)
class Settings:
    """The constants of the default method, for experiments: `fit(recordings, settings=...)`.

    Parameters
    ----------
    features, sampling, augmentation, classifiers, calibration, anomalies
        The detectors of ordinary signals.
    monitor
        Telling glitches and unfamiliar signals.
    predictions
        The detectors of another model's output.
    tuning, validation
        How far detectors are believed, and how the finished model is measured.
    weak
        Timing the steps of recordings that have no timed labels.
    task, induction
        Learning lengths, rates of deviation and the grammar.
    parsing
        How the model turns scores into results. Its file keeps these.
    """

    features: FeatureSettings = FeatureSettings()
    sampling: SamplingSettings = SamplingSettings()
    augmentation: AugmentationSettings = AugmentationSettings()
    classifiers: ClassifierSettings = ClassifierSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    anomalies: AnomalySettings = AnomalySettings()
    monitor: MonitorSettings = MonitorSettings()
    predictions: PredictionSettings = PredictionSettings()
    tuning: TuningSettings = TuningSettings()
    validation: ValidationSettings = ValidationSettings()
    weak: WeakSettings = WeakSettings()
    task: TaskSettings = DEFAULT_TASK
    induction: InductionSettings = DEFAULT_INDUCTION
    parsing: ParseSettings = DEFAULT_PARSING
