"""The ways in which functions are compiled. None assumes away infinities or NaN."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import extending
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
# Callers leave out an intrinsic's first argument, which Numba's own annotations miss.
intrinsic: Callable[[Any], Any] = extending.intrinsic

_COMMON: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Reference counts on arrays would cost more than the arithmetic of the engine's inner loops.
_BARE = {**_COMMON, "_nrt": False, "fastmath": {"contract"}}
_REORDERING = {**_COMMON, "fastmath": {"contract", "reassoc", "nsz"}}
_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk: in the user's cache if the package is read-only."""
    return _cached(function, **_REORDERING)


def subroutine(function: Function) -> Function:
    """A `kernel` that only other kernels call, which compiles sooner."""
    return cast(Function, numba.njit(**_REORDERING, **_INTERNAL)(function))


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing and adds in the order written."""
    return _cached(function, **_BARE)


def inlined(function: Function) -> Function:
    """A piece of a kernel, which Python cannot call."""
    return cast(Function, numba.njit(forceinline=True, **_BARE, **_INTERNAL)(function))


class Prebound:
    """Calls a kernel as it was compiled for the first call's arguments, whose types must stay.

    Numba takes longer to find the types of nested tuples than a live frame's kernels take to run.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        """The kernel's result."""
        if self._compiled is None:
            self._compiled = self._function.compile(tuple(map(numba.typeof, arguments)))
        return self._compiled(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Prebound, (self._function,)


def _cached(function: Function, **options: Any) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Numba found no folder that it may write to, as for a service user with no home.
        _CompileNotice.advice = "Set NUMBA_CACHE_DIR to a writable folder to skip this next time."
        return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):
    """Explains the pause of a first run. Numba sends no such event for a kernel in the cache."""

    given = False
    advice = "Later runs skip this."

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("actparse."):
            self.given = True
            logging.getLogger("actparse").info("Compiling for this machine. %s", self.advice)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
