"""What a benchmark is."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

Work = Callable[[], object]
Side = Callable[[Path], Work]
"""Loads the input, untimed, and gives the work to time. The work may return a `Quality`."""
Quality = Callable[[], float]


@dataclass(frozen=True)
class Case:
    """It runs at `rows`, and forewarn's side also at a tenth of that, for the growth."""

    name: str
    make: Callable[[int], pl.DataFrame]
    rows: int
    ours: Side
    peer_name: str
    peer: Side
    suffix: str = ".parquet"
    quality: str = ""


def timing(work: Callable[..., object], load: Callable[[Path], object] = pl.read_parquet) -> Side:
    def side(path: Path) -> Work:
        loaded = load(path)
        return lambda: work(loaded)

    return side
