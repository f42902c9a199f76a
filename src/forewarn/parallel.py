"""Threads over kernels that release the GIL.

Plain threads compile far faster than Numba's `parallel=True`, and need no OpenMP runtime beside
LightGBM's. Callers cut work into pieces that do not depend on the thread count, so results don't either.
"""

import os
import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba

from forewarn.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_PREFIX = "forewarn"


def kernel(function: Function) -> Function:
    """Compile a function over arrays. Kernels validate nothing."""
    return _compiled(function, False)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise."""
    return _compiled(function, {"reassoc", "contract"})


def _compiled(function: Function, fastmath: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    with suppress(RuntimeError, AttributeError):  # no folder is writable, or NUMBA_DISABLE_JIT is set
        compiled.enable_caching()
    return cast(Function, compiled)


@cache
def thread_count() -> int:
    """The cores that this process or its container may use, at most OMP_NUM_THREADS and NUMBA_NUM_THREADS."""
    import polars

    stated = re.match(r"[1-9]\d*", os.environ.get("OMP_NUM_THREADS", ""))
    cores = min(polars.thread_pool_size(), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    return min(cores, int(stated[0])) if stated else cores


def check_not_forked() -> None:
    """Refuse to read in a fork of a process that has read, where Polars would wait for lost threads."""
    if _first_reader() != os.getpid():
        raise InputError(
            "forewarn cannot run in a process that was forked after it had been used. Start workers with "
            "multiprocessing.get_context('spawn'), or with joblib."
        )


@cache
def _first_reader() -> int:
    return os.getpid()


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
