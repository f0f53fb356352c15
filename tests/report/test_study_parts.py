"""Cycles, groups and downloads in the page."""

from dataclasses import replace

import numpy as np
import pytest

from actparse import report
from actparse.data.recording import Recording
from actparse.data.segments import to_frame_labels
from actparse.study import Study
from tests.browser import overflows
from tests.model.cycle_texts import observation
from tests.report.pages import column, tiles
from tests.showing import AWKWARD, Given


def entry(name, text, **options):
    seen = observation(name, text, **options)
    parse = Given.sure_of(to_frame_labels(seen.steps, seen.length))
    drawn = report.describe(Recording(np.zeros(seen.length), rate=10.0), parse)
    return replace(drawn, **vars(seen), start_ranges=[(0, 0)] * len(seen.steps))


def test_the_overview_has_the_studys_cycles_groups_and_tables(opened, tmp_path):
    entries = [
        entry("mon", "- a b c d f - a b d f - a b:3", checks={"d": 0.1}),
        entry("tue", "- a:20 b! c -:5 d f -", notices=[AWKWARD[1]]),
    ]
    with opened(entries, groups=AWKWARD[:2]) as page:
        page.wait_for_selector("#all-cycles table")
        figures = tiles(page, "overview-tiles")
        shown = [figures[key] for key in ("Pass", "Fail", "Unsure", "Median cycle")]
        assert shown == ["1", "1", "2", "5.0 s"]
        assert column(page, "all-cycles", 5) == ["5.0 s", "4.0 s", "(1.3 s)", "6.5 s"]
        assert column(page, "all-cycles", 6)[1::2] == ["fail skipped c", "unsure b was not seen"]
        assert "cannot check: d." in page.inner_text("#overview")
        assert page.inner_text("#all-notices") == f"tue: {AWKWARD[1]}"

        assert column(page, "groups", 1) == [*AWKWARD[:2], "All"]
        bars = page.locator("#groups .stacked")
        parts = "a 2.0 s, c 1.0 s, d 1.0 s, f 1.0 s, idle 0.5 s, not seen 1.0 s"
        assert bars.nth(1).get_attribute("aria-label") == parts
        widths = bars.evaluate_all(
            "(bars) => bars.map((bar) => [...bar.children].reduce((w, x) => w + x.offsetWidth, 0))"
        )
        assert np.divide(widths, widths[1]) == pytest.approx([4.5 / 6.5, 1, 15.5 / 19.5], abs=0.01)

        Study(entries, AWKWARD[:2]).write(tmp_path / "tables")
        with page.expect_download() as download:
            page.click("#downloads :text('steps.csv')")
        assert download.value.path().read_bytes() == (tmp_path / "tables/steps.csv").read_bytes()

        page.set_viewport_size({"width": 360, "height": 700})
        assert not overflows(page)
        page.click("#all-cycles tbody tr:nth-child(4)")
        page.wait_for_selector("#readout:has-text('Cycle 1 unsure')")
        assert column(page, "steps", 1)[1].split() == ["b", "inferred"]
        assert page.locator("#steps i.inferred").count() == 1
        assert page.inner_text("#notices") == AWKWARD[1]
