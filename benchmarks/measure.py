"""Timing and memory, measured the same way in every benchmark."""

import os
import time
import tracemalloc
from contextlib import contextmanager


def seconds(call, repeats=5, *, warm=True):
    """The least wall time of some calls, after one that loads and compiles."""
    if warm:
        call()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def peak_megabytes(call):
    """The most memory that Python and NumPy hold during a call, beyond what they held before."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@contextmanager
def one_core():
    """Pin this thread, and those that it starts, to one core (Linux)."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
