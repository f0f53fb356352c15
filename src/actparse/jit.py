"""The ways in which functions are compiled. None assumes away infinities or NaN."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_COMMON = {"nogil": True, "error_model": "numpy"}
# Reference counts on arrays would cost more than the arithmetic of the engine's inner loops.
_BARE = {**_COMMON, "_nrt": False, "fastmath": {"contract"}}
_INTERNAL = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk: in the user's cache if the package is read-only."""
    reordering = {"contract", "reassoc", "nsz"}
    return cast(Function, numba.njit(cache=True, fastmath=reordering, **_COMMON)(function))


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing and adds in the order written."""
    return cast(Function, numba.njit(cache=True, **_BARE)(function))


def inlined(function: Function) -> Function:
    """A piece of a kernel, which Python cannot call."""
    return cast(Function, numba.njit(forceinline=True, **_BARE, **_INTERNAL)(function))


class _CompileNotice(event.Listener):
    """Explains the pause of a first run. Numba sends no such event for a kernel in the cache."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("actparse."):
            self.given = True
            logging.getLogger("actparse").info("Compiling for this machine. Later runs skip this.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
