import pickle

import numpy as np
import pytest

import actparse as ap
from actparse.data.segments import BACKGROUND
from actparse.grammar.induction import induce, smoothed_transitions
from actparse.model.cycles.finder import CycleFinder
from tests.model.cycle_texts import CHAIN, WHOLE, cycles_of, segments_of, task_of


def told(task, text, **options):
    """Each cycle's steps, with its verdict's first letter, in brackets if it is incomplete."""
    words = []
    for cycle in cycles_of(task, text, **options):
        inside = [x for x in segments_of(text) if cycle.start <= x.start and x.end <= cycle.end]
        word = "".join(x.label for x in inside if x.label != BACKGROUND) + f":{cycle.verdict[0]}"
        words.append(word if cycle.complete else f"({word})")
    return " ".join(words)


@pytest.fixture(scope="module", params=[CHAIN, "Shift -> Unit+\nUnit -> a b c d e? f"])
def chain(request):
    return task_of(request.param)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-", ""),
        ("- ? -", ""),
        ("- a b c d f a b -:90 c d e f -", "abcdf:p abcdef:p"),
        # Mistakes, also at either end of a cycle.
        ("- a b d f - a b c d f -", "abdf:f abcdf:p"),
        ("- a b c d - a b c d f -", "abcd:f abcdf:p"),
        ("- a b c d f - b c d f -", "abcdf:p bcdf:f"),
        ("- a b c d f b c d f -", "abcdf:p bcdf:f"),
        ("- a b c d f - b a c d f -", "abcdf:p bacdf:f"),
        ("- a b c f d - a b c d f -", "abcfd:f abcdf:p"),
        ("- a b c d f - a b c d -", "abcdf:p abcd:f"),
        # Work done again stays in its cycle.
        ("- a b c b c d f - a b c d f -", "abcbcdf:f abcdf:p"),
        ("- a b c d f d f - a b c d f -", "abcdfdf:f abcdf:p"),
        ("- a b c d f - a b a b c d f -", "abcdf:p ababcdf:f"),
        ("- a b c d f - a a b c d f -", "abcdf:p aabcdf:f"),
        ("- a b c d f c - a b c d f -", "abcdfc:f abcdf:p"),
        # The recording cuts cycles off.
        ("c d f - a b c d f - a b:3", "(cdf:u) abcdf:p (ab:u)"),
        ("a:4 b c d f - a b c d f:7", "(abcdf:u) (abcdf:u)"),
        ("- f - a b c d f - a -", "(f:u) abcdf:p (a:u)"),
        ("- a b c d f - a b c -", "abcdf:p (abc:u)"),
        ("- a b c d f - a c d:3", "abcdf:p (acd:f)"),
        ("- a b c d f - a b c -:9999", "abcdf:p abc:f"),
        ("-:9999 a b -:9999", "(ab:f)"),
        ("- a b c d f - a b c -:99", "abcdf:p (abc:u)"),
        # What was not seen.
        ("- a b! c d f - a b c~ d f - a b c d e! f -", "abcdf:u abcdf:u abcdef:p"),
        ("- a b ? c d f - ? - a b ? d f -", "ab?cdf:f ab?df:f"),
        ("- a ?:20 d f - a b c d ? - a b c d f -", "(a?df:u) (abcd:u) abcdf:p"),
        ("- a b c ?:99 b c d f - a b -!:99 a b c d f -", "(abc:u) (bcdf:u) (ab:u) (abcdf:u)"),
        ("- a b -! d f -", "abdf:u"),
        ("- a b -!:999 c d f - a -!:35 f - a -!:99 f -", "(abcdf:u) (af:u) (a:u) (f:u)"),
        ("- a b c d f ?:99 a b c d f:3 ?:99", "abcdf:p (abcdf:u)"),
    ],
)
def test_cycles_and_verdicts(chain, text, expected):
    assert told(chain, text) == expected


def test_each_cycle_has_its_own_deviations_and_reasons(chain):
    text = "- a b c d - b c d f - a b:90 c d f - a b! c d f - a b"
    cycles = cycles_of(chain, text)
    assert [[(x.kind, x.label) for x in cycle.deviations] for cycle in cycles[:3]] == [
        [("skipped", "f")],
        [("skipped", "a")],
        [("long", "b")],
    ]
    assert [cycle.reasons for cycle in cycles] == [
        ("skipped f",),
        ("skipped a",),
        (),
        ("b was not seen",),
        ("its end was not seen",),
    ]


def test_an_unlikely_fault_is_a_doubt(chain):
    [cycle] = cycles_of(chain, "- a b d f -", probability=0.4)
    assert (cycle.verdict, cycle.reasons) == ("unsure", ("perhaps skipped c",))
    assert CycleFinder.of_task(chain).find(segments_of("- a b d f -"))[0].verdict == "unsure"


def test_needed_steps_that_cannot_be_checked_are_named(chain):
    [cycle] = cycles_of(chain, "- a b c d e f -", checks={"a": 0.9, "c": 0.2, "e": 0.0})
    assert (cycle.verdict, cycle.unchecked) == ("pass", ("c",))


def test_a_recording_trimmed_to_its_steps_is_whole_if_the_examples_were_or_the_user_says_so(chain):
    trimmed = task_of(CHAIN, "a b c d f")
    assert told(trimmed, "a b c d f") == told(chain, "a b c d f", whole=True) == "abcdf:p"
    assert told(trimmed, "a b c d f:2") == told(chain, "a b c d f") == "(abcdf:u)"


@pytest.mark.parametrize(
    ("grammar", "text", "expected"),
    [
        ("Cart -> a W W W W d\nW -> b c", "a b c b c b c b c d " * 2, ["abcbcbcbcd:p"] * 2),
        ("Cart -> a W+ d\nW -> b c", "a b c b c d a b c d", ["abcbcd:p", "abcd:p"]),
        ("Cart -> W{3}\nW -> b c", "b c b c b c", ["bcbcbc:p"]),
        ("Shift -> (a b c)*", "a b c a b c", ["abc:p"] * 2),
        ("Shift -> a b c Shift?", "a b c a b c", ["abc:p"] * 2),
        ("Shift -> U Shift | U\nU -> a b c", "a b c a b c", ["abc:p"] * 2),
        ("Shift -> U (background U)*\nU -> a b c", "a b c - a b c", ["abc:p"] * 2),
        ("Shift -> (a b c background)+", "a b c - a b c", ["abc:p"] * 2),
        ("Shift -> U+ | V+\nU -> a b\nV -> c d", "c d c d", ["cd:p"] * 2),
        ("Cook -> (a | b | c)+", "a c b a", ["acba:p"]),
    ],
)
def test_a_cycle_is_the_top_rule_or_the_body_of_its_endless_loop(grammar, text, expected):
    assert told(task_of(grammar, f"- {text} -"), f"- {text} -").split() == expected


@pytest.mark.parametrize(
    ("grammar", "text", "expected"),
    [
        ("T -> (U | V)+\nU -> a (b | c)\nV -> c b a", "a b c b a", ["U", "V"]),
        ("T -> a (U | V) (d | e)\nU -> b\nV -> c", "a b d a c e", ["U / d", "V / e"]),
        ("T -> a (b c | b d) (e | f)+", "a b d e f", ["d"]),
        (CHAIN, "a b c d f", [None]),
    ],
)
def test_variants_are_the_alternatives_taken(grammar, text, expected):
    cycles = cycles_of(task_of(grammar, f"- {text} -"), f"- {text} -")
    assert [cycle.variant for cycle in cycles] == expected


@pytest.mark.parametrize("per_recording", [1, 4])
def test_a_grammar_of_transitions_starts_over_from_its_usual_end(per_recording):
    grammar = smoothed_transitions([list("abcdf" * per_recording), list("acbdef")] * 3)
    assert told(task_of(grammar), WHOLE) == "abcdf:p abcdef:p"


@pytest.mark.parametrize(("recordings", "cycles"), [(6, 2), (2, 8), (4, 3), (1, 12)])
def test_recordings_of_several_cycles_give_a_loop_of_one(recordings, cycles):
    rng, lamp = np.random.default_rng(0), ap.simulate.grammar()
    orders = [[x for _ in range(cycles) for x in lamp.sample(rng)] for _ in range(recordings)]
    orders[0] = orders[0][:-3]
    task = task_of(induce(orders), " ".join(["-", *orders[-1], "-"]))
    good = "plate stem cable switch socket shade screws sticker"
    cycles = cycles_of(task, f"- {good} {good.replace('stem', '')} {good} -")
    assert [cycle.reasons for cycle in cycles] == [(), ("skipped stem",), ()]


def test_a_procedure_that_comes_back_to_its_first_step_is_no_loop():
    assert "Cycle" not in str(induce([list("abczadez")] * 4))


def test_a_method_that_looks_for_no_mistakes_passes_nothing():
    for finder in (CycleFinder(), CycleFinder(ap.Grammar.from_text(CHAIN))):
        [cycle] = finder.find(segments_of("- a b c d f -"))
        assert (cycle.start, cycle.end, cycle.complete, cycle.verdict) == (10, 60, True, "unsure")


def test_a_finder_that_has_worked_can_be_sent_to_another_process(chain):
    finder = CycleFinder.of_task(chain)
    found = finder.find(segments_of(WHOLE))
    assert pickle.loads(pickle.dumps(finder)).find(segments_of(WHOLE)) == found


@pytest.mark.parametrize("seed", range(5))
def test_any_steps_are_divided_whole_and_pass_only_if_the_grammar_accepts_them(chain, seed):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        words = np.array("- a b c d f a b c d e f - ? a b c d f -".split())  # noqa: SIM905
        changed = rng.random(len(words)) < 0.1
        words[changed] = rng.choice([*"abcdef?", "-!", ""], changed.sum())
        text = " ".join(words)
        found = [word.strip("()").split(":") for word in told(chain, text).split()]
        assert "".join(x for x, _ in found).replace("?", "") == "".join(filter(str.isalpha, text))
        assert all(x in ("abcdf", "abcdef") for x, verdict in found if verdict == "p"), text


def test_needed_steps_are_told_in_a_cycle_of_any_length():
    task = task_of("T -> a (b c? d)+ f", "- a b c d f -")
    [cycle] = cycles_of(task, "- a " + "b c d " * 60 + "f -", checks=dict.fromkeys("abcdf", 0.0))
    assert cycle.unchecked == ("a", "b", "d", "f")


def test_known_whole_cycles_are_not_cut_off(lamp_model):
    recording = ap.simulate.assembly(1, seed=9)[0]
    trimmed = recording.values[recording.labels[1].start : recording.labels[-2].end]
    [cut] = lamp_model.parse(trimmed).cycles
    [whole] = lamp_model.parse(trimmed, known=ap.Known(whole=True)).cycles
    assert (cut.complete, whole.complete, whole.verdict) == (False, True, "pass")
