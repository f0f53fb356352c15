from pathlib import Path

import pytest

import actparse as ap
from tests.cli.running import run


def test_fit_writes_a_model_and_prints_its_summary(takes, tmp_path):
    (tmp_path / "g.txt").write_text("Job -> reach lift? drop")
    result = run("fit", takes, "-o", tmp_path / "m.actparse", "--grammar", tmp_path / "g.txt")
    model = ap.load(tmp_path / "m.actparse")
    assert result.out == model.summary() + "\n"
    assert list(model.grammar.rules) == ["Job"]


@pytest.mark.parametrize("name", ["take0.csv", "take0.labels.csv"])
def test_the_model_never_replaces_its_data(takes, name):
    before = (takes / name).read_bytes()
    assert run("fit", takes, "-o", takes / name, "--force").status == 2
    assert (takes / name).read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "magic"], "no method 'magic'"),
        (["--option", "depth"], "NAME=VALUE"),
        (["--option", "depth=3"], "no option 'depth'"),
        (["--option", "grammar=x"], "not a setting"),
        (["--jobs", "0"], "1 or more"),
    ],
)
def test_a_bad_option_is_named(takes, tmp_path, arguments, message):
    result = run("fit", takes, "-o", tmp_path / "m.actparse", *arguments)
    assert result.status == 2
    assert message in result.err
    assert not (tmp_path / "m.actparse").exists()


@pytest.fixture
def tea(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tea.grammar").write_text("Tea -> boil pour")
    Path("lengths.csv").write_text("Rough lengths\naction;seconds\n\nboil;2,0\npour;1,5\n")
    flickering = ["boil"] * 9 + ["pour"] + ["boil"] * 10 + ["pour"] * 15
    rows = [
        f"{n / 10},{0.8 if x == 'boil' else 0.2},{0.2 if x == 'boil' else 0.8}"
        for n, x in enumerate(flickering)
    ]
    Path("net.csv").write_text("\n".join(["time,p_boil,p_pour", *rows]))
    return ["fit", "-o", "tea.actparse", "--grammar", "tea.grammar"]


@pytest.mark.parametrize(
    "lengths",
    [
        ["--duration", "lengths.csv"],
        ["--duration", "boil=2", "--duration", "1.5"],
        ["--duration", "boil=20", "--duration", "pour=15", "--in-frames"],
    ],
)
def test_a_grammar_and_rough_durations_suffice(tea, lengths):
    assert run(*tea, "net.csv", *lengths).status == 0
    durations = ap.load("tea.actparse").durations
    assert [durations[x].quantile(0.5) for x in ("boil", "pour")] == pytest.approx([20, 15], abs=1)
    steps = run("parse", "tea.actparse", "net.csv", "--json").json()["segments"]
    assert [(step["label"], step["end_frame"]) for step in steps] == [("boil", 20), ("pour", 35)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give labelled recordings"),
        (["--duration", "2"], "need --rate"),
        (["--duration", "boil=2", "--rate", "10"], "'pour'"),
        (["--duration", "boil=long", "--rate", "10"], "'boil=long'"),
    ],
)
def test_what_a_model_without_labels_lacks_is_named(tea, arguments, message):
    result = run(*tea, *arguments)
    assert result.status == 2
    assert message in result.err
