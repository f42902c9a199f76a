"""Sums over tiles of rows, in threads, added up in an order that no thread count changes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from forewarn.parallel import in_threads, spans

TILE_ROWS = 4032  # not a power of two, which would put every column of a tile in the same cache sets
_MOST_RUNS = 16
_LEAST_TILES_PER_RUN = 2


def sum_over_tiles(work: Callable[[slice], np.ndarray], rows: int) -> np.ndarray:
    """`work` returns a new array for each tile. Only one partial sum per run of tiles is held."""
    if rows <= TILE_ROWS:
        return work(slice(0, rows))
    tiles = spans(rows, TILE_ROWS)

    def add_up(run: slice) -> np.ndarray:
        total = work(tiles[run.start])
        for tile in tiles[run][1:]:
            total += work(tile)
        return total

    runs = spans(len(tiles), max(_LEAST_TILES_PER_RUN, -(-len(tiles) // _MOST_RUNS)))
    first, *rest = in_threads(add_up, runs)
    return sum(rest, first)


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


class _BlasLimit:
    """The limit is process-wide, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


one_blas_thread = _BlasLimit().held
"""BLAS's own threads would compete with the tiles' and change the order of sums."""
