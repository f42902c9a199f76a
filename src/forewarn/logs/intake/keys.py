"""Which columns of a table of events are its customer, time, event type and order.

Names give the candidates, and contents choose among them.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec
import polars as pl

from forewarn.columns import names
from forewarn.columns.dates import TimeEvidence, looks_like_dates, parse_times, time_spelling
from forewarn.columns.identifiers import NO_VALUE, canonical_keys, distinct_values
from forewarn.columns.numbers import number_evidence
from forewarn.columns.stamps import DAY
from forewarn.columns.variety import Variety
from forewarn.errors import InputError, listing
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable, as_strings
from forewarn.logs.schema import Request

_FEW_TYPES = 50
"""The most levels that a column such as `page` can have, and still be taken for the event type."""


class KeyContents:
    """What all the rows show about some columns that might be keys."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns, self.filled = columns, Counter[str]()
        self.varieties = {name: Variety(name) for name in columns}
        self.levels: dict[str, set[str]] = {name: set() for name in columns}
        """A column's values, up to just over `_FEW_TYPES` of them."""

    def add(self, raw: RawTable) -> None:
        for name in self.columns:
            codes, distinct = distinct_values(raw.frame[name])
            keys = canonical_keys(distinct)
            blank = keys.str.to_lowercase().is_in(NO_VALUE).fill_null(True)
            self.filled[name] += len(codes) - int(blank.to_numpy()[codes].sum())
            self.levels[name].update(keys.filter(~blank).head(_FEW_TYPES + 1) if self.is_few(name) else ())
            self.varieties[name].add(raw)

    def merge(self, later: "KeyContents") -> None:
        self.filled.update(later.filled)
        for name in self.columns:
            self.levels[name] |= later.levels[name]
            self.varieties[name].merge(later.varieties[name])

    def is_few(self, name: str) -> bool:
        return len(self.levels[name]) <= _FEW_TYPES


class KeyChooser:
    def __init__(
        self,
        sample: RawTable,
        study: Callable[[list[str]], KeyContents],
        options: FileOptions,
    ) -> None:
        """`sample` has the first rows of every column. `study` reads all rows, so it is kept for doubts."""
        self._sample, self._study, self._options = sample, study, options
        self.notes: list[str] = []

    def complete(self, request: Request) -> Request:
        """The request with each key that it leaves open, under its actual name."""
        find = self._sample.find
        stated = request.customer, request.time, request.event, request.order
        customer, time, event, order = (name and find(name) for name in stated)
        taken = {customer, time, event, order, *request.known, *request.known.values(), *request.link_keys}
        taken |= set(map(find, (*(request.values or ()), *request.drop)))
        free = [name for name in self._sample.frame.columns if name not in taken]
        return msgspec.structs.replace(
            request,
            customer=customer or self._customer(free),
            time=time or self._time(free),
            event=event or self._event(free),
            order=order or self._order(free),
        )

    def _customer(self, free: Sequence[str]) -> str:
        """The best name among the columns that repeat, and that are not mostly empty beside a fuller one."""
        tiers = names.usual_tiers(free, "customer") + names.usual_tiers(free, "device")
        if not tiers:
            raise self._unknown("customer")
        candidates = [name for tier in tiers for name in tier]
        if len(candidates) > 1:
            contents = self._study(candidates)
            varieties = contents.varieties
            once = [n for n in candidates if varieties[n].is_unique and varieties[n].distinct_share > 0.97]
            few = [n for n in candidates if n not in tiers[0] and contents.is_few(n)]
            fullest = max((contents.filled[n] for n in candidates if n not in (*once, *few)), default=0)
            unfit = dict.fromkeys(once, "never repeats") | dict.fromkeys(few, "")
            unfit |= {name: "is mostly empty" for name in candidates if 2 * contents.filled[name] < fullest}
            fit = [kept for tier in tiers if (kept := [name for name in tier if name not in unfit])]
            if fit and fit[0][0] not in tiers[0]:
                passed = tiers[0][0]
                self.notes.append(
                    f"Took {fit[0][0]!r} for the customer, because {passed!r} {unfit[passed]}. "
                    "Choose another with --customer."
                )
            tiers = fit or tiers
        return names.only_column(tiers[0], "customer")

    def _time(self, free: Sequence[str]) -> str:
        """Of columns that tell the same day, the most exact."""
        frame = self._sample.frame
        found = names.usual_columns(free, "time")
        found = found or [
            n for n in free if names.names_a_date(n) or frame[n].dtype in (pl.Date, pl.Datetime)
        ]
        found = found or [name for name in free if looks_like_dates(frame[name])]
        if not found:
            raise self._unknown("time")
        if len(found) > 1:
            found = [name for name in found if not _is_clock(frame[name])] or found
            with suppress(InputError):
                times = pl.DataFrame([self._times(name) for name in found])
                apart = times.max_horizontal() - times.min_horizontal()
                if (apart < 2 * DAY).all() and len(
                    exact := [c.name for c in times if (c % DAY > 0).any()]
                ) == 1:
                    return exact[0]
        return names.only_column(found, "time")

    def _event(self, free: Sequence[str]) -> str | None:
        for tier in names.usual_tiers(free, "event"):
            if filled := self._filled(tier):
                return names.only_column(filled, "event")
        places = [name for name in names.usual_columns(free, "place") if self._looks_like_types(name)]
        contents = self._study(places) if places else None
        return next(
            (n for n in places if contents and contents.is_few(n) and len(contents.levels[n]) > 1), None
        )

    def _order(self, free: Sequence[str]) -> str | None:
        """An order is named by a code, so a `basket` of 12.50 is an amount."""
        for tier in names.usual_tiers(free, "order"):
            coded = [name for name in sorted(tier) if not self._has_fractions(name)]
            if filled := self._filled(coded):
                return filled[0]
        return None

    def _filled(self, columns: list[str]) -> list[str]:
        """Those that are not empty throughout."""
        doubtful = [name for name in columns if _starts_blank(self._sample.frame[name])]
        filled = self._study(doubtful).filled if doubtful else Counter()
        return [name for name in columns if name not in doubtful or filled[name]]

    def _has_fractions(self, name: str) -> bool:
        column = self._sample.frame[name]
        if column.dtype.is_numeric():
            return bool((column.cast(pl.Float64).fill_nan(None) % 1 > 0).any())
        evidence = as_strings(column).str.contains("[.,]").any() and number_evidence(self._sample, name)
        return bool(evidence and evidence.all_numbers and evidence.fractional)

    def _looks_like_types(self, name: str) -> bool:
        column = self._sample.frame[name]
        return column.n_unique() <= _FEW_TYPES + 1 and not number_evidence(self._sample, name).numeric

    def _times(self, name: str) -> pl.Series:
        spelling = time_spelling(TimeEvidence().add(self._sample, name), self._options)
        return parse_times(self._sample, name, spelling, "UTC")

    def _unknown(self, kind: str) -> InputError:
        columns = self._sample.frame.columns
        if dates := [name for name in columns if looks_like_dates(pl.Series([name]))]:
            return InputError(
                f"{self._sample.source} seems to have no header: a column is called {dates[0]!r}. Add a "
                "first line of names for --customer and --time, such as customer_id and date."
            )
        return InputError(
            f"Cannot tell which column of {self._sample.source} is the {kind}. "
            f"Give --{kind} one of {listing(columns, 12)}."
        )


def _starts_blank(column: pl.Series) -> bool:
    return all(str(cell).strip().lower() in NO_VALUE for cell in column.drop_nulls().head(20))


def _is_clock(column: pl.Series) -> bool:
    """Whether it holds times of day with no date."""
    return bool(
        column.count() and as_strings(column).str.contains(r"(?i)^\d\d?:\d\d[\d:.]* ?([ap]m)?$").all()
    )
