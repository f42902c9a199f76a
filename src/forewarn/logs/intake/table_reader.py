"""One table of events, from what was asked of it to the converter of its rows."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import msgspec
import polars as pl

from forewarn.columns.dates import check_timezone
from forewarn.errors import InputError
from forewarn.io.matching import plain
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable, Wanted
from forewarn.io.sources import Source
from forewarn.logs.intake.keys import KeyChooser, KeyContents
from forewarn.logs.intake.requests import TableRequest, condition_columns
from forewarn.logs.intake.rows import Rows, gather
from forewarn.logs.intake.sieve import Lookup, Sieve
from forewarn.logs.intake.survey import Survey
from forewarn.logs.schema import TableSchema

Opener = Callable[[Source, FileOptions], Rows]
_GUEST_SHARE, _GUEST_TIMES = 0.01, 20
"""A stand-in has at least this share of the rows, and this many times those of an average customer."""


class TableReader:
    def __init__(self, asked: TableRequest, open_rows: Opener) -> None:
        self.name, self._asked = asked.name, asked
        self.rows = open_rows(asked.events.source, asked.options)
        self.request = asked.request
        self.lookup = self._lookup(open_rows)
        self.columns = [*self.rows.head.frame.columns, *(self.lookup.schema.columns if self.lookup else ())]
        self.notes: list[str] = []

    def wanted(self) -> Wanted:
        """Tells whether a column is worth reading."""
        request, like = self.request, self.request.like
        needed = [*request.known.values(), *(self.lookup.schema.on if self.lookup else ())]
        needed += condition_columns(request.where)
        if like is None:
            dropped = set(map(plain, request.drop)) - set(map(plain, needed))
            return lambda column: plain(column) not in dropped
        keys = request.customer or like.customer, request.time or like.time, request.event or like.event
        return among([*keys, like.identifier, *like.values, *like.labels, *needed])

    def survey(self) -> tuple[TableSchema, Sieve]:
        """Judge the columns from all the rows that meet the table's condition."""
        rows, asked, sieve = self.rows, self._asked, self._sieve()
        head = self.lookup.join(rows.head)[0] if self.lookup else rows.head
        known = {
            column if asked.saved and column in asked.saved.known else head.find(column): head.find(time)
            for column, time in self.request.known.items()
        }
        request = msgspec.structs.replace(self.request, known=known)
        if self.lookup and self.lookup.customer:
            request = msgspec.structs.replace(request, customer=self.lookup.customer)
        if self.lookup and (request.customer or len(self.lookup.schema.on) > 1):
            request = msgspec.structs.replace(request, link_keys=tuple(self.lookup.schema.on))
        study = partial(self._study, sieve)
        if not request.like:
            sample = sieve(rows.sample)[0]
            # Columns that are dropped have not been read, but their names are still needed.
            columns = {c.name: c.clear(sample.frame.height) for c in head.frame} | sample.frame.to_dict()
            head = replace(head, frame=pl.DataFrame(columns), where=sample.where)
            chooser = KeyChooser(head, study, asked.options)
            request, self.notes = chooser.complete(request), chooser.notes
        survey = Survey(head, request, asked.options, rows.whole)
        survey = gather(rows, survey, among([*survey.judged, *sieve.columns]), partial(_sifted, sieve))
        schema = survey.schema()
        guests = schema.guests or self._guests(survey, study)
        schema = msgspec.structs.replace(
            schema, guests=guests, spellings={**sieve.spellings, **schema.spellings}
        )
        self.notes += survey.notes
        self.customer_type = head.frame[schema.customer].dtype
        scheduled = asked.events.scheduled or bool(asked.saved and asked.saved.scheduled)
        link = self.lookup.schema if self.lookup else None
        return TableSchema(self.name, schema, link, known, asked.options.layout, scheduled), sieve

    def _study(self, sieve: Sieve, columns: list[str]) -> KeyContents:
        wanted = among([*columns, *sieve.columns])
        return gather(self.rows, KeyContents(columns), wanted, partial(_sifted, sieve))

    def _guests(self, survey: Survey, study: Callable[[list[str]], KeyContents]) -> tuple[str, ...]:
        """The stand-ins, such as 0, that are on far too many rows to be one customer."""
        common = {
            key: rows for key, rows in survey.stand_ins.items() if rows >= max(_GUEST_SHARE * survey.rows, 20)
        }
        if not common:
            return ()
        customer = survey.draft.customer
        variety = study([customer]).varieties[customer]
        others = variety.filled - sum(common.values())
        usual = others / max(variety.distinct_share * variety.filled, 1)
        guests = tuple(sorted(key for key, rows in common.items() if others and rows >= _GUEST_TIMES * usual))
        self.notes += [
            f"Left out the {common[key]:,} rows whose {customer!r} is {key!r}, as those of guests."
            for key in guests
        ]
        return guests

    def _lookup(self, open_rows: Opener) -> Lookup | None:
        link, saved, like = self._asked.events.via, self._asked.saved, self.request.like
        customer = self.request.customer or (like.customer if like else None)
        brought = saved.link.columns if saved and saved.link else ()
        used = (customer, like.event, *like.values, *like.labels) if like else ()
        needed = [name for name in brought if name in used and name not in self.rows.head.frame.columns]
        if link is None:
            if needed:
                raise InputError(
                    f"The model took {needed[0]!r} from a lookup. Give that again, with via=Link(...)."
                )
            return None
        options = msgspec.structs.replace(self._asked.options.spellings, query=link.query)
        return Lookup(link, open_rows(link.source, options).collect(), self.rows.head, customer, needed)

    def _sieve(self) -> Sieve:
        request, like = self.request, self.request.like
        if not request.where:
            return Sieve(lookup=self.lookup)
        from forewarn.logs.conditions import Condition  # SQLGlot is slow to import

        timezone = check_timezone(request.timezone or (like.timezone if like else None))
        condition = Condition(request.where, "--where", self.rows.sample, self._asked.options, timezone)
        late = among([*request.known, *request.known.values()])
        if unknown := next(filter(late, condition.columns), None):
            raise InputError(
                f"--where depends on {unknown!r}, which is filled in after the event, so the rows "
                "that it keeps would give the future away. Leave that column out of it."
            )
        if condition.spelled:
            condition = gather(self.rows, condition, among(condition.columns))
        return Sieve(condition, condition.spellings(like.spellings if like else {}), self.lookup)


def among(names: Iterable[str | None]) -> Wanted:
    """Tells whether a column is one of these, whatever its case and spacing."""
    plains = {plain(name) for name in names if name}
    return lambda column: plain(column) in plains


def _sifted(sieve: Sieve, raw: RawTable) -> RawTable:
    return sieve(raw)[0]
