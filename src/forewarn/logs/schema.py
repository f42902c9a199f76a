"""Which column of a log is which, and how each is spelled."""

from collections.abc import Iterable, Sequence

import msgspec
import polars as pl

from forewarn.columns import names
from forewarn.columns.dates import TimeEvidence, check_timezone, looks_like_dates, time_spelling
from forewarn.columns.numbers import NumberEvidence, number_spelling, read_as_text
from forewarn.columns.variety import Variety
from forewarn.errors import InputError, listing
from forewarn.io.matching import plain
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable


class LogSchema(msgspec.Struct, frozen=True):
    """How a log was read. A model saves it, to read the next log the same way."""

    customer: str
    time: str
    event: str | None = None
    values: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    order: str | None = None
    timezone: str = "UTC"
    zoned: bool = False
    """Whether the source's times have a zone, and so were converted to `timezone`."""
    ignored: tuple[str, ...] = ()
    spellings: dict[str, str] = {}
    """By column, where it matters: "day first", "Unix seconds", "decimal comma", a date format..."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns that `EventLog.text` gives."""
        return tuple(dict.fromkeys(self.texts + ((self.order,) if self.order else ())))


class Request(msgspec.Struct, frozen=True):
    """What a user said about a log's columns, and the schema of a model's training log."""

    customer: str | None = None
    time: str | None = None
    event: str | None = None
    values: tuple[str, ...] | None = None
    order: str | None = None
    drop: tuple[str, ...] = ()
    timezone: str | None = None
    like: LogSchema | None = None

    def wants(self, column: str) -> bool:
        """Whether a column is worth reading."""
        if self.like is None:
            return plain(column) not in map(plain, self.drop)
        like = self.like
        keys = self.customer or like.customer, self.time or like.time, self.event or like.event, self.order
        return plain(column) in {plain(n) for n in (*keys, *like.values, *like.labels) if n}


class Survey:
    """Judges a log's columns from all of its rows, which may come in batches."""

    def __init__(self, head: RawTable, request: Request, options: FileOptions) -> None:
        """`head` has every column of the source, and need have no rows."""
        self._request, self._options, self._separator = request, options, head.separator
        self.draft = _like(head, request, request.like) if request.like else _draft(head, request)
        stated = request.like.values if request.like else request.values
        self._stated = stated and {name if request.like else head.find(name) for name in stated}
        self._times = TimeEvidence()
        self._numbers = {name: NumberEvidence() for name in self.draft.values}
        hinted = () if request.like else filter(names.hints_at_a_time, self.draft.values)
        self._hinted = {name: TimeEvidence() for name in hinted if name not in (self._stated or ())}
        self._dated: dict[str, bool] = {}
        self._varieties = {name: Variety() for name in (*self.draft.values, *self.draft.texts)}
        self.notes: list[str] = []
        # The columns that `add` reads.
        self.judged = [head.find(name) for name in (self.draft.time, *self.draft.values, *self.draft.texts)]

    def add(self, raw: RawTable, whole: bool = False) -> None:
        """If `raw` is the `whole` log, no later row can turn a column of numbers into text."""
        self._times.add(raw, raw.find(self.draft.time))
        for name, evidence in self._numbers.items():
            evidence.add(raw, raw.find(name))
        for name, times in self._hinted.items():
            if not times.add(raw.head(100), name).unreadable:  # a column of durations fails at once
                times.add(raw, name)
        for name in () if self._request.like else (*self.draft.values, *self.draft.texts):
            if self._dated.get(name, True) and (dated := looks_like_dates(raw.frame[name])) is not None:
                self._dated[name] = dated
            numbers = self._numbers.get(name)
            settled = whole or raw.frame[name].dtype.is_numeric()
            if not (settled and numbers and numbers.all_numbers and not numbers.padded):
                self._varieties[name].add(raw.frame[name])

    def merge(self, later: "Survey") -> None:
        """Take in a survey of other rows of the same source."""
        self._times.merge(later._times)
        for name, evidence in self._numbers.items():
            evidence.merge(later._numbers[name])
        for name, times in self._hinted.items():
            times.merge(later._hinted[name])
        for name, variety in self._varieties.items():
            variety.merge(later._varieties[name])
        self._dated |= {name: dated and self._dated.get(name, True) for name, dated in later._dated.items()}

    def schema(self) -> LogSchema:
        draft = self.draft
        # Another date, such as that of delivery, may have been filled in after the event.
        dates = {name for name, times in self._hinted.items() if times.counted}
        undated = [name for name in draft.values if name not in dates]
        numeric = [name for name in undated if name in (self._stated or ()) or self._is_value(name)]
        values = tuple(name for name in numeric if self._stated is None or name in self._stated)
        others = set(draft.values + draft.texts) - set(values)
        unused = {name for name in others if name in numeric or self._dated.get(name) or self._is_empty(name)}
        unused |= dates | {name for name in others if self._varieties[name].is_unique}
        return msgspec.structs.replace(
            draft,
            values=values,
            texts=draft.texts if self._request.like else tuple(sorted(others - unused)),
            ignored=tuple(sorted({*draft.ignored, *unused})),
            zoned=self._times.zoned,
            spellings=self._spellings(values),
        )

    def _is_empty(self, name: str) -> bool:
        return name in self._numbers and not self._numbers[name].filled

    def _is_value(self, name: str) -> bool:
        evidence = self._numbers[name]
        if evidence.misfit is None:
            return evidence.filled > 0 and (not evidence.padded or names.names_an_amount(name))
        if 2 * evidence.numeric > evidence.filled:
            if evidence.fractional or names.names_an_amount(name):
                return True  # so that parsing refuses the cell
            self.notes.append(read_as_text(name, evidence.misfit))
        return False

    def _spellings(self, values: Iterable[str]) -> dict[str, str]:
        usual, time = self.draft.spellings, self.draft.time
        spellings = {time: time_spelling(self._times, self._options, usual.get(time, ""))}
        for name in values:
            spellings[name] = number_spelling(
                self._numbers[name],
                self._numbers.values(),
                self._separator,
                self._options,
                usual.get(name, ""),
            )
        return {name: spelling for name, spelling in spellings.items() if spelling}


def _like(head: RawTable, request: Request, like: LogSchema) -> LogSchema:
    """Values and texts keep the model's names for them, which its features use."""
    for name in (*like.values, *like.labels):
        head.find(name)
    time = head.find(request.time or like.time)
    schema = msgspec.structs.replace(
        like,
        customer=head.find(request.customer or like.customer),
        time=time,
        event=like.event and head.find(request.event or like.event),
        timezone=check_timezone(request.timezone or like.timezone),
        ignored=(),
        spellings={**like.spellings, time: like.spellings.get(like.time, "")},
    )
    _check_distinct([schema.customer, schema.time, schema.event, *map(head.find, like.values + like.labels)])
    return schema


def _draft(head: RawTable, request: Request) -> LogSchema:
    """A schema from names and types alone, whose `values` are every column that might be one."""
    dropped = [head.find(name) for name in request.drop]
    customer, time, event, order = (
        name and head.find(name) for name in (request.customer, request.time, request.event, request.order)
    )
    values = list(dict.fromkeys(head.find(name) for name in request.values or ()))
    _check_distinct([customer, time, event, order, *values, *set(dropped)])
    free = [
        name for name in head.frame.columns if name not in (customer, time, event, order, *values, *dropped)
    ]
    customer = customer or _required(head, names.usual_column(free, "customer"), "customer")
    time = time or _required(head, names.usual_column(free, "time") or _only_date(head, free), "time")
    event = event or names.usual_column(free, "event")
    order = order or next(iter(sorted(names.usual_columns(free, "order"))), None)
    rest = [name for name in free if name not in (customer, time, event, order)]
    ignored = [name for name in rest if _is_unusable(head.frame[name])]
    rest = [name for name in rest if name not in ignored]
    values += [name for name in rest if not names.names_a_code(name)]
    texts = [name for name in rest if name not in values]
    return LogSchema(
        customer,
        time,
        event,
        tuple(sorted(values)),
        tuple(sorted(texts)),
        order,
        check_timezone(request.timezone),
        ignored=tuple(ignored + dropped),
    )


def _is_unusable(column: pl.Series) -> bool:
    odd = column.dtype.is_nested() or column.dtype.is_temporal() or column.dtype == pl.Object
    # A week or a year mostly repeats the event's time, and its sums would drift with the calendar.
    timed = names.names_a_date(column.name) or names.names_a_calendar_part(column.name)
    return odd or timed or names.names_nothing(column.name)


def _only_date(head: RawTable, free: Sequence[str]) -> str | None:
    found = [n for n in free if names.names_a_date(n) or head.frame[n].dtype in (pl.Date, pl.Datetime)]
    if len(found) > 1:
        raise InputError(f"The time column could be any of {listing(found)}. Choose one with --time.")
    return found[0] if found else None


def _required(head: RawTable, found: str | None, kind: str) -> str:
    if found is None:
        raise InputError(
            f"Cannot tell which column of {head.source} is the {kind}. "
            f"Give --{kind} one of {listing(head.frame.columns, 12)}."
        )
    return found


def _check_distinct(columns: Sequence[str | None]) -> None:
    for index, name in enumerate(columns):
        if name and name in columns[:index]:
            raise InputError(f"The column {name!r} is given two roles. Name it in one option only.")
