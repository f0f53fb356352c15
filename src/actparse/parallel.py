"""One way to spread jobs over cores, or over a Dask cluster, through joblib.

The kernels release the GIL, so local jobs run in threads, which start at once and share memory.
Jobs that spread work of their own divide the cores between them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from actparse import progress
from actparse.errors import UsageError
from actparse.extras import require

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10

_cores: ContextVar[int | None] = ContextVar("parallel_cores", default=None)
_client: ContextVar[Any] = ContextVar("parallel_client", default=None)


def cores() -> int:
    """How many cores the calling code may use, for libraries that take such a number."""
    allowed = _cores.get()
    if allowed is None:
        import joblib

        return int(joblib.cpu_count())
    return allowed


@contextmanager
def using(*, jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Inside the block, use `jobs` cores instead of all, or the Dask cluster at `scheduler`."""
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
    """`[function(item) for item in items]`, in parallel. Progress is reported under `stage`.

    >>> apply(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    return list(each(function, items, stage=stage))


def each(
    function: Callable[[Item], Result], items: Iterable[Item], *, stage: str | None = None
) -> Iterator[Result]:
    """The results of `apply` one at a time, in order, each as soon as it is ready."""
    waiting = list(items)
    if stage:
        progress.report(stage, 0, len(waiting))
    for done, result in enumerate(_results(function, waiting), 1):
        if stage:
            progress.report(stage, done, len(waiting))
        yield result


@dataclass(frozen=True)
class _Job(Generic[Item, Result]):
    """A call that carries its data, so that Dask can repeat it when a worker is lost.

    joblib would scatter large arguments instead, and those die with the worker that holds them.
    """

    function: Callable[[Item], Result]
    item: Item
    cores: int

    def __call__(self) -> Result:
        return copy_context().run(self._run)

    def _run(self) -> Result:
        _cores.set(self.cores)
        _client.set(None)
        with progress.listening(None):
            return self.function(self.item)


def _results(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    if _client.get() is not None:
        return _on_cluster([_Job(function, item, 1) for item in items])
    if len(items) < 2 or cores() < 2:
        return map(function, items)
    threads = min(cores(), len(items))
    return _in_threads([_Job(function, item, cores() // threads) for item in items], threads)


def _in_threads(jobs: Sequence[_Job[Item, Result]], threads: int) -> Iterator[Result]:
    from joblib import Parallel, delayed
    from threadpoolctl import ThreadpoolController

    pools, share = ThreadpoolController(), jobs[0].cores

    def limited(job: _Job[Item, Result]) -> Result:
        # OpenMP's limit belongs to a thread, and BLAS's to the process.
        with pools.select(user_api="openmp").limit(limits=share):
            return job()

    with pools.select(user_api="blas").limit(limits=share):
        run = Parallel(threads, backend="threading", return_as="generator")
        yield from run(delayed(limited)(job) for job in jobs)


def _on_cluster(jobs: Sequence[_Job[Item, Result]]) -> Iterator[Result]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(backend="dask", client=_client.get()):
        run = Parallel(-1, batch_size=1, pre_dispatch="all", return_as="generator")
    return run(delayed(job)() for job in jobs)


def _connect(scheduler: str) -> Any:
    distributed = require("distributed", extra="dask")
    try:
        return distributed.Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"No Dask scheduler answers at {scheduler} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
