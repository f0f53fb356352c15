"""Timing and memory, measured the same way in every benchmark."""

import os
import subprocess
import sys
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
    return min(times, default=float("inf"))


def peak_megabytes(call):
    """The most memory that Python and NumPy hold during a call, beyond what they held before."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


# A child's peak memory starts from its parent's, so a small process goes in between.
_GO_BETWEEN = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def run_command(*arguments):
    """Wall seconds and peak megabytes of one run of the command line (Linux)."""
    command = [sys.executable, "-c", _GO_BETWEEN, sys.executable, "-m", "actparse"]
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return tuple(map(float, done.stdout.split()))


@contextmanager
def one_core():
    """Pin this thread, and those that it starts, to one core (Linux)."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
