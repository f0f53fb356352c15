"""New fits learn what they learned before.

After a deliberate change to training, run `python -m tests.pinned.make fits` and read the diff.
"""

import pytest

from tests.pinned import cases, results

# Training sums in single precision, in an order that depends on the processor.
TOLERANCE = 2e-3


@pytest.mark.parametrize("name", cases.FITS)
def test_on_simulated_recordings(name):
    expected = results.read(cases.FITS_FILE)[f"simulated {name}"]
    results.assert_same(cases.simulated_account(name), expected, tolerance=TOLERANCE)


@pytest.mark.parametrize("method", cases.REAL_FITS)
def test_on_real_recordings(shared, method):
    expected = results.read(cases.FITS_FILE)[f"real {method}"]
    results.assert_same(cases.real_account(shared, method), expected, tolerance=TOLERANCE)
