"""The report by keyboard, on paper, on a phone and in the dark."""

import io
import re
from itertools import combinations

import numpy as np
import pytest

from actparse import report
from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.records import Deviation
from actparse.data.segments import to_segments
from tests.browser import drawn_texts, overflows
from tests.report.pages import column, visible_colors
from tests.showing import Given

STEPS = [f"part{number:02d}" for number in range(89)]


def entry(name="bench", steps=STEPS, labelled=False):
    """A second of each step at 30 Hz, with the next step at 20%."""
    own = np.repeat(np.eye(len(steps)), 30, axis=0)
    starts = [len(own) * share // 100 for share in (10, 12, 14, 80, 90, 95, 98)]
    skips = [Deviation("skipped", "screws", at, at, 0, 0, 0.9) for at in starts]
    parse = Given(steps, 0.8 * own + 0.2 * np.roll(own, 1, axis=1), Clock(30.0), skips)
    labels = to_segments(parse.frame_labels()) if labelled else None
    return report.describe(Recording(own[:, 0], ["x"], 30.0, labels, name), parse)


def batch():
    return [entry(f"day {n}", STEPS[: 3 + n], labelled=n % 2) for n in range(12)]


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText")


def settled(page, selector):
    page.evaluate("() => new Promise(requestAnimationFrame)")
    return page.inner_text(selector)


@pytest.mark.parametrize("entries", [lambda: [entry()], batch])
def test_tab_walks_the_whole_page(opened, entries):
    with opened(entries()) as page:
        page.wait_for_selector("table:visible")
        stops = page.locator(":is(button, select, a, [tabindex='0']):visible")
        count = stops.evaluate_all("(all) => (window.stops = all).length")
        assert count > 20
        for index in range(count):
            page.keyboard.press("Tab")
            assert page.evaluate("stops.indexOf(document.activeElement)") == index


def test_rows_leave_keys_alone_and_hand_them_to_the_timeline(opened):
    with opened([entry()]) as page:
        page.focus("#steps tbody tr:nth-child(9)")
        page.evaluate("addEventListener('keydown', (e) => (window.cancelled = e.defaultPrevented))")
        for key in ("+", "Control+f"):
            page.keyboard.press(key)
            assert page.evaluate("cancelled") is False
        page.keyboard.press("Enter")
        assert settled(page, "#visible-range") == "0:07.0 \u2013 0:10.0"
        page.keyboard.press("+")
        assert settled(page, "#visible-range") == "0:07.8 \u2013 0:09.3"
        page.keyboard.press("Escape")
        assert focused(page).startswith("part08")


def test_sorting_and_paging_keep_the_focus(opened):
    with opened([entry()]) as page:
        page.focus("#steps th:has-text('At') button")
        for _ in range(2):
            page.keyboard.press("Enter")
        assert (focused(page), column(page, "steps", 1)[0]) == ("At", "part88")
        page.focus("#steps [aria-label='Next page']")
        for _ in range(4):
            page.keyboard.press("Enter")
        assert (focused(page), column(page, "steps", 1)[-1]) == ("Next page", "part00")


def test_paper_has_every_row_and_column_and_charts_in_proportion(opened):
    pypdf = pytest.importorskip("pypdf")
    with opened([entry()], {"width": 390, "color_scheme": "dark"}) as page:
        page.wait_for_selector("#steps table")
        pages = pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
        text = "\n".join(sheet.extract_text() for sheet in pages)
        rows = re.findall(r"^(part\d\d) \d:\d\d\.0 1\.0 s", text.split("Against usual", 1)[1], re.M)
        assert rows == STEPS
        assert "Ratio" in text
        assert len(column(page, "steps", 1)) == 30

        page.set_viewport_size({"width": 794, "height": 1123})
        page.emulate_media(media="print")
        page.wait_for_selector("#steps tr:nth-child(89)")
        box = page.locator("#timeline").bounding_box()
        drawn = page.eval_on_selector("#timeline", "(canvas) => canvas.width / canvas.height")
        assert box["width"] / box["height"] == pytest.approx(drawn, rel=0.01)
        assert box["width"] > 690
        assert "#ffffff" in visible_colors(page, "timeline")


def test_reloading_and_going_back_show_the_same_view(opened):
    with opened(batch(), {"height": 400}) as page:
        for _ in range(2):
            page.click("#recordings th:has-text('Name') button")
        page.click("#recordings [aria-label='Next page']")
        assert column(page, "recordings", 1) == ["day 1", "day 0"]
        page.click("#recordings tbody tr")
        page.click("#zoom-in")
        page.click("#steps th:has-text('Sure') button")
        view = settled(page, "#visible-range"), page.evaluate("scrollY")
        assert view[0] == "0:01.0 \u2013 0:03.0" and view[1] > 0
        page.reload()
        page.wait_for_selector("#steps th[aria-sort='ascending']:has-text('Sure')")
        assert (settled(page, "#visible-range"), page.evaluate("scrollY")) == view
        page.go_back()
        page.wait_for_selector("#recordings table")
        assert column(page, "recordings", 1) == ["day 1", "day 0"]
        page.go_forward()
        page.wait_for_selector("#steps table")
        assert settled(page, "#visible-range") == view[0]


def test_an_address_that_makes_no_sense_shows_the_whole(opened):
    with opened([entry()]) as page:
        page.goto(page.url + "#9?view=x-&frame=-3&steps=99_77&review=NaN")
        page.wait_for_selector("#steps .pager:has-text('61\u201389 of 89')")
        assert settled(page, "#visible-range") == "0:00.0 \u2013 1:29.0"


def test_single_frames_read_differently_by_key_and_by_tap(opened):
    with opened([entry()], {"width": 390, "has_touch": True}) as page:
        page.focus("#timeline")
        for key in ["Home", *"+" * 8]:
            page.keyboard.press(key)
        for frame, time in [(1, "0:00.03"), (2, "0:00.07"), (3, "0:00.10")]:
            settled(page, "#readout")
            page.keyboard.press("ArrowRight")
            assert f"Frame {frame} at {time}" in page.inner_text("#readout")
        page.keyboard.press("End")
        width = page.locator("#timeline").bounding_box()["width"]
        settled(page, "#readout")
        page.tap("#timeline", position={"x": width - 20, "y": 60})
        told = page.inner_text("#readout")
        assert "Frame 2,668 at 1:28.93" in told
        assert re.search(r"80% sure\s+Runner-up:\s+part00\s+\(20%\)", told)


def test_unlabelled_recordings_come_last_by_accuracy(opened):
    with opened(batch()) as page:
        for _ in range(2):
            page.click("#recordings th:has-text('Accuracy') button")
            figures = page.locator("#recordings tbody td:last-child").all_inner_texts()
            assert figures == ["100.0%"] * 6 + [""] * 4


def test_a_phone_shows_deviations_apart_and_counts_them(opened):
    with opened(batch(), {"width": 390}) as page:
        page.wait_for_selector("#recordings th:has-text('Deviations'):visible")
        assert not overflows(page)
        drawn = drawn_texts(page, lambda: page.click("#recordings tbody tr"))
        assert {"100%", "0%"} <= {text for text, *_ in drawn}
        labels = [place for text, *place in drawn if text == "skipped screws"]
        assert len(labels) >= 5
        for (left, right, y), (other_left, other_right, other_y) in combinations(labels, 2):
            assert abs(y - other_y) >= 12 or right <= other_left or other_right <= left
        assert not overflows(page)


def luminance(color):
    linear = ((np.array(list(bytes.fromhex(color[1:]))) / 255 + 0.055) / 1.055) ** 2.4
    return linear @ [0.2126, 0.7152, 0.0722] + 0.05


def test_both_themes_are_readable_and_the_timeline_follows_a_change(opened):
    with opened([entry()]) as page:
        page.wait_for_selector("#steps table")

        def color(name):
            return page.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{name}')")

        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            settled(page, "#readout")
            assert (luminance(color("card")) < 0.1) == (scheme == "dark")
            assert color("card") in visible_colors(page, "timeline")
            pairs = [(ink, "card") for ink in ("ink", "muted", "trace", "accent", "warn", "bad")]
            for pair in [*pairs, *((ink, f"{ink}-wash") for ink in ("good", "warn", "bad"))]:
                low, high = sorted(luminance(color(name)) for name in pair)
                assert high / low >= 4.5, pair
