"""Driving pages in Chromium. A test fails on any console error or outside request."""

import shutil
from contextlib import contextmanager

import pytest

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright")
    if chromium_path() is None:
        pytest.skip("browser tests need chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=_QUIET)


@contextmanager
def visiting(browser, url, *, width=1280, height=900, refusals=False, **options):
    """The page at `url`. Anything it requests from another place is blocked, and is a failure.

    With `refusals`, its own server may be away or refuse it.
    """
    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    home = url.split("#")[0] if url.startswith("file:") else "/".join(url.split("/")[:3]) + "/"
    problems = []

    def admit(route):
        if route.request.url.startswith(home):
            route.continue_()
        else:
            problems.append(f"requested {route.request.url}")
            route.abort()

    def note_socket(socket):
        if not socket.url.startswith(home.replace("http", "ws", 1)):
            problems.append(f"connected to {socket.url}")

    context.route("**/*", admit)
    page = context.new_page()
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("websocket", note_socket)
    try:
        page.goto(url)
        yield page
    finally:
        context.close()
        expected = ("Failed to load resource", "WebSocket connection") if refusals else ()
        assert not [problem for problem in problems if not problem.startswith(expected)]


def overflows(page):
    """Whether the page is wider than its window."""
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def drawn_texts(page, act):
    """What `act` makes the page write on canvases, as (text, left, right, y)."""
    page.evaluate("""() => {
      const context = CanvasRenderingContext2D.prototype;
      window.plainFillText ??= context.fillText;
      window.drawn = [];
      context.fillText = function (text, x, y) {
        const { width } = this.measureText(text);
        const left = x - width * { left: 0, center: 0.5, right: 1 }[this.textAlign];
        drawn.push([text, left, left + width, y]);
        plainFillText.call(this, text, x, y);
      };
    }""")
    act()
    page.wait_for_function("() => drawn.length")
    return list(dict.fromkeys(map(tuple, page.evaluate("drawn"))))
