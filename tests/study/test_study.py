import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

from actparse.data.clock import Clock
from actparse.errors import DataError, OutputError, UsageError
from actparse.study import Study
from tests.model.cycle_texts import observation

GOOD = "a b c d f"
FORMULAS = ["=1+1", "@SUM(A1)", "007", "https://example.org", "Größe", "{=A1}"]


def test_cycles_steps_and_deviations_have_their_times():
    seen = observation("day", "- a b -:5 c d f -:30 ? - a b! d f -! a:4")
    study = Study([seen])
    cycles, steps = study.cycles, study.steps
    assert cycles[["cycle", "start", "seconds", "verdict"]].to_numpy().tolist() == [
        [1, 1.0, 5.5, "pass"],
        [2, 11.5, 4.0, "fail"],
        [3, 16.5, 0.4, "unsure"],
    ]
    assert (cycles.reason[1], cycles.idle_within[0]) == ("skipped c", 0.5)
    assert "".join(steps.label) == "abcdf?abdfa"
    assert steps.cycle.fillna(0).tolist() == [1] * 5 + [0] + [2] * 4 + [3]
    assert steps.idle_before.fillna(-1).tolist() == [-1, 0, 0.5, 0, 0, 3, 1, 0, 0, 0, -1]
    assert "".join(steps.label[steps.counted]) == "abcdfadf"
    found = study.deviations.query("kind == 'skipped'")
    assert found[["cycle", "label", "start"]].to_numpy().tolist() == [[2, "c", 13.5]]


def test_the_summary_equals_statistics_of_the_tables():
    rng = np.random.default_rng(1)

    def text():
        steps = (f"{x}:{rng.integers(8, 18)}" for x in "-abc-df" * 3)
        return " ".join([*steps, "- a b:3"])

    study = Study([observation(name, text()) for name in "xyz"], ["Ann", "Bo", "Ann"])
    cycles, steps = study.cycles.query("complete"), study.steps.query("counted")
    assert len(study.summary) == 3 * 7
    for row in study.summary.itertuples():
        own, parts = (x if pd.isna(row.group) else x[x.group == row.group] for x in (cycles, steps))
        lengths = {
            "cycle": own.seconds,
            "idle": own.idle_within,
            "step": parts.seconds[parts.label == row.label],
        }[row.kind]
        interval = stats.ttest_1samp(lengths, 0).confidence_interval()
        expected = len(lengths), lengths.median(), lengths.std(), lengths.quantile(0.9), *interval
        found = row.count, row.median, row.std, row.q90, row.mean_low, row.mean_high
        assert found == pytest.approx(expected, abs=1e-5)
    ann = study.summary.query("group == 'Ann'")
    assert ann.label.dropna().tolist() == GOOD.split()
    assert ann.per_cycle.sum() == pytest.approx(ann["mean"].iloc[0], abs=1e-4)
    assert ann[["passed", "failed", "unsure", "incomplete"]].iloc[0].tolist() == [6, 0, 2, 2]


@pytest.mark.parametrize(
    ("origins", "order"),
    [((0, 0), "xxyy"), ((0.1, 0), "xxyy"), ((100, 0), "yyxx"), ((1.7e9 + 1, 1.7e9), "yxyx")],
)
def test_cycles_go_by_time_where_recordings_share_a_clock(origins, order):
    pairs = zip("xy", origins, strict=True)
    study = Study(observation(name, f"- {GOOD} {GOOD} -", Clock(10.0, at)) for name, at in pairs)
    assert "".join(study.cycles.recording) == order
    assert study.cycles.start_utc.notna().all() == (origins[0] > 1e9)


def test_frames_are_never_called_seconds_or_added_to_them():
    untimed = observation("bare", f"- {GOOD} -", Clock())
    study = Study([untimed])
    assert study.cycles.seconds.isna().all()
    assert study.summary[["unit", "median"]].iloc[0].tolist() == ["frames", 50]
    with pytest.raises(UsageError, match="bare counts frames"):
        Study([untimed, observation("timed", f"- {GOOD} -")])


def test_names_are_distinct_and_each_needs_a_group():
    seen = [observation(name, f"- {GOOD} -") for name in ("a", "a (2)", "a")]
    assert Study(seen).cycles.recording.tolist() == ["a", "a (2)", "a (3)"]
    with pytest.raises(DataError, match=r"a \(2\)"):
        Study(seen[:2], {"a": "Ann"})


def test_notes_say_what_the_figures_do_not_cover():
    seen = observation("day", f"- {GOOD} -", checks={"a": 1.0, "c": 0.1}, notices=["Rescaled."])
    study = Study([seen], failures={"night": "it is empty."})
    assert "cannot check: c." in study.notes.note[0]
    assert study.notes.note[1:].tolist() == ["Not parsed: it is empty.", "Rescaled."]
    assert study.cycles.unchecked[0] == "c"


def test_in_a_workbook_numbers_are_numbers_and_names_stay_text(tmp_path):
    seen = [observation(name, f"- {GOOD} - a b d f -", Clock(10.0, 1.7e9)) for name in FORMULAS]
    study = Study(seen, FORMULAS)
    study.write(tmp_path / "study.xlsx")
    book = openpyxl.load_workbook(tmp_path / "study.xlsx")
    assert book.sheetnames == ["cycles", "steps", "deviations", "summary"]
    for name in book.sheetnames:
        columns, rows = study.tables()[name]
        assert list(book[name].values) == [columns, *map(tuple, rows)]
        assert not any(x.data_type == "f" or x.hyperlink for row in book[name] for x in row)


def test_a_folder_gets_the_same_tables_with_no_formulas(tmp_path):
    study = Study([observation(name, f"- {GOOD} -") for name in FORMULAS])
    study.write(tmp_path / "tables")
    with (tmp_path / "tables" / "cycles.csv").open(encoding="utf-8-sig") as file:
        names = [row["recording"] for row in csv.DictReader(file)]
    assert names == ["'=1+1", "'@SUM(A1)", *FORMULAS[2:]]
    summary = pd.read_csv(tmp_path / "tables" / "summary.csv")
    pd.testing.assert_frame_equal(summary.iloc[:, 4:15], study.summary.iloc[:, 4:15])


def test_a_study_with_no_cycle_has_empty_tables(tmp_path):
    study = Study([observation("idle", "-")])
    study.write(tmp_path / "study.xlsx")
    assert (len(study.cycles), study.summary["count"].tolist()) == (0, [0])


def test_no_table_is_replaced_if_one_was_edited(tmp_path):
    Study([observation("old", f"- {GOOD} -")]).write(tmp_path)
    (tmp_path / "summary.csv").write_text("mine")
    study = Study([observation("new", f"- {GOOD} -")])
    with pytest.raises(OutputError, match=r"summary\.csv was changed"):
        study.write(tmp_path)
    assert "old" in (tmp_path / "cycles.csv").read_text("utf-8")
    with pytest.raises(UsageError, match="xlsx"):
        study.write(tmp_path / "study.xls")
