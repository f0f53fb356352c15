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
