"""One way to spread jobs: over cores through joblib, or over a Dask cluster.

The kernels release the GIL, so local jobs run in threads, which start at once and share memory.
Jobs that spread work of their own divide the cores between them.
"""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import Context, ContextVar
from typing import Any, TypeVar

from actparse import progress
from actparse.errors import LimitError, UsageError
from actparse.extras import require

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10

_cores: ContextVar[int | None] = ContextVar("parallel_cores", default=None)
_client: ContextVar[Any] = ContextVar("parallel_client", default=None)


def cores() -> int:
    """How many cores the calling code may use, for libraries that take such a number.

    Returns
    -------
    int
        All of the machine's, unless `using` or an enclosing job has set a share.
    """
    allowed = _cores.get()
    if allowed is None:
        import joblib

        return int(joblib.cpu_count())
    return allowed


@contextmanager
def using(*, jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Choose where the work inside a `with` block runs.

    Parameters
    ----------
    jobs : int, optional
        The number of cores to use, in place of all.
    scheduler : str, optional
        The address of a Dask scheduler, such as `tcp://127.0.0.1:8786`. Needs the `dask` extra.

    Raises
    ------
    UsageError
        If `jobs` is below 1, or no scheduler answers at the address.
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"The number of jobs must be 1 or more, not {jobs}.")
    with ExitStack() as stack:
        if jobs is not None:
            stack.callback(_cores.reset, _cores.set(jobs))
        if scheduler is not None:
            stack.callback(_client.reset, _client.set(stack.enter_context(_connect(scheduler))))
        yield


def apply(
    function: Callable[[Item], Result], items: Iterable[Item], *, stage: str | None = None
) -> list[Result]:
    """Compute `[function(item) for item in items]` in parallel.

    Parameters
    ----------
    function : callable
        Takes one item. It runs in threads, or on the cluster chosen by `using`.
    items : iterable
        One job each.
    stage : str, optional
        The name under which progress is reported. By default none is.

    Returns
    -------
    list
        The results, in the order of `items`.

    Examples
    --------
    >>> apply(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    return list(each(function, items, stage=stage))


def each(
    function: Callable[[Item], Result], items: Iterable[Item], *, stage: str | None = None
) -> Iterator[Result]:
    """Like `apply`, but yield each result as soon as it and all before it are ready.

    Parameters
    ----------
    function : callable
        Takes one item.
    items : iterable
        One job each.
    stage : str, optional
        The name under which progress is reported.

    Yields
    ------
    object
        The results, in the order of `items`.
    """
    waiting = list(items)
    if stage:
        progress.report(stage, 0, len(waiting))
    for done, result in enumerate(_results(function, waiting), 1):
        if stage:
            progress.report(stage, done, len(waiting))
        yield result


def _results(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    if _client.get() is not None:
        return _on_cluster(_client.get(), function, items)
    if len(items) < 2 or cores() < 2:
        return map(function, items)
    return _in_threads(function, items, min(cores(), len(items)))


def _as_job(function: Callable[[Item], Result], item: Item, share: int) -> Result:
    """A job has its share of the cores, and no cluster or listener of its own."""
    context = Context()
    context.run(_cores.set, share)
    return context.run(function, item)


def _in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> Iterator[Result]:
    from joblib import Parallel, delayed
    from threadpoolctl import ThreadpoolController

    pools, share = ThreadpoolController(), cores() // threads

    def job(item: Item) -> Result:
        # OpenMP's limit belongs to a thread, and BLAS's to the process.
        with pools.select(user_api="openmp").limit(limits=share):
            return _as_job(function, item, share)

    with pools.select(user_api="blas").limit(limits=share):
        run = Parallel(threads, backend="threading", return_as="generator")
        yield from run(map(delayed(job), items))


def _on_cluster(
    client: Any, function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Data travels inside tasks, which Dask can repeat when a worker is lost.

    joblib's Dask backend scatters it instead, and scattered data dies with its worker.
    """
    from concurrent.futures import CancelledError

    from cloudpickle import dumps, loads
    from distributed import KilledWorker

    shared = client.submit(loads, dumps(function), pure=False)
    futures = deque(client.submit(_on_worker, shared, dumps(x), pure=False) for x in items)
    try:
        while futures:
            yield futures.popleft().result()
    except (KilledWorker, CancelledError) as error:
        raise LimitError(
            f"The cluster gave up on a job; its workers may have too little memory. {error}"
        ) from error


def _on_worker(function: Callable[[Item], Result], item: bytes) -> Result:
    from cloudpickle import loads

    return _as_job(function, loads(item), 1)


def _connect(scheduler: str) -> Any:
    distributed = require("distributed", extra="dask")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"No Dask scheduler answers at {scheduler} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    if not client.nthreads():
        logging.getLogger("actparse").warning("Waiting for the cluster to get a worker.")
    return client
