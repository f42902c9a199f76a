"""Events as arrays, and the union of several tables' events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import polars as pl

from forewarn.columns.identifiers import NO_VALUE, Coded, code_column, stable_hashes
from forewarn.io.raw import stack
from forewarn.logs.schema import BLANK_TYPE, ONLY_TYPE

__all__ = ["BLANK_TYPE", "KEYS", "ONLY_TYPE", "Batch", "Part", "sampled", "unite"]

KEYS = ("customer", "time", "type", "fingerprint")
"""The columns of `Batch.frame` that say which events there are."""


@dataclass(frozen=True)
class Batch:
    """Some events, in any order."""

    customers: Coded
    times: np.ndarray
    type_codes: np.ndarray
    types: tuple[str, ...]
    details: pl.DataFrame
    """Values as Float64, and texts as they came."""
    fingerprints: np.ndarray | None = None
    """An int64 that a customer's copies of one event share. It is 0 for an event with no identifier."""

    def take(self, keep: np.ndarray) -> "Batch":
        if keep.all():
            return self
        details = self.details.filter(keep) if self.details.width else self.details
        prints = None if self.fingerprints is None else self.fingerprints[keep]
        return Batch(
            self.customers.take(keep), self.times[keep], self.type_codes[keep], self.types, details, prints
        )

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first and last times, of a batch that has any."""
        return int(self.times.min()), int(self.times.max())

    def between(self, first: int, last: int) -> "Batch":
        if not len(self.times) or first <= self.span[0] <= self.span[1] <= last:
            return self
        return self.take((self.times >= first) & (self.times <= last))

    def without_copies(self) -> "Batch":
        """With each event once. All the rows of each of its customers must be here."""
        return self if self.fingerprints is None else self._each_once

    @cached_property
    def _each_once(self) -> "Batch":
        assert self.fingerprints is not None
        prints, rest = self.fingerprints + self.customers.codes, replace(self, fingerprints=None)
        if np.diff(np.sort(prints)).all():
            return rest
        return rest.take(pl.Series(prints).is_first_distinct().to_numpy() | (self.fingerprints == 0))

    def with_types(self, types: tuple[str, ...]) -> "Batch":
        """Coded by another list of types, which has every type that occurs here."""
        if types == self.types:
            return self
        places = {name: place for place, name in enumerate(types)}
        codes = np.array([places.get(name, -1) for name in self.types], np.int16)[self.type_codes]
        return replace(self, type_codes=codes, types=types)

    def frame(self) -> pl.DataFrame:
        """The events in a form that can be stored or sent. `from_frame` reads it back."""
        keys = (
            self.customers.originals.gather(self.customers.codes),
            self.times,
            self.type_codes,
            self.fingerprints,
        )
        details = {f"detail {place}": column for place, column in enumerate(self.details)}
        return pl.DataFrame({name: key for name, key in zip(KEYS, keys) if key is not None} | details)

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, types: tuple[str, ...], details: Sequence[str]) -> "Batch":
        return cls(
            code_column(frame["customer"], NO_VALUE),
            frame["time"].to_numpy(),
            frame["type"].to_numpy(writable=True),
            types,
            pl.DataFrame({name: frame[f"detail {place}"] for place, name in enumerate(details)}),
            frame["fingerprint"].to_numpy() if "fingerprint" in frame.columns else None,
        )


Part: TypeAlias = Mapping[str, Batch]
"""All the events of some customers. A table's rows are under its name, and the values of a column that is
filled in later are under their own type, such as "tickets:csat"."""


def unite(batches: Sequence[Batch], types: tuple[str, ...]) -> Batch:
    """The events of batches that have no detail in common. Each detail is missing on the others' rows."""
    batches = [batch.with_types(types) for batch in batches]
    if len(batches) == 1:
        return batches[0]
    customers = code_column(
        stack([batch.customers.originals.to_frame("id") for batch in batches])["id"], NO_VALUE
    )
    places = np.split(customers.codes, np.cumsum([len(batch.customers.keys) for batch in batches]))
    codes = np.concatenate([own[batch.customers.codes] for own, batch in zip(places, batches)])
    details, start = {}, 0
    for batch in batches:
        for column in batch.details:
            after = column.clear(len(codes) - start - len(column))
            details[column.name] = pl.concat([column.clear(start), column, after])
        start += len(batch.times)
    return Batch(
        replace(customers, codes=codes),
        np.concatenate([batch.times for batch in batches]),
        np.concatenate([batch.type_codes for batch in batches]),
        types,
        pl.DataFrame(details),
    )


def sampled(events: Batch, share: float) -> Batch:
    """The events of the customers whose stable hash is below `share * 2**64`."""
    if share >= 1:
        return events
    chosen = stable_hashes(events.customers.originals) < np.uint64(max(int(share * 2**64), 0))
    return events.take(chosen[events.customers.codes])
