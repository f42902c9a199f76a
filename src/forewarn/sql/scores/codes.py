"""Indicators, response codes, counts and recurring values. A category is its text, and null if missing."""

from collections.abc import Mapping, Sequence
from math import isnan

import numpy as np

from forewarn.fitted.derived import PAIR_STRIDE, Derived, Tally
from forewarn.sql.syntax.expressions import Sql, column
from forewarn.sql.syntax.stages import Lookup, Names, Stages

_UNSEEN = " unseen"
"""No canonical text starts with a space."""


class Codes:
    """The values read the stage of features, once `lookups` are joined to it."""

    def __init__(self, stages: Stages, names: Names, levels: Mapping[str, Sequence[str]]) -> None:
        self.stages, self.dialect, self.names, self.levels = stages, stages.dialect, names, levels
        self.lookups: list[Lookup] = []

    def values(self, wanted: Sequence[Derived], tallies: Sequence[Tally]) -> dict[str, Sql]:
        made = {one.name: self._indicator(one) for one in wanted if one.kind == "is"}
        for tally in tallies:
            if tallied := [one for one in wanted if one.sources == tally.sources and one.kind != "is"]:
                made |= self._looked_up(tally, tallied)
        return made

    def _source(self, name: str) -> Sql:
        value = column(self.names[name], "source")
        return self.dialect.fill("COALESCE(x, '')", value) if name in self.levels else value

    def _indicator(self, derived: Derived) -> Sql:
        (name,) = derived.sources
        template = "CASE WHEN x = level THEN 1 ELSE 0 END"
        return self.dialect.fill(template, self._source(name), level=self.levels[name][derived.place])

    def _looked_up(self, tally: Tally, wanted: Sequence[Derived]) -> dict[str, Sql]:
        fill, source = self.dialect.fill, self._source(tally.sources[0])
        tables = [(tally.codes[one.place] if one.kind == "code" else tally.counts).tolist() for one in wanted]
        aliases = [self.names.fresh(f"{one.name} in training") for one in wanted]
        keys = list(zip(*map(self._spelled, tally.sources, _parts(tally))))
        joined = any(key != (None,) for key in keys)
        if joined:
            self._join(tally, keys, dict(zip(aliases, tables)))
        made = {}
        for one, alias, table in zip(wanted, aliases, tables):
            otherwise = self.dialect.value(table[-1])
            if (None,) in keys:  # null joins nothing
                missing = table[keys.index((None,))]
                otherwise = fill("CASE WHEN x IS NULL THEN a ELSE b END", source, a=missing, b=otherwise)
            made[one.name] = (
                fill("COALESCE(x, otherwise)", column(alias), otherwise=otherwise) if joined else otherwise
            )
            if one.kind == "recurring":
                recurs = "CASE WHEN seen >= fewest THEN x END"
                made[one.name] = fill(recurs, source, seen=made[one.name], fewest=one.place)
        return made

    def _spelled(self, name: str, keys: np.ndarray) -> list[str | float | None]:
        if name not in self.levels:
            return [None if isnan(key) else key for key in keys.tolist()]
        texts = (*self.levels[name], _UNSEEN)
        return ["" if isnan(key) else texts[int(key)] for key in keys.tolist()]

    def _join(self, tally: Tally, keys: list[tuple], tables: dict[str, list[float]]) -> None:
        heads = [self.names.fresh("key") for _ in tally.sources]
        rows = [(*key, *values) for key, *values in zip(keys, *tables.values()) if key != (None,)]
        comment = f"{' and '.join(tally.sources)} in training"
        stage = self.stages.constants("seen", comment, [*heads, *tables], rows)
        first, *rest = (
            column(head, stage).eq(self._key(name, set(seen)))
            for head, name, seen in zip(heads, tally.sources, zip(*keys))
        )
        self.lookups.append(Lookup(stage, first.and_(*rest), list(tables)))

    def _key(self, name: str, seen: set[str]) -> Sql:
        """Where training itself met values that are not levels, all such values share one row."""
        value = self._source(name)
        if _UNSEEN not in seen:
            return value
        known = self.dialect.among(value, sorted({*self.levels[name], *(seen & {""})}))
        return self.dialect.fill("CASE WHEN known THEN x ELSE other END", value, known=known, other=_UNSEEN)


def _parts(tally: Tally) -> list[np.ndarray]:
    """The keys of each source, undoing `pair_keys`."""
    return (
        [part - 1 for part in np.divmod(tally.keys, PAIR_STRIDE)] if len(tally.sources) == 2 else [tally.keys]
    )
