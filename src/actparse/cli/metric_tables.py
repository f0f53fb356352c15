"""How `evaluate` and `score` print their results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from actparse.cli import console

if TYPE_CHECKING:
    from actparse.evaluation import Evaluation


def show_evaluation(evaluation: Evaluation, name: str, *, as_json: bool) -> None:
    """The actions, the worst recordings, the splits, and last the pooled metrics of `name`."""
    if as_json:
        console.show_json(evaluation.to_json())
        return
    _show_rows("action", list(evaluation.by_action().items()))
    if len(evaluation.outcomes) > 1:
        worst = {x.name: x.counts.metrics(online=evaluation.online) for x in evaluation.worst()}
        _show_rows("worst\nrecordings", list(worst.items()))
    if mean := evaluation.mean_of_splits:
        splits = evaluation.splits.items()
        _show_rows("split", [*((key, split.metrics) for key, split in splits), ("mean", mean)])
        if mean := evaluation.uncleaned_mean_of_splits:
            rows = [(key, split.uncleaned or {}) for key, split in splits]
            _show_rows("uncleaned\ninput", [*rows, ("mean", mean)])
    pooled = {name: evaluation.metrics}
    if (uncleaned := evaluation.uncleaned) is not None:
        pooled["uncleaned input"] = uncleaned
    if (timetable := evaluation.timetable) is not None:
        pooled["timetable"] = timetable
    _show_rows("overall", list(pooled.items()))
    for note in _notes(evaluation):
        console.show(note)


def _show_rows(title: str, rows: list[tuple[str, dict]]) -> None:
    headers = [name.replace("segment_", "segment\n") for name in rows[0][1]]
    cells = [[name, *map(_figure, row.values())] for name, row in rows]
    console.show_table([title, *headers], cells)
    console.show()


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.1f}"


def _notes(evaluation: Evaluation) -> list[str]:
    counts = evaluation.counts
    notes = [f"Percentages over {counts.frames:,} frames and {counts.true_runs.total():,} steps."]
    if evaluation.splits:
        notes.append("Overall figures pool the recordings. Papers mostly give the mean of splits.")
    if evaluation.uncleaned is not None:
        notes.append("The uncleaned input is each frame's top class.")
    if evaluation.timetable is not None:
        notes.append("The fixed timetable uses no signal: each step starts at its usual time.")
    if evaluation.protocol:
        given = " Live labels, as first given." if evaluation.online else ""
        notes.append(f"Cross-validated over {evaluation.protocol}.{given}")
    notes.append(f"Ignored as steps, though counted for accuracy: {', '.join(evaluation.ignored)}.")
    if counts.unknown_frames:
        notes.append(f"Not scored: {counts.unknown_frames:,} frames labelled ?.")
    if (error := evaluation.calibration_error) is not None:
        notes.append(f"Calibration error: {error:.3f}.")
    return notes
