"""How long the worker would wait, in each of many futures, after one exchange of bins.

A future is a row of uses: a bin, and for how many seconds. The robot commits to the exchange not
knowing which future is true. Afterwards it is taken to learn of each use once it has noticed the
one before, so that an exchange is also judged by what it leaves to do.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.jit import kernel

NO_BIN = -1
NOTICE_SECONDS = 1.0


class Futures(NamedTuple):
    """Both arrays are (futures, uses). The first use is the one in progress."""

    bins: Ints
    seconds: Floats


class Bench(NamedTuple):
    """The arrays are (bins,): whether each is there, and the seconds to fetch and to clear it."""

    present: Bools
    places: int
    fetch: Floats
    clear: Floats


@kernel
def expected_waiting(futures: Futures, bench: Bench, out: int, into: int, later: bool) -> float:
    """The mean wait if bin `out` is cleared and then `into` fetched. Either may be NO_BIN.

    With `later`, the robot first watches for NOTICE_SECONDS, and so never takes a bin in use.
    """
    total = 0.0
    arrivals = np.empty(len(bench.present))
    begin = NOTICE_SECONDS if later else 0.0
    for row in range(len(futures.bins)):
        bins, seconds = futures.bins[row], futures.seconds[row]
        for place in range(len(arrivals)):
            arrivals[place] = 0.0 if bench.present[place] else np.inf
        in_use = out != NO_BIN and out == bins[0]
        stalled = in_use or (bins[0] != NO_BIN and not bench.present[bins[0]])
        free = 0.0
        if not (later and (in_use or seconds[0] <= begin)):
            free = begin
            if out != NO_BIN:
                arrivals[out] = np.inf
                free += bench.clear[out]
            # A worker who has moved on or is waiting by now makes the robot think again.
            if into != NO_BIN and not stalled and free <= seconds[0]:
                free += bench.fetch[into]
                arrivals[into] = free
        total += _serve(bins, seconds, bench, arrivals, free)
    return total / len(futures.bins)


@kernel
def _serve(bins: Ints, seconds: Floats, bench: Bench, arrivals: Floats, free: float) -> float:
    """The worker's waiting over one future, with a robot that is busy until `free`."""
    waited = wanted = known = 0.0
    for use in range(len(bins)):
        needed, start = bins[use], wanted
        if needed != NO_BIN:
            if arrivals[needed] == np.inf:
                free = max(free, min(known, wanted))
                if (arrivals < np.inf).sum() >= bench.places:
                    busy = bins[use - 1] if use and free < wanted else NO_BIN
                    spare = _needed_last(bins[use:], arrivals, busy)
                    if spare == busy:
                        free = wanted
                    arrivals[spare] = np.inf
                    free += bench.clear[spare]
                free += bench.fetch[needed]
                arrivals[needed] = free
            start = max(wanted, arrivals[needed])
        waited += start - wanted
        wanted = start + seconds[use]
        known = start + NOTICE_SECONDS if use else wanted
    return waited


@kernel
def _needed_last(coming: Ints, arrivals: Floats, busy: int) -> int:
    """The bin on the bench whose next use is furthest off; `busy` only if there is no other."""
    best, furthest = busy, -1
    for place in range(len(arrivals)):
        if arrivals[place] < np.inf and place != busy:
            distance = 0
            while distance < len(coming) and coming[distance] != place:
                distance += 1
            if distance > furthest:
                best, furthest = place, distance
    return best
