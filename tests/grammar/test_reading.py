import numpy as np
import pytest

from actparse import ActparseError, GrammarError
from actparse.grammar import Grammar
from actparse.grammar.tree import Action, AnyOrder
from tests.grammar.twin import language

AEROPLANE = """\
# A comment.
Task   -> Body Wheel? Model "put sticker"
Model  -> Glider [0.3] | Jet [0.7]   # weights
Glider -> nose (Wing & Tail)
Jet    -> cut & peel & mix where peel < cut < mix
Body   -> (drill screw){2,4} check*
"""


def test_names_in_order_of_the_text():
    grammar = Grammar.from_text(AEROPLANE + "Spare -> unused")
    assert grammar.rules == ("Task", "Model", "Glider", "Jet", "Body")
    assert grammar.actions[:3] == ("Wheel", "put sticker", "nose")
    assert "unused" not in grammar.actions
    assert grammar.unused_rules == ("Spare",)
    assert "where peel < cut < mix" in str(grammar)


@pytest.mark.parametrize(
    "text",
    [
        "S -> 'a' \"b\" [0.25] | [0.75]",
        "S -> a b [.25]\nS -> [0.75]",
        "S -> a \\\nb [0.25] \\\n| ()",
        "S -> a\n  b [2.5e-1]\n| ()",
        "S->(a\nb) [1] | '' [3]",
        "\ufeffS -> a b [0.25] |\r\n\r\n# end\r\n",
        "  S -> [0.25] a b |\r  T -> c",
        "NP/x-1^<y> -> a b\n% start S\nS -> NP/x-1^<y> [0.25] | ()",
        "S -> Étape [0.25] | ()\nÉtape -> कदम\nकदम -> a b",
        "S -> a b [0.25] | ()\na -> 'a'",
    ],
)
def test_spellings_of_one_grammar(text):
    assert language(Grammar.from_text(text), 3) == pytest.approx({("a", "b"): 0.25, (): 0.75})


def test_a_rule_named_like_an_action_is_renamed():
    grammar = Grammar.from_text("S -> walk run\nwalk -> 'walk'")
    assert (grammar.actions, grammar.rules) == (("run", "walk"), ("S", "walk_rule"))


def test_where_in_all_forms():
    grammar = Grammar.from_text("S -> a? & 'b c' & D & e where a<D, 'b c' < e [0.5] | f\nD -> d")
    assert grammar.tree["S"].options[0].before == ((0, 2), (1, 3))


def test_any_label_reads_back():
    rng = np.random.default_rng(0)
    pieces = [*"ab '\"\\\n\r\t#|&<>-()[]{}$%?é\x1b\u2028\ud800", "->", "where", "Task"]
    for _ in range(300):
        labels = sorted({"".join(rng.choice(pieces, rng.integers(4))) for _ in range(3)} | {"z"})
        ordered = Grammar({"S": AnyOrder(tuple(map(Action, [*labels, "y"])), ((0, 1),))})
        count = len(labels)
        looping = Grammar.from_transitions(labels, np.ones(count), rng.random((count, count)))
        for grammar in (ordered, looping):
            assert str(grammar).replace("\n", "").isprintable()
            assert Grammar.from_text(str(grammar)) == grammar


def test_long_rules_wrap_and_read_back():
    words = " ".join(f"step{i}" for i in range(60))
    grammar = Grammar.from_text(f"S -> {words} [0.1] | ({words} | x)+ | a & b where a < b")
    assert max(map(len, str(grammar).splitlines())) <= 100
    assert Grammar.from_text(str(grammar)) == grammar


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("# nothing", 1, 1, "no rules"),
        ("a b c", 1, 1, "Expected a rule"),
        ("S -> a\nBody drill screw", 2, 1, "Expected a rule"),
        ("S -> a\n  My Rule -> b", 2, 6, "one word"),
        ("S = a", 1, 1, "Name -> steps"),
        ("S -> a (b\nT -> c", 1, 8, "never closed"),
        ("S -> a)", 1, 7, "no matching"),
        ("S -> 'a", 1, 6, "never closed"),
        ("S -> “a b”", 1, 6, "straight quotes"),
        ("S -> a, b", 1, 7, "with spaces"),
        ("S -> a &", 1, 8, "stops too soon"),
        ("S -> a [0,3] | b", 1, 8, "decimal point"),
        ("S -> a [nan] | b", 1, 8, "0 or more"),
        ("S -> a [0.5] b", 1, 14, "Expected |"),
        ("S -> a [0.4] | b [0.6] | c", 1, 18, "leaves nothing"),
        ("S -> a [0] | b [0]", 1, 16, "weight 0"),
        ("S -> a{4,2}", 1, 7, "{2,4}"),
        ("S -> a{x}", 1, 7, "Write a count"),
        ("S -> (a?)*", 1, 10, "can be empty"),
        ("S -> E+ a\nE -> b | ()", 1, 7, "can be empty"),
        ("S -> a b where a < b", 1, 10, "must follow an & group"),
        ("S -> a & b where a < c", 1, 22, "not a part"),
        ("S -> a & a & b where a < b", 1, 22, "Wrap each use"),
        ("S -> a & b where a < b < a", 1, 12, "No order"),
        ("S -> a T b | c\nT -> S", 1, 8, "S -> T -> S"),
        ("S -> S a | b", 1, 6, "b a*"),
        ("S -> a & S | b", 1, 10, "not tail recursion"),
        ("S -> x A\nA -> a A", 2, 1, "never finish"),
        ("S -> a? S | b", 1, 1, "without any action"),
        ("S -> ()", 1, 1, "no actions"),
        ("%start T\nS -> a", 1, 1, "no rule"),
    ],
)
def test_errors_give_place_and_cure(text, line, column, words):
    with pytest.raises(GrammarError) as caught:
        Grammar.from_text(text)
    assert f"line {line}, column {column}:" in str(caught.value)
    assert words in str(caught.value)


def test_files(tmp_path):
    path = tmp_path / "task.grammar"
    with pytest.raises(GrammarError, match="cannot read"):
        Grammar.read(path)
    path.write_text(AEROPLANE, encoding="utf-8-sig", newline="\r\n")
    assert Grammar.read(path) == Grammar.from_text(AEROPLANE)
    path.write_text(AEROPLANE, encoding="utf-16")
    with pytest.raises(GrammarError, match="Save it as UTF-8"):
        Grammar.read(path)
    path.write_text("S -> a\n\nT -> (")
    with pytest.raises(GrammarError, match=r"task\.grammar, line 3, column 6"):
        Grammar.read(path)


def test_mutated_text_raises_only_our_errors():
    rng = np.random.default_rng(0)
    pieces = [
        *"()[]{}|&<,?*+'\"\\\n#%$ 09.\0é",
        "->",
        "",
        "where",
        "Task",
        "Body",
        "()",
        "[0]",
        "{0}",
    ]
    outcomes = set()
    for _ in range(1500):
        text = AEROPLANE
        for at in rng.integers(len(text), size=rng.integers(1, 4)):
            text = text[:at] + rng.choice(pieces) + text[at + rng.integers(4) :]
        try:
            grammar = Grammar.from_text(text)
            assert set(grammar.sample(0)) <= set(grammar.actions)
            assert Grammar.from_text(str(grammar)) == grammar
            outcomes.add("read")
        except ActparseError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_only_what_cannot_be_printed_is_escaped():
    text = 'Task -> $"Größe\\u200b\\t\\"x\\"" Maß\n'
    assert str(Grammar.from_text(text)) == text
