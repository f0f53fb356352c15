import pytest

from actparse import report
from tests.browser import chromium, visiting


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def opened(browser, tmp_path):
    def open_report(entries, visit=None, **options):
        report.write_report(tmp_path / "report.html", entries, **options)
        return visiting(browser, (tmp_path / "report.html").as_uri(), **(visit or {}))

    return open_report
