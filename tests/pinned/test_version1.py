"""Model files of release 0.1.0 give the answers that they gave then. Never regenerate these."""

from functools import cache

import pytest

from tests.pinned import cases, results

saved_model = cache(cases.saved_model)

pytestmark = pytest.mark.parametrize("name", cases.FITS)


def expected(name, key):
    return results.read(cases.FOLDER / f"{name}.json")[key]


@pytest.mark.parametrize("performance", cases.PERFORMANCES)
def test_parses_as_before(name, performance):
    found = cases.parse_account(saved_model(name), name, performance)
    results.assert_same(found, expected(name, f"parse {performance}"))


@pytest.mark.parametrize("performance", cases.PERFORMANCES)
def test_tracks_and_forecasts_as_before(name, performance):
    found = cases.live_account(saved_model(name), name, performance)
    results.assert_same(found, expected(name, f"live {performance}"))


def test_saved_again_it_answers_as_before(name, tmp_path):
    saved_model(name).save(tmp_path / f"{name}.actparse")
    model = cases.saved_model(name, tmp_path)
    results.assert_same(cases.parse_account(model, name, "skip"), expected(name, "parse skip"))
    results.assert_same(cases.live_account(model, name, "skip"), expected(name, "live skip"))
