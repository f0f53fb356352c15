import numpy as np
import pytest

from actparse import web
from actparse.data.recording import Recording
from actparse.web.traces import Traces
from tests.browser import chromium, drawn_texts, visiting

CHANNELS = [f"robot_cell_seven/left_arm/joint_{n}/measured_torque_in_newton_metres" for n in "12"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    data = {
        "timed": True,
        "swatches": web.swatches("ab"),
        "steps": [("a", 0, 100, True), ("b", 100, 200, True), ("a", 200, 300, False)],
        "signal": Traces.of_signal(Recording(np.zeros((300, 2)), CHANNELS)).to_json(),
    }
    text = web.render(
        "tests.web",
        title="",
        scripts=["editor"],
        data=data,
        connects=False,
        components=["timeline"],
    )
    (tmp_path / "editor.html").write_text(text, "utf-8")
    with visiting(browser, (tmp_path / "editor.html").as_uri(), width=390) as page:
        page.wait_for_selector("#visible-range:has-text('30.0')")
        yield page


def point(page, frame):
    box = page.locator("#timeline").bounding_box()
    return box["x"] + page.evaluate("(frame) => timeline.view.x(frame)", frame), box["y"] + 36


def drag(page, start, end, key=None):
    page.mouse.move(*point(page, start))
    page.mouse.down()
    page.mouse.move(*point(page, end))
    if key:
        page.keyboard.press(key)
    page.mouse.up()


def test_a_boundary_is_dragged_no_further_than_its_neighbours(page):
    drag(page, 101, 150)
    assert page.inner_text("#log") == "0 150 200"
    drag(page, 150, 260)
    assert page.inner_text("#log") == "0 199 200"
    drag(page, 200, 260, key="Escape")
    drag(page, 50, 90)
    assert page.inner_text("#log") == "0 199 200"


def test_keys_move_the_playhead_and_a_page_adds_its_own(page):
    page.mouse.click(*point(page, 40.5))
    assert "Frame 40 at 0:04.0" in page.inner_text("#readout")
    for key in ["Shift+ArrowRight", ".", ".", ",", "s", "End", "Shift+ArrowLeft", ",", "s"]:
        page.keyboard.press(key)
    assert page.inner_text("#log") == "0 100 101 199 200"


def test_the_view_can_follow_a_playhead(page):
    page.evaluate("timeline.moveTo(0, 50), timeline.setPlayhead(200, { follow: true })")
    page.wait_for_selector("#visible-range:text-is('0:17.5 \u2013 0:22.5')")
    assert page.locator(".playhead").bounding_box()["x"] == pytest.approx(
        point(page, 200)[0], abs=1
    )


def test_long_names_are_drawn_whole(page):
    drawn = "".join(text for text, *_ in drawn_texts(page, lambda: page.click("#zoom-in")))
    assert all(name in drawn for name in CHANNELS)


def test_a_step_that_was_not_seen_is_hatched(page):
    white = """([from, to]) => {
      const [left, right] = [from, to].map(timeline.view.x);
      const { data } = timeline.canvas.getContext("2d").getImageData(left, 25, right - left, 1);
      const pixels = new Uint32Array(data.buffer);
      return pixels.filter((pixel) => pixel === 0xffffffff).length / pixels.length;
    }"""
    assert page.evaluate(white, [10, 90]) == 0
    assert 0.2 < page.evaluate(white, [210, 290]) < 0.8
