import json
import re
from contextlib import ExitStack

import pytest

import actparse as ap
from actparse import simulate
from actparse.data.records import Deviation
from actparse.model.cycles.finder import CycleFinder
from actparse.model.live.tracker import ModelTracker
from actparse.server import Access
from benchmarks import datasets
from tests.browser import chromium, drawn_texts, overflows, visiting
from tests.model.test_live import STEPS
from tests.server.serving import Echo, serving
from tests.showing import AWKWARD


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_the_page_follows_a_worker_who_skips_a_step(browser, lamp_model):
    first = ["plate", "feet", "stem", "cable", "switch", "socket", "shade", "sticker"]
    recording = simulate.perform([*first, "background", "plate", "stem", "switch"], seed=1, pace=1)
    with serving(lamp_model) as served, visiting(browser, served.url) as page:
        page.wait_for_selector("#status:text('Waiting')")
        with served.producer("bench 1") as producer:
            for row in recording.values[: recording.labels[-2].end - 20].tolist():
                producer.ask(values=row)
            page.wait_for_selector("#now-action:has-text('switch')")
            page.wait_for_selector("#coming td:has-text('screws')")
            page.wait_for_selector("#deviations tr:has-text('skipped'):has-text('screws')")
            assert page.inner_text("#title") == "bench 1"
            assert page.inner_text("#now-rules") == "Lamp \u203a Wiring"
            assert "through this step" in page.inner_text("#progress-note")
            assert page.locator(".chip.done").all_inner_texts() == ["plate", "stem"]
            assert page.locator(".chip.unlikely").all_inner_texts() == ["feet"]
            assert "switch" not in page.inner_text("#coming")
        page.wait_for_selector("#status:text('Producer gone')")
        page.set_viewport_size({"width": 360, "height": 700})
        assert not overflows(page)


def test_names_appear_as_typed_for_a_method_with_no_forecasts(browser):
    access = Access("a token & more for the tests")
    with serving(Echo(AWKWARD), access=access) as served:
        for number, name in enumerate(AWKWARD[:2], start=1):
            with served.open("feed", {"stream": name, "token": access.token}) as producer:
                producer.receive()
                producer.ask(values=[number])
        with visiting(browser, served.url) as page:
            page.wait_for_selector(".chip.current")
            assert page.inner_text("#title") == page.inner_text("#now-action") == AWKWARD[0]
            assert page.locator(".chip").all_inner_texts() == AWKWARD
            assert page.is_hidden("#coming-card")
            page.select_option("#choose-stream", index=1)
            page.wait_for_selector(".chip.current:nth-child(2)")
            assert page.inner_text("#title") == AWKWARD[1]


def send(producer, values, first=0, origin=0.0):
    """Frames at 30 Hz, without waiting for each reply. Returns the replies."""
    replies, rows = [], [None if row is None else list(row) for row in values]
    for begin in range(0, len(rows), 15):
        batch = rows[begin : begin + 15]
        for frame, row in enumerate(batch, first + begin):
            producer.socket.send(json.dumps({"values": row, "time": origin + frame / 30}))
        replies += [producer.receive() for _ in batch]
    return replies


def chips(page, kind):
    return page.locator(f".chip.{kind}").all_inner_texts()


def test_steps_out_of_turn_stay_filled_and_the_cycle_ends_with_its_verdict(browser, lamp_model):
    steps = ["plate", "stem", "reflector", "lens", "cable", "switch", "screws", "sticker"]
    recording = simulate.perform([*steps, "background"], seed=3, pace=1)
    values, now = recording.values, recording.labels[7].end - 10
    with serving(lamp_model) as served, served.producer() as producer:
        send(producer, values[:now], origin=1.7e9)
        with visiting(browser, served.url, timezone_id="Asia/Tokyo") as page:
            page.wait_for_selector(".chip.current:text('screws')")
            assert sorted(chips(page, "done")) == sorted(steps[:6])
            assert re.fullmatch(r"07:1[34]:\d\d \S+", page.inner_text("#clock"))
            replies = send(producer, values[now:], now, 1.7e9)
            [cycle] = [cycle for reply in replies for cycle in reply["cycles"]]
            page.wait_for_selector("#now-action:text('Cycle 1 ended')")
            assert f"{cycle['seconds']:.1f} s fail" in page.inner_text("#last-cycle")
            assert sorted(chips(page, "done")) == sorted(steps)


def test_a_toy_build_is_never_wiped(browser, shared):
    toy = datasets.load("toy_assembly")
    [recording] = [each for each in toy.recordings if each.name == "s2_a1"]
    # Its labels stand in for a detector, which would take long to fit.
    grammar = ap.Grammar.from_text(toy.grammar)
    model = ap.from_labels([each.labels for each in toy.recordings], grammar, rate=30)
    steps = [step for step in recording.labels if step.label != "background"]
    labels, done, sent = recording.frame_labels(), set(), 0
    with (
        serving(model) as served,
        served.producer() as producer,
        visiting(browser, served.url) as page,
    ):
        for step in steps[2::4]:
            for frame in range(sent, sent := step.end // 10 * 10, 10):
                scores = [float(labels[frame] == name) for name in model.channels]
                producer.ask(values=scores, time=frame / 30)
            page.wait_for_selector(f".chip.current:text-is('{step.label}')")
            assert done < (done := set(chips(page, "done")))
        assert len(done) > len(steps) / 2


def test_no_signal_and_a_gap_are_shown_as_such(browser, lamp_model):
    values = simulate.perform(STEPS, seed=50).values
    with serving(lamp_model) as served, visiting(browser, served.url) as page:
        with served.producer() as producer:
            send(producer, [*values[:100], *[None] * 200])
            page.wait_for_selector("#status:text('No signal')")
            assert (page.inner_text("#now-action"), chips(page, "current")) == ("No signal", [])
            assert set(chips(page, "done")) <= {"plate"}
            producer.ask(type="reset")
            send(producer, values[:100])
        with served.producer() as producer:
            send(producer, values[:20], 1000)
            page.wait_for_selector("#clock:has-text('0:34')")
            texts = drawn_texts(page, lambda: page.evaluate("dispatchEvent(new Event('resize'))"))
            assert "no signal" in [text for text, *_ in texts]
            assert set(chips(page, "done")) <= {"plate"}


def test_a_new_clock_is_a_fresh_cycle(browser, lamp_model):
    recording = simulate.perform([step for step in STEPS if step != "stem"], seed=53)
    with (
        serving(lamp_model) as served,
        served.producer() as producer,
        visiting(browser, served.url) as page,
    ):
        send(producer, recording.values[: recording.labels[5].end])
        page.wait_for_selector("#faults:has-text('skipped stem')")
        assert chips(page, "skipped") == ["stem"]
        send(producer, recording.values[:90])
        page.wait_for_selector("#outline-title:has-text('cycle 2')")
        assert (chips(page, "skipped"), chips(page, "done"), page.inner_text("#faults")) == (
            [],
            [],
            "",
        )
        assert "stem" in page.inner_text("#deviations tbody:has-text('Cycle 1')")


class Faulty(Echo):
    """Takes `a` then `b` for a cycle, and sends and withdraws the deviations that it is given."""

    changes = None

    def track(self):
        finder = CycleFinder(
            ap.Grammar.from_text("T -> a b"), dict.fromkeys("ab", ap.Duration([0, 0, 1]))
        )
        tracker = ModelTracker(self.schema, super().track()._new_estimator, finder=finder)
        tracker._check_deviations = lambda _: vars(self).pop("changes", None)
        return tracker


def test_every_deviation_is_listed_by_cycle_until_it_is_withdrawn(browser):
    model, sent = Faulty(), []
    with (
        serving(model) as served,
        served.producer() as producer,
        visiting(browser, served.url) as page,
    ):
        page.wait_for_selector("#title:text('cell')")
        for frame, number in enumerate([0, *[1, 1, 2, 2] * 9, 1, 1]):
            if frame % 4 == 2:
                sent.append(Deviation("long", "a", frame, frame + 1, frame / 10, frame / 10, 1.0))
                model.changes = sent[-1:], []
            producer.ask(values=[number])
        page.wait_for_selector("#deviations tbody:has-text('Cycle 10')")
        assert page.locator("#deviations tbody:has(td .badge)").count() == 10
        model.changes = [], sent[:1]
        producer.ask(values=[1])
        page.wait_for_function(
            "() => document.querySelectorAll('#deviations td .badge').length == 9"
        )
        assert "long" not in page.inner_text("#deviations tbody:last-child")


def test_the_page_follows_a_restarted_server_or_says_why_not(browser):
    def feed(served, name, token):
        with served.open("feed", {"stream": name, "token": token}) as producer:
            producer.receive()
            producer.ask(values=[1])

    first, second = Access("the first token of this test"), Access("another token, as long")
    with ExitStack() as pages:
        with serving(Echo(), access=first) as served:
            feed(served, "old", first.token)
            page = pages.enter_context(visiting(browser, served.url, refusals=True))
            pinned = pages.enter_context(
                visiting(browser, served.url + "&stream=old", refusals=True)
            )
            page.wait_for_selector("#title:text('old')")
        with serving(Echo(), access=first, port=served.port) as served:
            feed(served, "new", first.token)
            page.wait_for_selector("#title:text('new')")
            pinned.wait_for_selector("#problems:has-text('no stream called old')")
        with serving(Echo(["weld", "grind"]), access=first, port=served.port) as served:
            feed(served, "new", first.token)
            page.wait_for_selector(".chip:text('grind')")
        with serving(Echo(), access=second, port=served.port):
            page.wait_for_selector("#status:text('Token refused')")
            page.reload()
            assert page.inner_text("h1") == "No access"
            assert "token" in page.inner_text("body")


def test_the_list_names_the_stream_shown_and_refusals_have_their_reason(browser):
    with (
        serving(Echo()) as served,
        served.producer("one"),
        served.producer("two") as two,
        visiting(browser, served.url) as page,
    ):
        page.select_option("#choose-stream", "two")
        page.focus("#choose-stream")
        two.ask(values=[1, 2, 3])
        with served.producer("three"):
            page.wait_for_selector("option:text('three')", state="attached")
        assert page.input_value("#choose-stream") == page.inner_text("#title") == "two"
        page.wait_for_selector("#status:text('Frames refused')")
        assert "a list of 1 values" in page.inner_text("#problems")
        assert page.is_hidden("#waiting")


LEAST_CONTRAST = """() => {
  const light = (color) => {
    const [r, g, b] = color.match(/[\\d.]+/g).map((part) => part / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ground = (node) => {
    const color = getComputedStyle(node).backgroundColor;
    return color.endsWith(", 0)") ? ground(node.parentElement) : color;
  };
  const isText = (node) => node.nodeType == Node.TEXT_NODE && node.data.trim();
  const visible = [...document.body.querySelectorAll("*")].filter((node) => node.checkVisibility());
  const texts = visible.filter((node) => [...node.childNodes].some(isText));
  const ratios = texts.map((node) => light(getComputedStyle(node).color) / light(ground(node)));
  const isFaded = visible.some((node) => node.innerText && getComputedStyle(node).opacity < 1);
  return isFaded ? 0 : Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def test_a_wall_screen_is_filled_and_a_phone_shows_a_deviation_first(browser, lamp_model):
    recording = simulate.perform([step for step in STEPS if step != "stem"], seed=53)
    with serving(lamp_model) as served:
        with served.producer() as producer:
            send(producer, recording.values[: recording.labels[5].end - 10])
        with visiting(browser, served.url, width=3840, height=2160) as page:
            page.wait_for_selector("#coming td")
            box = page.locator("#panels").bounding_box()
            assert box["width"] > 0.94 * 3840
            assert 0.95 * 2160 < box["y"] + box["height"] <= 2160
            assert page.locator("#now-action").bounding_box()["height"] > 150
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                assert page.evaluate(LEAST_CONTRAST) >= 4.5
            page.set_viewport_size({"width": 360, "height": 640})
            page.wait_for_function("() => getComputedStyle(document.body).zoom == 1")
            box = page.locator("#faults:has-text('skipped stem')").bounding_box()
            assert (box["y"] + box["height"] < 320, box["height"] > 24) == (True, True)
            assert not overflows(page)
