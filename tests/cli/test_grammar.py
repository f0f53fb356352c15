import pytest

import actparse as ap
from tests.cli.running import run


@pytest.fixture
def folder(tmp_path):
    for name, labels in {"one": "abcd", "two": "acbd", "three": "abcd", "four": "acbd"}.items():
        rows = [f"{2 * at},{2 * at + 1},{label}" for at, label in enumerate(labels)]
        (tmp_path / f"{name}.labels.csv").write_text("\n".join(["start,end,label", *rows]))
    return tmp_path


def test_learn_needs_only_labels(folder):
    assert run("grammar", "learn", folder).out == "Task -> a (c & b) d\n"
    assert run("grammar", "learn", folder, "--ignore", "c").out == "Task -> a b d\n"
    assert "_after_a" in run("grammar", "learn", folder, "--structure", "transitions").out


def test_learn_keeps_an_edited_file(folder):
    target = folder / "task.grammar"
    assert run("grammar", "learn", folder, "-o", target).status == 0
    assert set(ap.Grammar.read(target).actions) == set("abcd")
    target.write_text("Mine -> a")
    assert run("grammar", "learn", folder, "-o", target).status == 2
    assert run("grammar", "learn", folder, "-o", folder / "one.labels.csv", "--force").status == 2
    assert target.read_text() == "Mine -> a"


def test_show(tmp_path):
    (path := tmp_path / "task.grammar").write_text("S->'a' 'b c'{1}")
    assert run("grammar", "show", path).out == 'S -> a "b c"{1}\n'
    assert run("grammar", "show", path, "--sample", 2).out == 'a "b c"\n' * 2
    assert run("grammar", "show", path, "--picture", tmp_path / "task.svg").status == 0
    assert "<svg" in (tmp_path / "task.svg").read_text()


def test_check_compares_with_labels(folder):
    (path := folder / "task.grammar").write_text("S -> a b c e d\nSpare -> f")
    outcome = run("grammar", "check", path, folder)
    assert "5 actions and 1 rule, which compile to 5 arcs" in outcome.out
    assert "one: skipped e at step 4\n" in outcome.out
    assert "c came before b" in outcome.out
    assert "Never labelled: e" in outcome.out
    assert "never uses the rule Spare" in outcome.err


@pytest.mark.parametrize("text", ["S -> a\nT -> (b", "S -> b\n  a{1000000}"])
def test_check_names_the_place(tmp_path, text):
    (path := tmp_path / "task.grammar").write_text(text)
    outcome = run("grammar", "check", path)
    assert (outcome.status, outcome.out) == (2, "")
    assert "task.grammar, line 2, column" in outcome.err
