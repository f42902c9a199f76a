"""A log in order of customer and time, and the snapshots that are taken of it."""

import itertools
from dataclasses import dataclass

import numpy as np
import polars as pl

from forewarn.logs.reading import EventLog
from forewarn.logs.sorting import gather, group_rows, sort_times
from forewarn.parallel import in_threads

_EVENTS_PER_PIECE = 500_000


@dataclass(frozen=True)
class Snapshots:
    """Customers at cutoffs, in order of customer. A customer is a rank in a `History`."""

    customers: np.ndarray
    cutoffs: np.ndarray

    def __len__(self) -> int:
        return len(self.customers)

    def __getitem__(self, rows: np.ndarray | slice) -> "Snapshots":
        return Snapshots(self.customers[rows], self.cutoffs[rows])


class History:
    """Customers are ranked by identifier or, for training, by hash, which no spelling or dtype changes."""

    def __init__(self, log: EventLog, by_hash: bool = False) -> None:
        self.log = log
        self.codes = np.argsort(log.customer_hashes) if by_hash else log.customers.arg_sort().to_numpy()
        self.ranks = np.empty(len(self.codes), np.int32)
        self.ranks[self.codes] = np.arange(len(self.codes))
        self.starts = np.empty(len(self.codes) + 1, np.int64)
        self.rows = np.empty(len(log.times), np.int32)
        self.times, self.types = np.empty(len(log.times), np.int64), np.empty(len(log.times), np.int16)
        group_rows(np.require(log.customer_codes, np.int32, ["C", "W"]), self.ranks, self.starts, self.rows)
        marks = np.searchsorted(self.starts, np.arange(0, len(self.rows), _EVENTS_PER_PIECE))
        edges = np.unique([*marks, len(self.codes)])
        log_times, log_types = log.times, log.type_codes

        def sort(piece: tuple[int, int]) -> None:
            starts = self.starts[piece[0] : piece[1] + 1]
            events = slice(starts[0], starts[-1])
            gather(log_times, self.rows[events], self.times[events])
            sort_times(starts, self.times, self.rows)
            gather(log_types, self.rows[events], self.types[events])

        in_threads(sort, itertools.pairwise(edges))

    def everyone(self, cutoffs: list[int]) -> Snapshots:
        """Each customer at each cutoff that follows their first event."""
        times = np.array(sorted(cutoffs), np.int64)
        customers, places = np.nonzero(self.times[self.starts[:-1], None] < times)
        return Snapshots(customers.astype(np.int32), times[places])

    def customers(self, snapshots: Snapshots) -> pl.Series:
        return self.log.customers.gather(self.codes[snapshots.customers])

    def keys(self, snapshots: Snapshots) -> pl.Series:
        return self.log.customer_keys.gather(self.codes[snapshots.customers])

    def hashes(self, snapshots: Snapshots) -> np.ndarray:
        return np.asarray(self.log.customer_hashes[self.codes[snapshots.customers]])

    def frame(self, snapshots: Snapshots) -> pl.DataFrame:
        """The customer column under its own name, and `cutoff`."""
        cutoffs = pl.Series("cutoff", snapshots.cutoffs).cast(pl.Datetime("us"))
        return pl.DataFrame([self.customers(snapshots), cutoffs])
