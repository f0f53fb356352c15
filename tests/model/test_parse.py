import numpy as np
import pytest

import actparse as ap
from actparse.model.checked import parse_scores
from tests.model.performances import learned, performance, scores_of

TEXT = "- a b -:10 c d f - a c d f -"


@pytest.fixture(scope="module")
def task():
    return learned(["- a b -:10 c d e f -", "- a b d c f -"] * 5)


def test_rules_cover_their_steps_but_not_the_background_around_them(task):
    parse = parse_scores(task, scores_of(TEXT))
    assert parse.levels == [
        [("Task", 20, 130), ("Task", 150, 230)],
        [("Start", 20, 60), ("Start", 150, 170)],
    ]
    assert parse.expected_count("Task") == pytest.approx(2, abs=0.05)
    assert parse.labels(0)[65] == "Task"
    assert [parse.labels(1)[frame] for frame in (5, 30, 65, 75)] == [
        "background", "Start", "background", "c"
    ]  # fmt: skip
    assert parse.labels() == parse.frame_labels()


def test_queries_name_whole_steps(task):
    parse = parse_scores(task, scores_of(TEXT))
    assert parse.happens("b") > 0.99 > 0.01 > parse.happens("e")
    assert (parse.start("b").argmax(), parse.end("b").argmax()) == (40, 60)
    assert parse.joint("b")[40, 60] > 0.95
    assert parse.sample(5, 0).count(performance(TEXT)[0]) >= 4
    with pytest.raises(ap.UsageError, match="'z' is not an action"):
        parse.start("z")


@pytest.mark.parametrize("factor", [0.5, 3])
def test_results_are_in_the_recordings_own_frames_and_seconds(task, factor):
    length, clock = int(250 * factor), ap.Clock(10 * factor, origin=100)
    parse = parse_scores(task, scores_of(TEXT), clock, length)
    scaled = [(label, start * factor, end * factor) for label, start, end in performance(TEXT)[0]]
    assert parse.spans == scaled
    assert parse.frame_probabilities.shape == (length, len(task.actions))
    assert parse.labels() == parse.frame_labels()
    assert parse.start("b").shape == (length + 1,)
    assert parse.start("b").sum() == pytest.approx(parse.expected_count("b"))
    assert np.unravel_index(parse.joint("b").argmax(), (length + 1,) * 2) == (
        40 * factor,
        60 * factor,
    )
    (skip,) = parse.deviations
    assert (skip.label, skip.start, skip.start_time) == ("b", 170 * factor, pytest.approx(117))
