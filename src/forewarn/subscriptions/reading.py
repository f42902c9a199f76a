"""Read a table of subscriptions, and work out which of its columns are which."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.columns.dates import NO_TIME, TimeEvidence, check_timezone, format_time, time_spelling
from forewarn.columns.durations import DAY, parse_duration
from forewarn.columns.identifiers import canonical_keys
from forewarn.columns.numbers import finite, judge_numbers, judged_numbers
from forewarn.columns.typed import read_keys, read_times
from forewarn.errors import InputError, listing
from forewarn.features.attributes import customer_column
from forewarn.io.matching import plain
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.subscriptions.contracts import NEVER, Contracts
from forewarn.subscriptions.schema import Subscriptions, SubscriptionSchema
from forewarn.subscriptions.terms import parse_term

_USUAL = {
    "start": ("startdate", "start", "startedat", "startsat", "starttime", "validfrom", "effectivedate"),
    "end": ("enddate", "end", "endedat", "endsat", "endtime", "validto", "terminationdate"),
}
_PARTS = ("start", "end", "notice", "amount", "term")


def describe(
    name: str,
    given: Subscriptions,
    raw: RawTable,
    options: FileOptions,
    customer: str | None,
    timezone: str | None,
) -> SubscriptionSchema:
    """The schema of a table that is read for training, before its attributes are judged."""
    found = {part: _column(name, raw, part, getattr(given, part)) for part in _PARTS}
    if found["start"] is None or not (found["end"] or found["notice"]):
        raise InputError(
            f"Cannot tell when the rows of {name!r} {'end' if found['start'] else 'start'}. If they are "
            "subscriptions, give their 'start' and 'end' in fw.Subscriptions or a project file, from the "
            f"columns {listing(raw.frame.columns, 12)}. For a cancellation in a log, use --predict exit:NAME."
        )
    dates = filter(None, (found[part] for part in ("start", "end", "notice")))
    evidence = {column: TimeEvidence().add(raw, column) for column in dates}
    # One date column may settle the order of day and month for the others.
    order = next(filter(None, (each.proven for each in evidence.values())), "")
    spellings = {column: time_spelling(each, options, order) for column, each in evidence.items()}
    if found["amount"]:
        spellings[found["amount"]] = judge_numbers(raw, found["amount"], options)
    return SubscriptionSchema(
        name,
        raw.find(given.customer) if given.customer else customer_column(raw, customer or "customer_id"),
        found["start"],
        found["end"],
        found["notice"],
        found["amount"],
        found["term"],
        given.where,
        given.cancelled,
        DAY if given.grace is None else parse_duration("grace", given.grace, zero=True),
        check_timezone(timezone),
        spellings,
        zoned=tuple(column for column, each in evidence.items() if each.zoned),
    )


def read_contracts(whole: RawTable, schema: SubscriptionSchema, options: FileOptions) -> Contracts:
    raw = whole.filter(_meeting(whole, "where", schema, options)) if schema.where else whole
    start, end, notice = (
        _times(raw, column, schema, options) for column in (schema.start, schema.end, schema.notice)
    )
    if (end < start)[start != NEVER].any():
        row = int(((end < start) & (start != NEVER)).argmax())
        raise InputError(
            f"In {schema.name!r}, {raw.where(row)} ends on {format_time(end[row])}, before its start on "
            f"{format_time(start[row])}. Correct it, or leave such rows out with the table's 'where'."
        )
    terms, months, days = _terms(raw, schema)
    counts = _meeting(raw, "cancelled", schema, options).to_numpy() if schema.cancelled else True
    amount = schema.amount and finite(
        judged_numbers(raw, schema.amount, options, schema.spellings.get(schema.amount, ""))
    )
    rows = pl.DataFrame(
        {
            "key": read_keys(raw, schema.customer),
            "start": start,
            "end": end,
            "notice": notice,
            "amount": amount if schema.amount else np.full(len(start), np.nan),
            "months": months,
            "days": days,
            "cancels": counts & ((notice if schema.notice else end) != NEVER),
        }
    )
    usable = rows["key"].is_not_null() & (rows["start"] != NEVER)
    if not usable.any():
        raise InputError(f"No row of {schema.name!r} that is in use has a customer and a start.")
    return Contracts(raw.filter(usable), rows.filter(usable), replace(schema, terms=terms), options)


def _meeting(raw: RawTable, keyword: str, schema: SubscriptionSchema, options: FileOptions) -> pl.Series:
    from forewarn.logs.conditions import holds  # SQLGlot is slow to import

    return holds(
        raw, getattr(schema, keyword), f"The {keyword!r} of {schema.name!r},", options, schema.timezone
    )


def _column(table: str, raw: RawTable, part: str, stated: str | None) -> str | None:
    if stated is not None:
        return raw.find(stated)
    usual = [name for name in raw.frame.columns if plain(name).removesuffix("(utc)") in _USUAL.get(part, ())]
    if len(usual) > 1:
        raise InputError(f"The {part} of {table!r} could be any of {listing(usual)}. Give its {part!r}.")
    return usual[0] if usual else None


def _times(raw: RawTable, column: str | None, schema: SubscriptionSchema, options: FileOptions) -> np.ndarray:
    """A blank is a time that never comes."""
    if column is None:
        return np.full(raw.frame.height, NEVER)
    times = read_times(raw, column, options, schema.timezone, schema.spellings.get(column, ""))
    return np.where((times == NO_TIME) | (times == 0), NEVER, times)


def _terms(
    raw: RawTable, schema: SubscriptionSchema
) -> tuple[dict[str, tuple[int, int]], pl.Series, pl.Series]:
    """Without a column of terms, a subscription comes up for review on its anniversary."""
    written = (
        canonical_keys(raw.frame[raw.find(schema.term)])
        if schema.term
        else pl.Series(["annual"] * raw.frame.height)
    )
    distinct = written.drop_nulls().unique().sort().to_list()
    terms = {text: term for text in distinct if (term := parse_term(text))}
    if distinct and not terms:
        raise InputError(
            f"No term in {schema.term!r} of {schema.name!r} can be read: it has {listing(distinct)}. Write "
            "terms such as monthly, annual, 3 months or 30d."
        )
    months, days = (
        written.replace_strict(
            {text: term[place] for text, term in terms.items()}, default=0, return_dtype=pl.Int64
        )
        for place in (0, 1)
    )
    return terms, months.fill_null(0), days.fill_null(0)
