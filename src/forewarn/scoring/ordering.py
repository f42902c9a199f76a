"""Put a log's scores in order, through temporary files if they do not fit in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np
import polars as pl

from forewarn.io.scratch import Scratch

_GROUPS_PER_RUN, _MARKS_PER_RUN = 100, 1_000


@dataclass(frozen=True)
class Band:
    """Consecutive scores of one cutoff, with `ahead` of its `total` before them."""

    scores: pl.DataFrame
    ahead: int
    total: int


def in_order(frames: Iterable[pl.DataFrame], room: int) -> Iterator[Band]:
    """By cutoff, highest probability first, then by customer. About `room` bytes are held at a time."""
    runs = _runs(frames, room)
    first = next(runs)
    if first.estimated_size() > room:
        yield from _through_disk(chain([first], runs))
        return
    for scores in _by_cutoff(first):
        yield Band(_sorted(scores), 0, len(scores))


def _runs(frames: Iterable[pl.DataFrame], room: int) -> Iterator[pl.DataFrame]:
    """Each is larger than `room`, but for the last."""
    held = list[pl.DataFrame]()
    for frame in frames:
        held.append(frame)
        if (run := pl.concat(held)).estimated_size() > room:
            held = []
            yield run
    if held:
        yield run


def _through_disk(runs: Iterable[pl.DataFrame]) -> Iterator[Band]:
    """The runs are sorted, so a range of probabilities reads only a few row groups of each."""
    scratch, paths, marks = Scratch(), [], []
    for run in filter(len, runs):
        run = run.sort("cutoff", "probability")
        paths.append(scratch.keep(partial(run.write_parquet, row_group_size=len(run) // _GROUPS_PER_RUN + 1)))
        marks.append(run["probability"].gather_every(len(run) // _MARKS_PER_RUN + 1).to_numpy())
    inner = np.unique(np.quantile(np.concatenate(marks), np.linspace(0, 1, len(paths) + 1)[1:-1]))
    every = pl.scan_parquet(paths, glob=False)
    for cutoff, total in every.group_by("cutoff").len().sort("cutoff").collect().iter_rows():
        ahead = 0
        for high, low in pairwise([np.inf, *inner[::-1], -np.inf]):
            inside = pl.col("probability").is_between(low, high, "right")
            scores = every.filter(inside, cutoff=cutoff).collect()
            yield Band(_sorted(scores), ahead, total)
            ahead += len(scores)


def _by_cutoff(scores: pl.DataFrame) -> list[pl.DataFrame]:
    several = scores["cutoff"].min() != scores["cutoff"].max()
    return scores.sort("cutoff", maintain_order=True).partition_by("cutoff") if several else [scores]


def _sorted(scores: pl.DataFrame) -> pl.DataFrame:
    customer = scores.to_series(0)
    by_customer = scores if customer.is_sorted() else scores.sort(customer.name)
    return by_customer.sort("probability", descending=True, maintain_order=True)
