"""What happens to a table's rows before they are read as events: its condition, and then its link."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from forewarn.columns import names
from forewarn.columns.identifiers import NO_VALUE, Coded, canonical_keys, code_column, code_identifiers
from forewarn.errors import InputError
from forewarn.io.matching import matching
from forewarn.io.raw import RawTable, first_true
from forewarn.logs.census import NOT_LINKED, NOT_WHERE
from forewarn.logs.schema import LinkSchema
from forewarn.logs.tables import Link, as_names

if TYPE_CHECKING:
    from forewarn.logs.conditions import Condition


@contextmanager
def naming(table: str) -> Iterator[None]:
    """Errors say which table they are about, where the log has named tables."""
    try:
        yield
    except InputError as error:
        if not table or str(error).startswith("In the table "):
            raise
        raise InputError(f"In the table {table!r}: {error}") from None


class Lookup:
    """The rows of a link's lookup, ready to be joined to batches of events."""

    def __init__(
        self, link: Link, rows: RawTable, head: RawTable, customer: str | None, saved: Sequence[str]
    ) -> None:
        """`head` is that of the events. `saved` are columns that a model needs from the lookup."""
        pairs = {link.on: link.on} if isinstance(link.on, str) else link.on
        on = {head.find(own): rows.find(theirs) for own, theirs in pairs.items()}
        self.customer = _customer_to_bring(rows, head, on, customer)
        stated = [*filter(None, [self.customer]), *as_names(link.columns), *saved]
        columns = list(dict.fromkeys(map(rows.find, stated)))
        if shared := [name for name in columns if matching(name, head.frame.columns)]:
            raise InputError(
                f"The events and their lookup both have {shared[0]!r}. Rename it in one of them."
            )
        self.schema = LinkSchema(on, tuple(columns))
        keys = _keys(rows, list(on.values()))
        self._keys = keys.keys
        brought = pl.DataFrame([rows.frame[name] for name in columns])
        if not columns:
            raise InputError("The link brings nothing, since the events have a customer. Give it `columns`.")
        distinct = brought.insert_column(0, pl.Series("forewarn key", keys.codes))
        distinct = distinct.filter(keys.codes >= 0).unique().sort("forewarn key")
        if (clash := first_true(distinct["forewarn key"].is_duplicated())) is not None:
            row = int(np.flatnonzero(keys.codes == distinct["forewarn key"][clash])[-1])
            raise InputError(
                f"The key of the link is not unique: {rows.cell(next(iter(on.values())), row)} is on several "
                "rows of the lookup that differ. Keep one row for each key."
            )
        self._rows = distinct.drop("forewarn key")

    def join(self, raw: RawTable) -> tuple[RawTable, int]:
        """The rows with the lookup's columns, and how many have a key that the lookup lacks.

        Those are left out if their customer was to come from the lookup.
        """
        keys = _keys(raw, list(self.schema.on))
        found = keys.keys.replace_strict(
            self._keys, range(len(self._keys)), default=None, return_dtype=pl.UInt32
        )
        places = found.extend_constant(None, 1).gather(keys.codes)
        joined = replace(raw, frame=raw.frame.hstack(self._rows.select(pl.all().gather(places))))
        unmatched = places.is_null() & pl.Series(keys.codes >= 0)
        count = int(unmatched.sum())
        return joined.filter(~unmatched) if count and self.customer else joined, count


@dataclass(frozen=True, eq=False)
class Sieve:
    condition: "Condition | None" = None
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Those of the condition's columns."""
    lookup: Lookup | None = None

    @property
    def columns(self) -> list[str]:
        """The columns of the events that it reads."""
        return [
            *(self.condition.columns if self.condition else ()),
            *(self.lookup.schema.on if self.lookup else ()),
        ]

    def __call__(self, raw: RawTable) -> tuple[RawTable, dict[str, int]]:
        """The rows that remain, and a count of the others by reason."""
        return raw.remember(self, lambda: self._sift(raw)) if self.condition or self.lookup else (raw, {})

    def _sift(self, raw: RawTable) -> tuple[RawTable, dict[str, int]]:
        left_out = {}
        if self.condition:
            met = self.condition.holds(raw, self.spellings)
            raw, left_out[NOT_WHERE] = raw.filter(met), len(met) - int(met.sum())
        if self.lookup:
            raw, left_out[NOT_LINKED] = self.lookup.join(raw)
        return raw, left_out


def _customer_to_bring(
    lookup: RawTable, head: RawTable, on: Mapping[str, str], stated: str | None
) -> str | None:
    """The lookup's customer column, unless the events have one of their own."""
    if stated:
        return None if matching(stated, head.frame.columns) else lookup.find(stated)
    own = [name for name in head.frame.columns if name not in on]
    theirs = [name for name in lookup.frame.columns if name not in (*on.values(), *own)]
    likeliest = names.usual_columns(own + theirs, "customer")
    return names.only_column(likeliest, "customer") if likeliest and not set(likeliest) & set(own) else None


def _keys(raw: RawTable, columns: list[str]) -> Coded:
    if len(columns) == 1:
        return code_identifiers(raw, columns[0])
    keys = pl.DataFrame([canonical_keys(raw.frame[name]) for name in columns])
    return code_column(keys.select(pl.concat_str(pl.all(), separator="\x1f")).to_series(), NO_VALUE)
