"""Which features to compute for a log: every window where that is few enough, else the likeliest."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np
from msgspec import structs

from forewarn.columns.durations import DAY, grain, parse_duration
from forewarn.errors import InputError, check_choice
from forewarn.features.measures import (
    ANY,
    COUNTS,
    MEASURES,
    STATISTICS,
    SUMMARIES,
    TEXTS,
    Feature,
    Stream,
    stream_of,
    table_stream,
)
from forewarn.limits import LIMITS, check_limit
from forewarn.logs.reading import Log
from forewarn.logs.schema import TableSchema
from forewarn.spec.types import Length, Names

_LAST_EVENTS = (1, 3, 10, 30)
_HALF_LIVES = 20
"""An event older than this many half-lives weighs under a millionth, and is not read."""


Edges = str | Iterable[Length]


@dataclass(frozen=True)
class Menu:
    """What features can be made of. `streams` are the overall ones; `types` come commonest first."""

    streams: list[Stream]
    types: list[Stream]
    values: Sequence[str]
    texts: Sequence[str]
    order: str | None
    edges: list[int]
    horizon: int
    lookback: int
    keys: Collection[str] = ()
    """The text columns that identify a user. They are counted, but their values say nothing of others."""
    habits: bool = True
    """Whether the events' timing is of interest, as it is not where they only fill in a column."""

    def features(self, stream: Stream, measure: str, windows: Sequence[tuple[int, int]]) -> Iterator[Feature]:
        """The measure over each window, column and scale that applies to it."""
        horizon, lookback = self.horizon, self.lookback
        if not (self.habits or measure in (*STATISTICS, *TEXTS, "last", "recency")):
            return
        if measure in COUNTS or measure in STATISTICS or measure in ("share", "distinct", "per_distinct"):
            for column in self._columns(stream, measure):
                yield from (Feature(stream, measure, far, near, column) for near, far in windows)
        elif measure in SUMMARIES or measure in TEXTS:
            yield from (
                Feature(stream, measure, lookback, 0, column) for column in self._columns(stream, measure)
            )
        elif measure == "last":
            for column in self.values:
                yield from (Feature(stream, measure, lookback, 0, column, events=n) for n in _LAST_EVENTS)
        elif measure in ("decayed", "decayed_days"):
            for half_life in sorted({_rounded(horizon * share, horizon) for share in (0.25, 1, 4)}):
                yield Feature(stream, measure, min(lookback, _HALF_LIVES * half_life), scale=half_life)
        elif measure == "trend":
            recent = sorted({_rounded(horizon / 4, horizon), horizon})
            yield from (Feature(stream, measure, 4 * scale, scale=scale) for scale in recent)
        else:
            for scale in sorted({_rounded(horizon * share, horizon) for share in (0.5, 1)}):
                yield Feature(stream, measure, 8 * scale, scale=scale)

    def _columns(self, stream: Stream, measure: str) -> Sequence[str | None]:
        if measure == "orders":
            return [self.order] if self.order else []
        if measure in TEXTS or measure == "per_distinct":
            counted = measure.endswith("distinct")
            return [
                text
                for text in self.texts
                if stream == self.streams[0] and (counted or text not in self.keys)
            ]
        if measure == "share":
            return [None] if stream not in self.streams else []
        return self.values if measure in STATISTICS else [None]


def menus_for(
    log: Log, horizon: int | None, windows: Edges | None, activity: Stream = ANY, repeats: bool = True
) -> list[Menu]:
    """One for a log. For several tables: one of all activity, one for each table, and one for each column
    whose values are known later than their rows.

    Without `repeats`, a log of one event type has one stream, where `any` would say the same.
    """
    census, schema = log.census, log.schema
    span = census.end - census.start
    horizon = horizon or (30 * DAY if span >= 180 * DAY else 7 * DAY)
    lookback = max(2, -(-2 * span // (365 * DAY))) * 365 * DAY
    edges = _default_edges(horizon, span) if windows is None else _given_edges(windows)
    counts = census.type_counts
    commonest = sorted(counts, key=lambda name: (-counts[name], name))
    keys = [table.column_name(key) for table in schema.tables if table.link for key in table.link.on]
    if any(table.name for table in schema.tables):
        overall = Menu([activity], [], [], [], None, edges, horizon, lookback, keys)
        return [
            overall,
            *(menu for table in schema.tables for menu in _table_menus(overall, table, commonest)),
        ]
    types = [stream_of(name) for name in commonest if schema.event]
    streams = types if not repeats and len(types) == 1 else list(dict.fromkeys([activity, ANY]))
    others = [stream for stream in types if stream not in streams]
    values, texts = sorted(schema.values), sorted(schema.texts)
    return [Menu(streams, others, values, texts, schema.order, edges, horizon, lookback, keys)]


def _table_menus(overall: Menu, table: TableSchema, commonest: list[str]) -> Iterator[Menu]:
    if table.scheduled:
        return
    name, own, whole = table.name, table.schema, table_stream(table.name)
    types = [table_stream(name, each) for each in commonest if whole.holds(each)]

    def menu(stream: Stream, wanted: Collection[str]) -> Menu:
        values, texts = (
            [f"{name}.{c}" for c in sorted(kind) if c in wanted] for kind in (own.values, own.texts)
        )
        return replace(overall, streams=[stream], values=values, texts=texts)

    at_once = menu(whole, {*own.values, *own.texts} - set(table.known))
    yield replace(at_once, types=types if len(types) > 1 else [], order=own.order and f"{name}.{own.order}")
    for column in sorted(table.known):
        yield replace(menu(table_stream(name, f"{name}:{column}"), [column]), habits=False)


def _rounded(length: float, horizon: int) -> int:
    return max(1, round(length / grain(horizon))) * grain(horizon)


def _default_edges(horizon: int, span: int) -> list[int]:
    """Doubling from an eighth of the horizon, for as far back as the log's later cutoffs can see."""
    edges = {_rounded(horizon * 2.0**power, horizon) for power in range(-3, 4)}
    return [0, *sorted(edge for edge in edges if edge <= max(horizon, span - horizon))]


def _given_edges(windows: Edges) -> list[int]:
    given = windows.split(",") if isinstance(windows, str) else windows
    edges = sorted({parse_duration("--windows", edge, zero=True) for edge in given})
    if len(edges) < 2:
        raise InputError("--windows needs two edges or more, such as 0,7,14.")
    return edges


def every_feature(menus: list[Menu], measures: Names | None) -> list[Feature]:
    """Each measure of each stream over every pair of edges."""
    names = measures.split(",") if isinstance(measures, str) else MEASURES if measures is None else measures
    names = list(dict.fromkeys(name.strip() for name in names))
    for name in names:
        check_choice("--measures", name, MEASURES)
    remedy = "Give fewer --windows, --measures or --value columns."
    edges = menus[0].edges
    check_limit("candidate features", len(edges) * (len(edges) - 1) // 2, remedy)
    pairs = list(combinations(edges, 2))
    made = (
        f
        for menu in menus
        for stream in menu.streams + menu.types
        for name in names
        for f in menu.features(stream, name, pairs)
    )
    features = list(dict.fromkeys(islice(made, 10 * LIMITS["candidate features"])))
    check_limit("candidate features", len(features), remedy)
    if not features:
        raise InputError(
            f"The log has no column that {', '.join(names)} applies to. Name one with --value or --order."
        )
    return _distinctly_named(features)


def likeliest_features(menus: list[Menu], most: int, repeats: bool = True) -> list[Feature]:
    """Up to `most` features, shared among the menus so that no table crowds out the rest."""
    # A menu's claim grows with its columns and event types, but ever more slowly.
    claims = np.array(
        [(menu.habits + 2 * len(menu.values) + len(menu.texts) + len(menu.types)) ** 0.5 for menu in menus]
    )
    shares = np.maximum(most * claims / claims.sum(), 1).astype(int)
    chosen = (
        feature for menu, share in zip(menus, shares) for feature in _likeliest(menu, int(share), repeats)
    )
    return _distinctly_named(list(dict.fromkeys(chosen)))


def relative_features(menus: list[Menu], sizes: Sequence[str]) -> list[Feature]:
    """Each table's recent activity for the size of the account, such as usage per seat."""
    return [
        structs.replace(feature, per=size)
        for menu in menus
        if menu.habits and menu.streams[0].table
        for feature in menu.features(menu.streams[0], "decayed", [])
        for size in sizes
    ]


def _likeliest(menu: Menu, most: int, repeats: bool) -> list[Feature]:
    """Without `repeats`, no rates, which are counts in other units."""
    chosen: dict[Feature, None] = {}
    for streams, measures, windows, room in _tiers(menu):
        names = [name for name in measures if repeats or name != "rate"]
        made = (f for stream in streams for name in names for f in menu.features(stream, name, windows))
        fresh = (feature for feature in made if feature not in chosen)
        chosen |= dict.fromkeys(islice(fresh, int(room * (most - len(chosen)))))
    order = {stream: place for place, stream in enumerate(menu.streams + menu.types)}
    return sorted(chosen, key=lambda feature: order[feature.stream])


def _tiers(menu: Menu) -> list[tuple[list[Stream], list[str], list[tuple[int, int]], float]]:
    """Streams, measures and windows by falling use, and the share of the room that each may take."""
    pairs = list(combinations(menu.edges, 2))
    whole = [(menu.edges[0], menu.lookback)]
    recent = [pair for pair in pairs if pair[0] == menu.edges[0]]
    few = [pair for pair in recent if pair[1] in (menu.horizon, 4 * menu.horizon)] or recent[-1:]
    habits = [*SUMMARIES, "decayed", "decayed_days", "trend", "periods", "regularity"]
    everything = menu.streams + menu.types
    return [
        (menu.streams, ["recency", "count", "decayed"], few, 1),
        (menu.streams[:1], ["last"], whole, 0.5 if menu.streams[0].table else 0.1),
        (
            menu.streams,
            [*habits, "active_days", "count", "orders"],
            recent + whole,
            0.4 if menu.streams[0].table and menu.habits else 1,
        ),
        (menu.streams, ["sum"], recent + whole, 0.3),
        (menu.streams, ["mean", "max", "std", *TEXTS, "per_distinct"], few + whole, 0.3),
        (menu.types, ["recency", "count", "share"], few + whole, 0.8),
        (menu.streams, ["active_days", "count"], pairs, 1),
        (menu.types, ["decayed", "decayed_days", "trend", "count", "sum"], recent, 1),
        (everything, ["count", "active_days", "orders", *habits], pairs, 1),
        (everything, list(MEASURES), pairs, 1),
    ]


def _distinctly_named(features: list[Feature]) -> list[Feature]:
    name, count = Counter(feature.name for feature in features).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"Two features would be named {name!r}. Rename the event type or column in that name."
        )
    return features
