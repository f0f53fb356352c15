"""A model for class scores that another tool logged among other columns."""

import numpy as np
import pytest

import actparse as ap
from tests.cli.running import run
from tests.io.signals.tables import csv

STEPS = [("attack", 40, 80), ("sniff", 120, 160)]


@pytest.mark.parametrize("spelling", ["Probability_{}", "{}_prob", "p({})", "{}"])
@pytest.mark.parametrize("others", ["nose_x,nose_y,nose_p", "speed,area,nearness"])
def test_only_the_classes_are_scores(tmp_path, spelling, others):
    values = np.random.default_rng(0).normal([100, 50, 0.9, 0.06, 0.06], 0.01, (200, 5))
    for column, (_, start, end) in enumerate(STEPS, start=3):
        values[start:end, column] += 0.8
    header = ",".join([others, *(spelling.format(label) for label, _, _ in STEPS)])
    scores, grammar, model = (tmp_path / name for name in ("a.csv", "a.grammar", "a.actparse"))
    scores.write_text(csv(header, values.tolist()), encoding="utf-8")
    grammar.write_text("Task -> (attack | sniff)*", encoding="utf-8")
    result = run("fit", scores, "--grammar", grammar, "--duration", 1.3, "--rate", 30, "-o", model)
    assert result.status == 0, result.err
    segments = ap.load(model).parse(scores).segments
    assert [segment[:3] for segment in segments if segment.label != "background"] == STEPS
