import runpy
from dataclasses import replace
from pathlib import Path

import pytest

import actparse as ap
from actparse import assist, simulate

CELL = assist.Cell(simulate.ACTION_BINS, 2, fetch=1.5, clear=1.5)


def test_the_example_halves_the_waiting_of_both_baselines(lamp_model, monkeypatch, capsys):
    monkeypatch.setattr(ap, "fit", lambda *_: lamp_model)
    runpy.run_path(Path(__file__).parents[2] / "examples" / "robot.py", run_name="__main__")
    last_lines = capsys.readouterr().out.splitlines()[-3:]
    guided, *baselines = (float(line.split()[-2]) for line in last_lines)
    assert guided < min(baselines) / 2


def test_moves_depend_on_no_later_frame_and_not_on_the_true_bin(lamp_model):
    class Blinkered(assist.ByForecast):
        def see(self, frame, situation):
            super().see(frame, replace(situation, in_use=None))

        def decide(self, situation):
            return super().decide(replace(situation, in_use=None))

    whole = simulate.perform(["plate", "stem", "cable", "switch"], seed=50)
    changed = replace(whole, values=whole.values.copy())
    changed.values[360:] *= -1
    first = assist.replay(whole, CELL, assist.ByForecast(CELL, lamp_model), ["metal"])
    second = assist.replay(changed, CELL, Blinkered(CELL, lamp_model), ["metal"])
    early = [[move for move in result.moves if move[0] < 12] for result in (first, second)]
    assert early[0]
    assert early[0] == early[1]


def test_the_bench_and_requests_are_evidence(lamp_model):
    assistant = assist.Assistant(CELL, lamp_model)
    for _ in range(30):
        state = assistant.update(None, bench=["wires"])
    chances = dict(zip(state.actions, state.probabilities, strict=True))
    assert sum(chances[x] for x, name in CELL.bins.items() if name != "wires") < 0.01
    assistant.update(None, bench=["wires"], asked="labels")
    assert assistant.decide() == assist.Move("fetch", "labels")
    for _ in range(25):
        state = assistant.update(None, bench=["wires", "labels"])
    # With no signal the worker may also be idle, but no other step can be going on.
    assert state.actions[state.probabilities[:-1].argmax()] == "sticker"
    assert lamp_model.track().update(None).action != "sticker"


def test_a_misspelt_action_is_named(lamp_model):
    with pytest.raises(ap.UsageError, match="stiker"):
        assist.Assistant(assist.Cell({"stiker": "labels"}, 2, 1, 1), lamp_model)


def test_it_clears_nothing_blind_and_follows_a_hard_fact_at_once(lamp_model):
    cell = assist.Cell({"plate": "metal", "screws": "small", "sticker": "labels"}, 2, 1.5, 1.5)
    assistant = assist.Assistant(cell, lamp_model)
    for frame in range(600):
        assistant.update(None, bench=["metal", "small"])
        assert frame < 330 or frame % 30 or assistant.decide() is None
    assert assistant.observe("screws").action == "screws"
    assert assistant.decide() == assist.Move("clear", "metal")
