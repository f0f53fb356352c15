import numpy as np
import pytest

from actparse import report, simulate
from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.records import Deviation
from actparse.data.segments import to_segments
from actparse.plots import colors
from tests.browser import overflows
from tests.report.pages import column, tiles, visible_colors
from tests.showing import AWKWARD, Given


def test_the_timeline_zooms_moves_and_tells_what_is_under_the_pointer(opened, lamp_model):
    steps = ["plate", ("stem", 8), "cable", "switch", "socket", "shade", "sticker"]
    recording, model = simulate.perform(steps, seed=1, pace=1), lamp_model
    parse = model.parse(recording)
    work = [step for step in parse.segments if step.label != "background"]
    with opened([report.describe(recording, parse, model)]) as page:
        page.wait_for_selector("#steps table")
        assert column(page, "steps", 1) == [step.label for step in work]
        assert column(page, "deviations", 1) == [found.kind for found in parse.deviations] != []
        assert set(colors(step.label for step in work).values()) <= visible_colors(page, "timeline")

        def after(act):
            before = page.inner_text("#visible-range")
            act()
            page.wait_for_selector(f"#visible-range:not(:text-is('{before}'))")
            ends = page.inner_text("#visible-range").split(" \u2013 ")
            return np.array([float(end[2:]) for end in ends])

        whole = len(recording) / 30
        box = page.locator("#timeline").bounding_box()
        x, y = box["x"] + box["width"] / 2 + 38, box["y"] + 100
        assert after(lambda: page.click("#zoom-in")) == pytest.approx(
            [whole / 4, whole * 3 / 4], abs=0.1
        )
        page.mouse.move(x, y)
        page.mouse.down()
        assert after(lambda: page.mouse.move(x + 100, y))[0] < whole / 4 - 1
        page.mouse.up()
        page.keyboard.down("Control")
        assert np.ptp(after(lambda: page.mouse.wheel(0, -100))) < whole / 2 - 1
        page.keyboard.up("Control")
        assert after(lambda: page.keyboard.press("0")) == pytest.approx([0, whole], abs=0.1)

        page.click("#steps th:has-text('Ratio') button")
        assert column(page, "steps", 1)[-1] == "stem"
        after(lambda: page.click("#steps tr:has-text('cable')"))
        page.hover("#timeline", position={"x": box["width"] / 2 + 38, "y": 100})
        assert "skipped screws\nLamp \u203a Wiring\ncable\n" in page.inner_text("#tooltip")
        page.set_viewport_size({"width": 360, "height": 700})
        page.mouse.move(0, 0)
        # The canvases follow the window on the next animation frame.
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_many_recordings_get_an_overview_with_names_as_typed(opened):
    entries = []
    for number, name in enumerate(AWKWARD * 3):
        truth = np.repeat(AWKWARD, 10 + number).tolist()
        given = [*truth[5:], *[AWKWARD[-1]] * 5]
        recording = Recording(np.zeros(len(truth)), [name], 10.0, to_segments(truth), name)
        deviations = [Deviation("skipped", name, 3, 3, 0.3, 0.3, 0.9)]
        entries.append(report.describe(recording, Given.sure_of(given, deviations=deviations)))
    with opened(entries, title=AWKWARD[1], metrics={"f1@50": 81.25, "edit": np.nan}) as page:
        page.wait_for_selector("#recordings table")
        assert page.title() == page.inner_text("#title") == AWKWARD[1]
        assert tiles(page, "overview-tiles")["F1@50"] == "81.3%"
        assert "median of 15 is 8.5 s" in page.inner_text("#cycle-times-note")
        assert sorted(column(page, "variation", 1)) == sorted(AWKWARD)
        assert column(page, "confusions", 1) == AWKWARD[:-1]
        assert column(page, "confusions", 3) == ["7.5 s"] * 4
        page.click("#recordings [aria-label='Next page']")
        assert column(page, "recordings", 1) == [f"{name} (3)" for name in AWKWARD]
        page.click("#recordings tbody tr:nth-child(3)")
        page.wait_for_selector("#steps table")
        assert page.inner_text("#title") == f"{AWKWARD[2]} (3)"
        assert column(page, "deviations", 2) == [AWKWARD[2]]
        assert column(page, "steps", 1) == AWKWARD
        page.go_back()
        page.wait_for_selector("#overview")
        page.set_viewport_size({"width": 360, "height": 700})
        assert not overflows(page)


def test_another_models_output_is_shown_as_its_top_class(opened):
    scores = Recording(np.eye(3)[[0] * 9 + [2] * 2 + [1] * 9], list("abc"), 10.0)
    parse = Given("abc", np.eye(3)[[0] * 10 + [1] * 10])
    with opened([report.describe(scores, parse)]) as page:
        page.wait_for_selector("#steps table")
        assert colors("abc")["c"] in visible_colors(page, "timeline")


@pytest.mark.parametrize(
    ("labels", "clock", "shown"),
    [
        (["background"], Clock(), "0 \u2013 1"),
        (["a"] * 20, Clock(10.0, 1_700_000_000.0), "22:13:20.0 \u2013 22:13:22.0"),
    ],
)
def test_odd_recordings_and_clocks(opened, labels, clock, shown):
    recording = Recording(np.full(len(labels), np.nan), rate=clock.rate, origin=clock.origin)
    with opened([report.describe(recording, Given.sure_of(labels, clock=clock))]) as page:
        page.wait_for_selector(f"#visible-range:text-is('{shown}')")
        page.hover("#timeline")
        assert "100% sure" in page.inner_text("#tooltip")
