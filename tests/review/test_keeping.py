import shutil
from dataclasses import replace

import pytest

import actparse as ap
from actparse import io
from actparse.errors import UsageError
from actparse.review import workspace as workspaces
from actparse.review.workspace import Workspace
from tests.cli.running import run
from tests.easy_task import perform
from tests.review.reviewing import Tab, wait_until_idle, write_unlabelled


@pytest.fixture
def data(tmp_path):
    return write_unlabelled(tmp_path / "data", [0, 1])


@pytest.fixture
def model_file(tmp_path, easy_model):
    easy_model.save(tmp_path / "task.actparse")
    return tmp_path / "task.actparse"


@pytest.fixture
def fits(monkeypatch, easy_model):
    """The recordings that each fit is given."""
    given = []
    monkeypatch.setattr(workspaces, "fit", lambda some, _: given.append(some) or easy_model)
    return given


def steps_in(file, **options):
    labels = io.read_recording(file, **options).labels
    return [step for step in labels if step.label != "background"]


def learn(tab):
    tab.do("learn")
    wait_until_idle(tab.workspace)
    tab.do("show")


@pytest.mark.parametrize(
    ("header", "first"), [("time", 0), ("time", 1.7e9), ("frame", 0), ("frame", 500), ("z", 3)]
)
def test_accepted_labels_read_back_to_the_frame_and_the_letter(tmp_path, header, first):
    period = 0.04 if header == "time" else header == "frame"
    rows = (f"{first + n * period:.2f},{n % 7}\n" for n in range(90))
    (tmp_path / "a.csv").write_text(f"{header},x\n" + "".join(rows))
    names = ["=1+1", "=1+1", 'a, "b"; <c>', "NaN", "007", "?", "# é"]
    steps = [(name, 3 + 10 * n, 13 + 10 * n) for n, name in enumerate(names)]
    tab = Tab(Workspace(tmp_path), "a")
    assert not any([*(tab.draw(*step) for step in steps), tab.do("accept")])
    assert steps_in(tmp_path / "a.csv") == steps
    assert tab.state["progress"] == "accepted"


def test_a_proposal_is_neither_saved_nor_learned_from(data, model_file, fits):
    run("parse", model_file, data / "take1.csv", "-o", data)
    tab = Tab(Workspace(data, model_file), "take0")
    assert [label for label, *_ in tab.steps] == [step.label for step in perform(0).labels]
    learn(tab)
    assert "nothing to learn from" in tab.overview["failure"]
    assert not (data / "take0.labels.csv").exists()
    assert Tab(tab.workspace, "take1").state["result"] == "take1.labels.csv"
    tab.do("accept")
    learn(tab)
    assert [[(one.name, list(one.labels)) for one in fit] for fit in fits] == [
        [("take0", tab.steps)]
    ]


def test_facts_of_unfinished_recordings_are_learned_from_as_facts(data, model_file, fits):
    (data / "take1.marks.csv").write_text("frame,label\n40,lift\n")
    tab = Tab(Workspace(data, model_file), "take0")
    tab.draw("reach", 25, 40), learn(tab)
    assert [(one.labels, one.known) for one in fits[0]] == [
        (None, ap.Known([("reach", 0, 15)])),
        (None, ap.Known(marks=[("lift", 40)])),
    ]
    tab.workspace.learn(drafts=False), wait_until_idle(tab.workspace)
    assert [one.name for one in fits[1]] == ["take1"]
    other = Tab(tab.workspace, "take1")
    assert list(other.state["fixed"]) == [("lift", 40, 41)]
    other.do("accept"), learn(tab)
    assert fits[2][0].known == ap.Known([("reach", 25, 40)])


def test_parse_does_not_replace_accepted_labels(data, model_file):
    tab = Tab(Workspace(data, model_file), "take0")
    tab.do("accept")
    accepted = (data / "take0.labels.csv").read_bytes()
    assert run("parse", model_file, data / "take0.csv", "-o", data).status == 2
    assert (data / "take0.labels.csv").read_bytes() == accepted


def test_a_draft_and_its_history_outlive_the_server(data):
    tab = Tab(Workspace(data), "take0")
    tab.draw("a", 5, 20), tab.draw("b", 20, 30), tab.do("undo")
    again = Tab(Workspace(data), "take0")
    assert again.state == tab.state
    assert not again.do("redo")
    assert ("b", 20, 30) in again.steps


def test_a_draft_is_not_put_on_other_frames(data):
    Tab(Workspace(data), "take0").draw("a", 5, 20)
    io.write_recording(data / "take0.csv", replace(perform(0).part(0, 40), labels=None))
    assert "has 40 frames" in Tab(Workspace(data), "take0").refusal


@pytest.mark.parametrize("file", ["take0.labels.csv", "take0.eaf", "take0.txt"])
def test_earlier_labels_of_any_format_are_kept_and_restored(data, file):
    truth = perform(0)
    io.write_labels(data / file, [truth.clock.timed(step) for step in truth.labels])
    original = (data / file).read_bytes()
    tab = Tab(Workspace(data), "take0")
    assert not any([tab.draw("other", 0, 50), tab.do("accept")])
    assert steps_in(data / "take0.csv")[0] == ("other", 0, 50)
    assert original in [each.read_bytes() for each in data.rglob("*") if each.is_file()]
    ((name, _),) = tab.state["earlier"]
    assert not any([tab.change("restore", name=name), tab.do("accept")])
    assert io.read_recording(data / "take0.csv").labels == truth.labels
    assert len(tab.state["earlier"]) == 2
    assert "no earlier labels" in tab.change("restore", name="../../../take0.labels.csv")


@pytest.mark.parametrize("existed", [False, True])
def test_labels_that_another_program_changed_are_not_overwritten(data, existed):
    file, theirs = data / "take0.labels.csv", "start_frame,end_frame,label\n1,9,theirs\n"
    if existed:
        file.write_text(theirs.replace("theirs", "first"))
    tab = Tab(Workspace(data), "take0")
    tab.draw("mine", 20, 30)
    file.write_text(theirs)
    assert "changed elsewhere" in tab.do("accept")
    assert file.read_text() == theirs and tab.state["outdated"]
    tab.do("load")
    assert ("theirs", 1, 9) in tab.steps
    tab.do("undo")
    assert ("mine", 20, 30) in tab.steps and not tab.state["outdated"]


@pytest.mark.parametrize("same_server", [True, False])
def test_a_stale_tab_changes_nothing(data, same_server):
    first = Tab(Workspace(data), "take0")
    second = Tab(first.workspace if same_server else Workspace(data), "take0")
    first.draw("a", 5, 20)
    assert "changed elsewhere" in second.draw("b", 5, 20)
    assert second.steps == first.steps


def test_a_file_with_other_subjects_is_not_replaced(data):
    text = "subject,start,end,label\nann,0,1,a\nbob,0,2,b\n"
    (data / "take0.labels.csv").write_text(text)
    tab = Tab(Workspace(data, reading={"subject": "ann"}), "take0")
    tab.draw("c", 20, 30)
    assert "other labels too" in tab.do("accept")
    assert (data / "take0.labels.csv").read_text() == text


def test_the_model_file_changes_only_on_saving_and_is_never_lost(data, tmp_path, fits):
    file = tmp_path / "mine.actparse"
    grammar = ap.Grammar.from_text("Task -> x y")
    ap.from_grammar(grammar, {"x": 2, "y": 2}, rate=10).save(file)
    original = file.read_bytes()
    tab = Tab(Workspace(data, file), "take0")
    tab.draw("reach", 5, 20), tab.do("accept"), learn(tab)
    assert file.read_bytes() == original
    tab = Tab(Workspace(data, file), "take1")
    assert "lift" in tab.overview["names"] and not tab.overview["model"]["saved"]
    assert not tab.do("save")
    assert "lift" in ap.load(file).actions
    assert original in [each.read_bytes() for each in data.rglob("*.actparse")]
    learn(tab)
    file.write_bytes(original)
    assert "changed by another program" in tab.do("save")
    assert file.read_bytes() == original


def test_an_open_proposal_stays_until_the_new_model_is_asked_for(data, fits):
    tab, other = (Tab(workspace := Workspace(data), "take0"), Tab(workspace, "take1"))
    tab.draw("reach", 5, 20), tab.do("accept"), learn(tab)
    assert not other.draw("reach", 25, 30)
    assert other.steps[0] == ("", 0, 25) and not other.state["latestModel"]
    assert "lift" in [label for label, *_ in Tab(workspace, "take1").steps]


def test_the_list_begins_with_what_the_model_knows_least(data, model_file):
    strange = perform(2)
    io.write_recording(data / "take2.csv", replace(strange, values=strange.values[:, :1] * [9, -9]))
    (data / "take2.labels.csv").unlink()
    (data / "broken.csv").write_text("time,x,y\n")
    tab = Tab(Workspace(data, model_file), "take0")
    tab.do("accept"), tab.workspace.rank(), wait_until_idle(tab.workspace), tab.do("show")
    assert [row["name"] for row in tab.overview["recordings"]] == [
        *("take2", "take1", "take0", "broken")
    ]


@pytest.mark.parametrize(
    "link", ["take0.csv", "take0.labels.csv", ".actparse-review/drafts", ".actparse-hashes"]
)
def test_no_link_leads_out_of_the_folder(data, tmp_path, link):
    outside, inner = tmp_path / "outside", data / link
    workspace = Workspace(data)
    workspace.documents.clear()
    inner.parent.mkdir(exist_ok=True)
    if inner.exists():
        shutil.move(inner, outside)
    inner.symlink_to(outside)
    assert "leads outside" in Tab(workspace, "take0").refusal


def test_options_that_would_shift_accepted_labels_are_refused(data):
    with pytest.raises(UsageError, match="--label-offset"):
        Workspace(data, reading={"label_offset": 1.0})
