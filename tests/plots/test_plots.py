import re
import subprocess
import sys
from dataclasses import replace
from html import escape
from itertools import combinations, pairwise

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text

import actparse as ap
from actparse import plots, simulate
from actparse.grammar.successors import successors
from actparse.plots import canvas
from tests.showing import AWKWARD, Given

TRUTH = [ap.Segment(name, 10 * k, 10 * k + 10) for k, name in enumerate(AWKWARD)]


@pytest.fixture(autouse=True)
def away_from_pyplot():
    with canvas.detached():
        yield


@pytest.fixture(scope="module")
def task():
    chain = np.eye(len(AWKWARD), k=1)
    grammar = ap.Grammar.from_transitions(AWKWARD, np.eye(len(AWKWARD))[0], chain)
    parser = ap.Parser(grammar, dict.fromkeys(AWKWARD, ap.Duration.gaussian(10, 2)))
    scores = np.repeat(np.eye(len(AWKWARD)), 10, axis=0)
    return grammar, parser, parser.parse(ap.Evidence(AWKWARD, frames=scores))


def texts(ax):
    ax.figure.draw_without_rendering()
    return [text for text in ax.figure.findobj(Text) if text.get_visible()]


def fills(ax):
    found = [color for each in ax.collections for color in each.get_facecolor()]
    return {to_hex(color) for color in [*found, *(patch.get_facecolor() for patch in ax.patches)]}


PLOTS = {
    "segments": lambda grammar, parser, parse, ax: plots.segments(parse, TRUTH, ax=ax),
    "probabilities": lambda grammar, parser, parse, ax: plots.probabilities(parse, TRUTH, ax=ax),
    "timing": lambda grammar, parser, parse, ax: plots.timing(parse, truth=TRUTH, ax=ax),
    "durations": lambda grammar, parser, parse, ax: plots.durations(parser, [TRUTH], ax=ax),
    "grammar": lambda grammar, parser, parse, ax: plots.grammar(grammar, ax=ax),
}


@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize("own_axes", [False, True])
def test_each_plot_shows_names_as_typed_in_their_own_colours(task, plot, own_axes):
    given = Figure((3, 2)).add_subplot() if own_axes else None
    ax = PLOTS[plot](*task, given)
    assert ax is given or not own_axes
    plain = {text.get_text() for text in texts(ax) if not text.get_parse_math()}
    assert set(AWKWARD) <= plain
    assert set(plots.colors(AWKWARD).values()) <= fills(ax)


def test_forty_actions_have_distinct_colours_and_names_that_do_not_overlap():
    names = [f"step {number}" for number in range(40)]
    colors = np.array([to_rgb(color) for color in plots.colors(names).values()])
    assert min(np.linalg.norm(a - b) for a, b in combinations(colors, 2)) > 0.07
    parse = Given.sure_of(np.repeat(names, np.arange(1, 41) ** 2).tolist())
    for ax in (plots.segments(parse), plots.probabilities(parse)):
        named = [text for text in texts(ax) if text.get_text() in names]
        assert {text.get_text() for text in named} == set(names)
        boxes = [text.get_window_extent().padded(-1) for text in named]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_ribbons_are_in_seconds_and_mark_errors_but_not_unknown_time():
    ax = plots.segments(Given.sure_of("aaabbbbb", clock=ap.Clock(2.0, 100.0)), list("aaaab?cc"))
    assert ax.get_xlim() == (100, 104)
    errors = [path.get_extents().intervalx.tolist() for path in ax.collections[1].get_paths()]
    assert errors == [[101.5, 102], [103, 104]]


def test_the_map_peaks_at_the_likeliest_interval(task):
    parse = task[2]
    image = plots.joint(parse, AWKWARD[2], TRUTH).images[0]
    left, _, _, top = image.get_extent()
    row, column = np.unravel_index(image.get_array().argmax(), image.get_array().shape)
    assert (top + row + 0.5, left + column + 0.5) == (20, 30)
    assert AWKWARD[2] in [text.get_text() for text in texts(image.axes)]


def test_past_and_future_meet_at_now(lamp_model):

    recording = simulate.perform(["plate", "stem", "cable"], pace=1)
    seen = replace(recording, values=recording.values[:240], labels=None)
    tracker = lamp_model.track()
    for values in seen.values:
        tracker.update(values)
    ax = plots.timing(lamp_model.parse(seen), tracker.forecast(), names=["plate", "sticker"])
    assert ax.lines[-1].get_xdata() == [8, 8]
    peaks = []
    for curve in ax.collections:
        points = np.concatenate([path.vertices for path in curve.get_paths()])
        peaks.append(points[points[:, 1].argmin()])
    plate, sticker = (
        min((p for p in peaks if round(p[1] + 0.2) == row), key=lambda p: p[1]) for row in (0, 1)
    )
    assert plate[0] == pytest.approx(recording.labels[1].start / 30, abs=0.3)
    assert 20 < sticker[0] < 40


def test_the_diagram_has_every_construct_and_no_boxes_collide():
    steps = " ".join(f"step{number}" for number in range(30))
    text = f"T -> A? (x [0.3] | y | ()) ({steps})+\nA -> (p q){{2,4}} & r* & s where r < s"
    ax = plots.grammar(ap.Grammar.from_text(text))
    shown = texts(ax)
    assert {"0.3", "2 to 4 times", "in any order", "r before s"} <= {t.get_text() for t in shown}
    boxes = [text.get_window_extent().padded(-1) for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(box.x1, box.y0) for box in boxes)


def test_a_tangle_is_drawn_as_its_transitions():
    table = np.random.default_rng(0).dirichlet(np.ones(15), 16)
    grammar = ap.Grammar.from_transitions([f"a{k}" for k in range(15)], table[0], table[1:])
    np.testing.assert_allclose(plots.grammar(grammar).images[0].get_array(), table)


def test_successors_are_the_pairs_that_samples_show():
    grammar, rng = simulate.grammar(), np.random.default_rng(0)
    names = [*grammar.graph.actions, None]
    samples = [[None, *grammar.sample(rng), None] for _ in range(100)]
    seen = {pair for steps in samples for pair in pairwise(steps)}
    assert {(names[a], names[b]) for a, b in np.argwhere(successors(grammar.graph))} == seen


def test_what_a_method_lacks_is_explained():
    parse = Given.sure_of("ab")
    for plot in (
        plots.timing,
        lambda result: plots.joint(result, "a"),
        lambda _: plots.durations({}),
    ):
        with pytest.raises(ap.UsageError):
            plot(parse)


def test_notebooks_get_a_picture_and_escaped_text_but_no_stray_figure(task, lamp_model):
    grammar, _, parse = task
    model, before = lamp_model, pyplot.get_fignums()
    shown = [grammar, parse, model, model.parse(simulate.assembly(1)[0]), model.track().forecast()]
    pages = [each._repr_html_() for each in shown]
    assert all(len(re.findall("<img ", page)) == page.count("data:image/png") > 0 for page in pages)
    assert escape(AWKWARD[0]) in pages[0] and escape(AWKWARD[0]) in pages[1]
    assert pyplot.get_fignums() == before


def test_reports_do_not_load_matplotlib():
    code = "import sys, actparse.report; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
