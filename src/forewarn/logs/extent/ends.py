"""The one start and end that a log's tables share, and what is odd about each table's times."""

from collections import Counter
from collections.abc import Mapping, Sequence

from forewarn.columns.dates import format_time
from forewarn.columns.stamps import DAY, EARLIEST, SECOND
from forewarn.errors import InputError
from forewarn.logs.census import COPY, NOT_LINKED, NOT_WHERE, STRAY, Census, Extent
from forewarn.logs.extent.calendar import Calendar, pooled
from forewarn.logs.extent.gaps import last_day_is_partial, outages, stops_early, trusted_days
from forewarn.logs.extent.trickle import hours_before_trickle
from forewarn.logs.schema import TableSchema

_MOST_UNLINKED = 0.5


def find_extent(
    tables: Sequence[TableSchema],
    calendars: Mapping[str, Calendar],
    left_out: Mapping[str, Counter[str]],
    until: int | None,
    source: str,
) -> Extent:
    """`calendars` hold only the events before `until`. `left_out` counts each table's other rows."""
    reasons, notes = Counter[str](), []
    for table in tables:
        own = left_out[table.name] + Counter({COPY: calendars[table.name].copies})
        notes += _row_notes(table, int(calendars[table.name].events.sum()), own)
        if table.link and table.schema.customer not in table.link.columns:
            del own[NOT_LINKED]  # they were kept
        reasons += own
    held = [table for table in tables if len(calendars[table.name])]
    if not held:
        counts = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
        raise InputError(
            f"{source} has no events" + (f" that can be used (rows left out, {counts})." if counts else ".")
        )
    leading = [table.name for table in held if not table.scheduled]
    kept = {
        t.name: calendars[t.name] if t.scheduled else _trusted(calendars[t.name], until is not None)
        for t in held
    }
    if leading and until is None:
        together = pooled([kept[name] for name in leading])
        last = together.lasts[hours_before_trickle(together) - 1]
        kept |= {name: kept[name][kept[name].lasts <= last] for name in leading}
        leading = [name for name in leading if len(kept[name])]
    end, labelled_until = _ends([kept[name] for name in leading or kept]) if until is None else (until, until)
    bounds = {table.name: (EARLIEST, end - 1) for table in tables}
    for name in [table.name for table in held]:
        whole = calendars[name]
        own_hours = kept[name] = kept[name][kept[name].firsts < end]
        if name in leading or not len(own_hours):
            bounds[name] = (
                (int(own_hours.firsts[0]), int(own_hours.lasts[-1])) if len(own_hours) else (end, end - 1)
            )
        strays = whole[(whole.firsts < bounds[name][0]) | (whole.firsts > bounds[name][1])]
        if not next(table.scheduled for table in held if table.name == name):
            reasons[STRAY] += int(strays.events.sum())
            notes += _stray_notes(name, strays)
    spans = {
        name: (int(own.firsts[0]), min(int(own.lasts[-1]), end - 1)) for name, own in kept.items() if len(own)
    }
    start, last_event = min(first for first, _ in spans.values()), max(last for _, last in spans.values())
    bounds |= {table.known_type(column): (start, end - 1) for table in tables for column in table.known}
    gaps, faults = _silences({name: kept[name].daily for name in leading}, end)
    notes += [note for name, own_gaps in gaps.items() for note in _outage_notes(name, own_gaps)]
    if labelled_until < end - DAY + 1:
        notes.append(
            f"The last day, {format_time(labelled_until)}, has far fewer events than usual, so it is "
            "taken as part-finished and gives no labels. If it is whole, state the end with --until."
        )
    faults += [
        f"The table {table.name!r} has no events that can be used. Check its export, or leave it out."
        for table in tables
        if table not in held and not table.scheduled
    ]
    census = Census(
        rows_read=sum(int(own.events.sum()) for own in calendars.values()) + reasons.total() - reasons[STRAY],
        left_out=dict(sorted((+reasons).items())),
        events=0,
        customers=0,
        type_counts={},
        start=start,
        end=end,
        labelled_until=labelled_until,
        last_event=last_event,
        outages=tuple(sorted({gap for own_gaps in gaps.values() for gap in own_gaps})),
        notes=tuple(notes),
        spans={name: span for name, span in spans.items() if name},
        faults=tuple(faults),
    )
    return Extent(census, bounds)


def _trusted(hours: Calendar, end_is_known: bool) -> Calendar:
    """A table's hours without its stray dates."""
    days = hours.daily.days[trusted_days(hours.daily.days, hours.daily.events, end_is_known)]
    hours = hours[(hours.days >= days[0]) & (hours.days <= days[-1])]
    return hours if end_is_known else hours[: hours_before_trickle(hours)]


def _ends(tables: Sequence[Calendar]) -> tuple[int, int]:
    """The time to score at, and the time until which outcomes are known."""
    timed = [int(hours.lasts[-1]) for hours in tables if (hours.daily.lasts % DAY).any()]
    last = max(int(hours.lasts[-1]) for hours in tables)
    if timed and max(timed) >= last:
        next_second = (last // SECOND + 1) * SECOND
        return next_second, next_second
    daily = pooled(tables).daily
    return last + DAY, last if last_day_is_partial(daily.days, daily.events) else last + DAY


def _silences(tables: Mapping[str, Calendar], end: int) -> tuple[dict[str, list[tuple[int, int]]], list[str]]:
    """The outages of the log as a whole, and a fault for each table that stops long before the others."""
    if not tables:
        return {}, []
    every = pooled(list(tables.values())).daily
    gaps = {"": [(a * DAY, b * DAY) for a, b in outages(every.days, every.events, end // DAY)]}
    faults = []
    for name, own in tables.items() if len(tables) > 1 else ():
        if stops_early(own.days, own.events, every.days):
            stop = format_time((int(own.days[-1]) + 1) * DAY)
            faults.append(
                f"The table {name!r} stops on {format_time(int(own.days[-1]) * DAY)}, but others go on until "
                f"{format_time(int(every.days[-1]) * DAY)}. Export it again, or end the log with --until {stop}."
            )
    return gaps, faults


def _row_notes(table: TableSchema, events: int, left_out: Counter[str]) -> list[str]:
    of, notes = f" of the table {table.name!r}" if table.name else "", []
    if left_out[COPY]:
        notes.append(
            f"Left out {left_out[COPY]:,} rows{of} that repeat an event with the same {table.schema.identifier!r}."
        )
    if table.link and (unlinked := left_out[NOT_LINKED]):
        rows = events + left_out.total() - left_out[NOT_WHERE]
        rows -= unlinked if table.schema.customer not in table.link.columns else 0
        lacking = f"{unlinked:,} of the {rows:,} rows{of} have a {next(iter(table.link.on))!r} that its link's lookup lacks."
        if unlinked > _MOST_UNLINKED * rows:
            raise InputError(f"{lacking} Check the link's `on`, and that both tables spell the key alike.")
        notes.append(lacking)
    return notes


def _stray_notes(table: str, strays: Calendar) -> list[str]:
    if not len(strays):
        return []
    count, days = int(strays.events.sum()), strays.daily.days.tolist()
    dates = ", ".join(format_time(day * DAY) for day in days[:5]) + ", ..." * (len(days) > 5)
    events = ("1 event" if count == 1 else f"{count:,} events") + (
        f" of the table {table!r}" if table else ""
    )
    return [f"Left out {events} dated far from the rest of the log: {dates}."]


def _outage_notes(table: str, gaps: Sequence[tuple[int, int]]) -> list[str]:
    return [
        f"There are no events {f'in the table {table!r}' if table else 'at all'} from {format_time(start)} to "
        f"{format_time(end - DAY)} ({(end - start) // DAY} days), which looks like an outage or a closure."
        for start, end in gaps
    ]
