"""Threads over kernels that release the GIL.

Plain threads compile far faster than Numba's `parallel=True`, and need no OpenMP runtime beside
LightGBM's. Callers cut work into pieces that do not depend on the thread count, so results don't either.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar, cast

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_PREFIX = "forewarn"


def kernel(function: Function) -> Function:
    """Compile a function over arrays, cached on disk. Kernels validate nothing."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise."""
    flags = {"reassoc", "contract"}
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)(function))


def thread_count() -> int:
    """The usable cores, or NUMBA_NUM_THREADS where that is set."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One per process, because threads do not survive a fork."""
    return ThreadPoolExecutor(thread_count(), _PREFIX)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` on each item, in order. A nested call stays in its own thread."""
    pieces = list(items)
    if len(pieces) < 2 or threading.current_thread().name.startswith(_PREFIX):
        return [work(piece) for piece in pieces]
    return list(_pool(os.getpid()).map(work, pieces))


def spans(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
