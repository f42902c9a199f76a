"""Keep LightGBM working in a forked process."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def in_new_thread(work: Callable[[], Result]) -> Result:
    """After a fork, OpenMP waits for ever on the workers that a thread used to have. A new one has none."""
    return ThreadPoolExecutor(1).submit(work).result()
