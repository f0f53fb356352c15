import re
from unittest.mock import patch

from actparse import io, simulate
from actparse.cli import review
from tests.cli.running import run


def test_the_demo_prints_steps_beside_the_truth_and_ends_with_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = run("demo")
    assert outcome.status == 0
    assert re.search(r"sticker( +[\d.%]+){3} +sticker", outcome.out)
    assert float(re.search(r"([\d.]+)% of its frames", outcome.out)[1]) > 90
    assert re.search(r"skipped +screws", outcome.out)
    assert outcome.err.strip().endswith("actparse-demo.html")
    assert "lamp_mistakes" in (tmp_path / "actparse-demo.html").read_text()


def test_written_files_read_back_and_replace_nothing(tmp_path):
    assert run("demo", "--write", tmp_path).status == 0
    first, simulated = io.read_recordings(tmp_path / "train")[0], simulate.assembly(1)[0]
    assert (first.labels, first.rate) == (simulated.labels, simulated.rate)
    (tmp_path / "lamp.grammar").write_text("Mine -> plate")
    assert run("demo", "--write", tmp_path).status == 2
    assert (tmp_path / "lamp.grammar").read_text() == "Mine -> plate"


def test_the_live_demo_serves_a_simulated_worker(lamp_model):
    with (
        patch("actparse.methods.fitting.fit", return_value=lamp_model),
        patch("actparse.server.Server") as server,
        patch("actparse.cli.serve.run") as serve,
    ):
        assert run("demo", "--live", "--port", 0).status == 0
    assert len(server.call_args.kwargs["replay"]) > 1800 * simulate.RATE
    serve.assert_called_once_with(server.return_value)


def test_the_review_demo_shows_every_step_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    served = []
    monkeypatch.setattr(review, "run", lambda workspace, *_, learn: served.append(workspace))
    assert run("demo", "--review").status == 0
    documents = served[0].documents.values()
    assert [one.progress for one in documents].count("new") == 7
    named = {step.label for one in documents for step in one.saved.truth}
    assert named >= set(simulate.grammar().actions)
    corrected = "start,end,label\n0,1,mine\n"
    (file := tmp_path / "actparse-demo" / "lamp_01.labels.csv").write_text(corrected)
    assert run("demo", "--review").status == 0
    assert file.read_text() == corrected
