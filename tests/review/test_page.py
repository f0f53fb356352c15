import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest

import actparse as ap
from actparse import io
from actparse.review.workspace import Workspace
from tests.browser import chromium, overflows, visiting
from tests.easy_task import perform
from tests.review.reviewing import serving, write_unlabelled

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def reviewing(browser, data, model_file=None, **options):
    with serving(Workspace(data, model_file)) as url, visiting(browser, url, **options) as page:
        yield settled(page)


def settled(page):
    page.wait_for_selector("main[aria-busy=false] #visible-range:not(:empty)")
    return page


def wait_for(page, selector):
    """On a new machine, learning first compiles kernels."""
    page.wait_for_selector(selector, timeout=240_000)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settled(page)


def click(page, selector):
    page.click(selector)
    settled(page)


def playhead(page):
    return int(re.search(r"Frame (\d+)", page.inner_text("#readout"))[1])


def go_to(page, frame):
    distance = frame - playhead(page)
    press(page, *("." if distance > 0 else ",") * abs(distance))


def type_name(page, text):
    page.keyboard.type(text)
    press(page, "Enter")


class Pointer:
    """Points at frames of the steps or the signal, which it finds by the playhead at frame 0."""

    def __init__(self, page, frames):
        box = page.locator("#timeline").bounding_box()
        self.page, self.steps, self.signal = page, box["y"] + 40, box["y"] + box["height"] - 50
        self.left = page.locator(".playhead").bounding_box()["x"]
        self.width = (box["x"] + box["width"] - self.left) / frames

    def drag(self, start, end, y=None):
        for frame, act in ((start, self.page.mouse.down), (end, self.page.mouse.up)):
            self.page.mouse.move(self.left + frame * self.width, y or self.steps)
            act()
        settled(self.page)

    def click(self, frame):
        self.drag(frame + 0.5, frame + 0.5)


def assert_model_parses_a_new_recording(file):
    new = perform(7)
    assert np.mean(np.equal(ap.load(file).parse(new).frame_labels(), new.frame_labels())) > 0.85


def test_from_nothing_to_a_saved_model_with_the_mouse(browser, tmp_path):
    first, second = perform(0), perform(1)
    with reviewing(browser, write_unlabelled(tmp_path, [0, 1])) as page:
        pointer = Pointer(page, len(first))
        click(page, "#automatic")
        for label, start, end in first.labels[1:-1]:
            pointer.drag(start, end, pointer.signal)
            page.keyboard.type(label)
            click(page, "#names button:has-text('New step')")
        click(page, "#accept")
        assert io.read_recording(tmp_path / "take0.csv").labels == first.labels
        click(page, "#learn")
        wait_for(page, "#message:has-text('Pale steps are proposed')")

        assert settled(page).inner_text("#name") == "take1"
        pointer, (_, start, end) = Pointer(page, len(second)), second.labels[2]
        pointer.click(start + 8)
        assert re.match(r"lift\s+proposed", page.inner_text("#target"))
        click(page, "#names button:has-text('drop')")
        assert re.match(r"drop\s+(partly )?fixed", page.inner_text("#target"))
        click(page, "#undo")
        pointer.drag(start + 4, end - 4)
        click(page, "#names button:has-text('lift')")
        pointer.drag(end - 4, end + 2)
        pointer.click(start + 9)
        click(page, "#edits button:has-text('Split')")
        assert not (tmp_path / "take1.labels.csv").exists()
        click(page, "#accept")
        lifts = [s for s in io.read_recording(tmp_path / "take1.csv").labels if s.label == "lift"]
        assert lifts == [("lift", start + 4, start + 9), ("lift", start + 9, end + 2)]
        click(page, "#save")
    assert_model_parses_a_new_recording(tmp_path / "model.actparse")


def test_from_nothing_to_a_saved_model_with_the_keyboard_alone(browser, tmp_path):
    first, data = perform(0), write_unlabelled(tmp_path / "data", [0, 1])
    with reviewing(browser, data, tmp_path / "task.actparse") as page:
        go_to(page, first.labels[1].start)
        press(page, "i")
        for label, _, end in first.labels[1:-1]:
            go_to(page, end)
            press(page, "Enter")
            type_name(page, label)
        press(page, "Control+Enter")
        assert io.read_recording(data / "take0.csv").labels == first.labels
        wait_for(page, "#message:has-text('Pale steps are proposed')")

        press(settled(page), "Shift+ArrowRight", "Shift+ArrowRight")
        boundary = playhead(page)
        press(page, ".", ".", "b")
        press(page, "Enter")
        type_name(page, "dro")
        assert page.inner_text("#target").startswith("drop")
        press(page, "Control+z")
        assert page.inner_text("#target").startswith("lift")
        press(page, "u")
        press(page, "Control+z", "Control+y")
        assert page.inner_text("#target").startswith("?")
        press(page, "Control+z")
        press(page, "Control+Enter")
        assert io.read_recording(data / "take1.csv").labels[2][:2] == ("lift", boundary + 2)
        wait_for(page, "#learning:has-text('not saved yet')")
        press(page, "Control+s")
    assert_model_parses_a_new_recording(tmp_path / "task.actparse")


def test_a_key_goes_to_a_doubt_and_another_takes_its_alternative(browser, tmp_path):
    grammar = ap.Grammar.from_text("Task -> a1 a2 [0.7] | b1 b2 [0.3]")
    ap.from_grammar(grammar, dict.fromkeys(grammar.actions, 20)).save(tmp_path / "model.actparse")
    scores = np.repeat(np.tile(np.eye(2), 2), 20, axis=0) * 0.46 + 0.02
    io.write_recording(tmp_path / "a.csv", ap.Recording(scores, ["a1", "a2", "b1", "b2"]))
    with reviewing(browser, tmp_path) as page:
        press(page, "n", "n")
        assert page.inner_text("#target").startswith("a2")
        assert re.search(r"b2\s+\d+%", page.inner_text("#alternatives"))
        press(page, "1", "Home")
        assert re.match(r"b1\s+proposed", page.inner_text("#target"))


@contextmanager
def server_process(data, port):
    command = [sys.executable, "-m", "actparse", "review", data, "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(
                found[0] for line in process.stderr if (found := re.search(r"http\S+", line))
            )
        finally:
            process.kill()


def test_killing_the_server_in_mid_edit_loses_nothing(browser, tmp_path):
    data = write_unlabelled(tmp_path, [0])
    with browser.new_context() as context:
        page, errors = context.new_page(), set()
        page.on("console", lambda line: line.type == "error" and errors.add(line.text))
        page.on("pageerror", lambda error: errors.add(str(error)))
        with server_process(data, 0) as url:
            page.goto(url)
            go_to(settled(page), 10)
            press(page, "Enter")
            type_name(page, "before")
            go_to(page, 20)
            press(page, "Enter")
            page.keyboard.type("during")
        page.keyboard.press("Enter")
        page.wait_for_selector("#message:has-text('does not answer')")
        with server_process(data, urlsplit(url).port):
            settled(page).reload()
            assert playhead(settled(page)) == 20
            press(page, "Control+z", "Control+z", "Control+y", "Control+y")
            press(page, "Control+Enter")
    assert io.read_recording(data / "take0.csv").labels[:2] == (
        ("before", 0, 10),
        ("during", 10, 20),
    )
    assert all("net::ERR_CONNECTION" in error for error in errors)


def test_names_stay_text_and_changed_labels_are_offered(browser, tmp_path):
    io.write_recording(tmp_path / f"{MARKUP}.csv", replace(perform(0), labels=None))
    with reviewing(browser, tmp_path, width=390, color_scheme="dark") as page:
        press(page, "Enter")
        type_name(page, MARKUP)
        assert page.inner_text("#name") == page.inner_text("#names button") == MARKUP
        assert not page.query_selector("img") and not overflows(page)
        (tmp_path / f"{MARKUP}.labels.csv").write_text("start,end,label\n0,3,theirs\n")
        click(page, "#accept")
        click(page, "#message button:has-text('Load them')")
        assert page.inner_text("#target").startswith("theirs")


def test_the_video_shows_the_playheads_frame(browser, tmp_path):
    clips = pytest.importorskip("benchmarks.papers.clips")
    write_unlabelled(tmp_path, [0])
    greys = (
        np.full((48, 64, 3), 20 + frame % 10 * 20, np.uint8) for frame in range(len(perform(0)))
    )
    clips.write_video(tmp_path / "take0.mp4", greys, 10)

    def shown(page):
        page.wait_for_function("() => !video.seeking && video.readyState > 1")
        grey = page.evaluate("""() => {
          const context = new OffscreenCanvas(1, 1).getContext("2d");
          context.drawImage(video, 0, 0, 1, 1);
          return context.getImageData(0, 0, 1, 1).data[0];
        }""")
        return round(grey / 20) - 1

    with reviewing(browser, tmp_path) as page:
        for frame in (13, 14, 7):
            go_to(page, frame)
            assert shown(page) == frame % 10
        press(page, ">", " ")
        page.wait_for_function("() => video.currentTime > 1.5")
        press(page, " ")
        assert page.evaluate("video.paused && video.playbackRate") == 2
        assert playhead(page) > 12 and shown(page) == playhead(page) % 10
