"""The tuned constants of grammar induction and of weight learning."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class InductionSettings:
    """What `induce` and `learn_weights` take for noise, for structure, and for a gain worth having.

    The defaults serve every data set. A *trace* is one recording's sequence of labels. Prices are
    in nats per held-out label: what a grammar must gain to make up for a drawback.

    Examples
    --------
    >>> from actparse.grammar.induction import induce
    >>> seen = [list("abcd")] * 19 + [list("abd")]
    >>> print(induce(seen, settings=InductionSettings(noise_levels=())), end="")
    Task -> a b c? d
    """

    # Which candidates compete.

    noise_levels: tuple[float, ...] = (0.1, 0.25)
    """Besides exact mining, one candidate for each of these shares of traces that may break a
    piece of structure, so that mistakes in the labels do not hide a procedure."""

    numbered_noise: float = 0.1
    """That share for the candidate that places each use of an action on its own. Matching uses to
    places is itself a little noisy."""

    memory: int = 6
    """The most actions that a state of the n-gram candidate remembers: about one sub-task."""

    least_context_gain: float = 1.5
    """Nats of leave-one-out likelihood that a longer context must gain, to rule out chance."""

    labels_per_context_nat: int = 1000
    """On more data a context must gain a nat for each so many labels, or states have no end."""

    # Mining.

    rare_share: float = 0.06
    """`?` and `+` cost little, so at any noise level they cover whatever is commoner than this."""

    outlier_traces: int = 6
    """Among this many traces or more, a single one may be noise. Among fewer, each counts."""

    order_scores: tuple[float, ...] = (2.2, 1.7, 0.0)
    """The z-scores that a `where` pair needs, lowered in turn while the group is too large. They
    stand for 5, 3 and 1 traces that all agree."""

    exclusive_meetings: float = 1.5
    """Two actions that never meet are alternatives if chance would have them meet this often."""

    joint_absence_chance: float = 0.2
    """Neighbours are optional together unless chance explains their joint absence this well."""

    landmark_variety: float = 0.5
    """Per label, how much the actions on either side of a landmark may vary between traces. Past
    it the landmark moves about, and splitting there would copy actions to both sides."""

    few_traces: int = 4
    """Variants with at most this many traces may by chance lack an optional part of another,
    or one of its orders."""

    borrowing_chance: float = 0.05
    """They borrow an optional part unless their lacking it is significant at this level."""

    # Loops.

    loop_irregularity: float = 0.75
    """Per label, how far iterations may be from having the same actions, once each. Past it,
    transitions describe the traces better."""

    loop_repeat_cost: float = 0.5
    """What an action that comes twice in one iteration adds to that: it hints at a missed cut."""

    loop_cut_cost: float = 0.05
    """What traces that end in mid-iteration add, and cuts at no fixed action. It breaks ties."""

    loop_agreement: float = 0.8
    """The share of iterations that must be alike where a loop is in doubt: in a short block, or
    where that share of traces has just two, which could be one long procedure."""

    short_loop_actions: int = 4
    """A block of up to so many actions is tried as a loop first, or its repeats pass for noise."""

    fixed_count_traces: int = 3
    """The traces that must agree on a count to give `{n}`, since two agree by chance too often."""

    count_bound_traces: int = 4
    """The traces that must reach each bound to give `{m,n}`. Counts that fade out have none."""

    count_bound_share: float = 0.2
    """The same as a share of all traces, for large sets."""

    # Variants.

    variant_prior: float = 0.2
    """Of the Beta prior on having an action. Under 1, as a variant has it always or never."""

    variant_cost: float = 2.0
    """Nats for each variant, so that a stray action does not make one."""

    variant_traces: int = 3
    """The traces that at least two variants must have. Smaller groups are outliers."""

    variant_ratio: float = 5.0
    """So are groups that the largest outnumbers more than this many times."""

    variant_arcs: int = 150
    """Variants copy the actions that they share, which slows parsing. They may total this many."""

    variant_growth: float = 1.5
    """Or this many times the number of actions, if that is more."""

    # Transitions.

    discount: float = 0.6
    """Kneser-Ney's discount on each count, which leaves weight for transitions not yet seen."""

    backoff_strengths: tuple[float, ...] = (0.5, 2.0, 8.0, 32.0)
    """How many observations the shorter context may be worth. Leave-one-out chooses."""

    # Choosing among the candidates.

    folds: int = 5
    """Of the cross-validation. Each costs one induction per candidate."""

    test_labels: int = 1500
    """Folds stop once this many labels were tested, since more would seldom change the choice."""

    known_share: float = 0.85
    """A held-out trace counts if more than this share of its labels were seen in training. New
    actions tell nothing about structure."""

    slip_rates: tuple[float, ...] = (0.003, 0.03, 0.1, 0.25)
    """Rates of departing from a grammar. Each grammar is scored at the one that suits it best."""

    fitting_slip_rate: float = 0.03
    """A procedure that needs no higher rate fits, and transitions must beat it clearly."""

    clear_lead: float = 1.3
    """A clear lead is this many times the norm of its terms, which no one odd trace can give."""

    elimination_margin: float = 3.0
    """Candidates this many standard errors behind, at about a nat per label, skip later folds."""

    rank_price: float = 0.012
    """Times the root of a candidate's place in the list, so that a near tie goes to the plainer."""

    transitions_price: float = 0.04
    """For transitions in place of rules, which a person cannot read as a procedure."""

    states_price: float = 0.03
    """For each doubling of the states per action, which lengthens the text."""

    arcs_price: float = 0.01
    """For each doubling of the arcs per action, which doubles the time of a parse."""

    slip_price: float = 0.4
    """Times the rate of departures, since a model would report each as a deviation."""

    # Learning weights.

    weight_rounds: int = 3
    """Of expectation-maximisation. Only ambiguous grammars need more than one."""

    pseudo_count: float = 0.5
    """Jeffreys' prior for each option with no written weight, so that none becomes impossible."""

    written_strengths: tuple[float, ...] = (2.0, 8.0, 32.0, 128.0, 1e3, 1e5)
    """How many observations written weights may be worth. The marginal likelihood chooses."""

    pooled_strength: float = 6.0
    """The same for what all copies of a decision have in common, since each copy sees few."""

    cut_cost: float = 2.0
    """In edits, for a sequence that begins or stops in mid-task: dearer than one skipped step."""

    restart_cost: float = 1.0
    """In edits, for starting the task over, so that one repeated step is no new cycle."""


DEFAULT_INDUCTION = InductionSettings()
