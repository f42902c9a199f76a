"""Put a log's scores in order, through temporary files if they do not fit in memory.

Polars' own sort will not do: its memory grows with the rows, and can be limited only for the whole process.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

import numpy as np
import polars as pl

from forewarn.io.scratch import Scratch

_GROUPS_PER_RUN, _MARKS_PER_RUN = 100, 1_000


def in_order(frames: Iterable[pl.DataFrame], room: int, by: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Sort by cutoff, then from the highest to the lowest `by` these columns, then by customer.

    All the frames are read before the first is given, and about `room` bytes are held at a time.
    """
    runs = _runs(frames, room)
    first = next(runs)
    for scores in _through_disk(chain([first], runs), by[0]) if first.estimated_size() > room else [first]:
        customer = scores.to_series(0)
        by_customer = scores if customer.is_sorted() else scores.sort(customer.name)
        several = ["cutoff"] * (scores["cutoff"].min() != scores["cutoff"].max())
        falling = [False] * len(several) + [True] * len(by)
        yield by_customer.sort(*several, *by, descending=falling, nulls_last=True, maintain_order=True)


def _runs(frames: Iterable[pl.DataFrame], room: int) -> Iterator[pl.DataFrame]:
    """Join the frames into runs that are each larger than `room`, but for the last."""
    held = list[pl.DataFrame]()
    for frame in frames:
        held.append(frame)
        if (run := pl.concat(held)).estimated_size() > room:
            held = []
            yield run
    if held:
        yield run


def _through_disk(runs: Iterable[pl.DataFrame], by: str) -> Iterator[pl.DataFrame]:
    """Give the rows band by band. The runs are sorted, so a band reads only a few row groups of each."""
    scratch, paths, marks = Scratch(), [], []
    for run in filter(len, runs):
        run = run.sort("cutoff", by)
        paths.append(scratch.keep(partial(run.write_parquet, row_group_size=len(run) // _GROUPS_PER_RUN + 1)))
        marks.append(run[by].gather_every(len(run) // _MARKS_PER_RUN + 1).fill_null(0).to_numpy())
    inner = np.unique(np.quantile(np.concatenate(marks), np.linspace(0, 1, len(paths) + 1)[1:-1]))
    bands = [
        pl.col(by).is_between(low, high, "right") for high, low in pairwise([np.inf, *inner[::-1], -np.inf])
    ]
    every = pl.scan_parquet(paths, glob=False)
    for cutoff in every.select(pl.col("cutoff").unique().sort()).collect(engine="streaming").to_series():
        for inside in (*bands, pl.col(by).is_null()):
            yield every.filter(inside, cutoff=cutoff).collect()
