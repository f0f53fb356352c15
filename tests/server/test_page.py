import pytest

from actparse import simulate
from actparse.server import Access
from tests.browser import chromium, overflows, visiting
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
