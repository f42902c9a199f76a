"""A query as a chain of named stages, kept within the engine's limits."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from sqlglot import exp

from forewarn.errors import InputError
from forewarn.sql.dialects import MOST_COLUMNS, MOST_NAME_BYTES
from forewarn.sql.expressions import Dialect, Sql, column, commented, harmless

_JOINS_PER_STAGE = 30
"""SQLite joins at most 64 tables at once."""


class Names:
    """Aliases that stay distinct where an engine ignores case or cuts long names."""

    def __init__(self, dialect: Dialect, taken: Iterable[str] = ()) -> None:
        self._most = MOST_NAME_BYTES.get(dialect.name, 1_000)
        self._taken = {name.casefold() for name in taken}
        self._given: dict[Hashable, str] = {}

    def fresh(self, wanted: str) -> str:
        spelled = wanted.replace("${", "$_{").encode()
        suffixes = (f"_{number}" if number > 1 else "" for number in count(1))
        names = (spelled[: self._most - len(end)].decode(errors="ignore") + end for end in suffixes)
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name

    def __getitem__(self, wanted: str) -> str:
        """The same alias each time."""
        if wanted not in self._given:
            self._given[wanted] = self.fresh(wanted)
        return self._given[wanted]


@dataclass(frozen=True)
class Lookup:
    """The `columns` of the stage's one row, if any, for which `on` holds."""

    stage: str
    on: Sql
    columns: Sequence[str]


@dataclass(frozen=True)
class Base:
    """A stage with a row for each score, and the expressions over it, by name."""

    stage: str
    identifiers: dict[str, Sql]
    columns: dict[str, Sql]


class Stages:
    def __init__(self, dialect: Dialect, tables: Iterable[exp.Table]) -> None:
        self.dialect = dialect
        self._names = Names(dialect, (table.name for table in tables))
        self._stages: list[Sql] = []
        self._widths: dict[str, int] = {}

    def add(self, name: str, comment: str, body: exp.Select) -> str:
        name = self._names.fresh(f"fw_{name}")
        self._widths[name] = self._width(body)
        # These two would otherwise paste a column's whole expression into each place that reads it.
        kept = True if self.dialect.name in ("postgres", "sqlite") else None
        stage = exp.CTE(this=body, alias=exp.TableAlias(this=exp.to_identifier(name)), materialized=kept)
        self._stages.append(commented(stage, comment))
        return name

    def constants(self, name: str, comment: str, columns: Sequence[str], rows: Iterable[list[Sql]]) -> str:
        name = self._names.fresh(f"fw_{name}")
        alias = exp.TableAlias(this=exp.to_identifier(name), columns=[column(c).this for c in columns])
        body = exp.Values(expressions=[exp.Tuple(expressions=row) for row in rows])
        self._stages.append(commented(exp.CTE(this=body, alias=alias), comment))
        return name

    def joined(self, stage: str, name: str, comment: str, lookups: Sequence[Lookup]) -> str:
        """The stage with the lookups' columns added. In their conditions it is called `source`."""
        for start in range(0, len(lookups), _JOINS_PER_STAGE):
            some = lookups[start : start + _JOINS_PER_STAGE]
            added = [column(name, lookup.stage) for lookup in some for name in lookup.columns]
            body = select([everything(), *added], stage)
            body.set("joins", [exp.Join(this=exp.table_(one.stage), side="LEFT", on=one.on) for one in some])
            stage = self.add(name, comment, body)
        return stage

    def text(self, heading: Sequence[str], last: exp.Select) -> str:
        last.set("with_", exp.With(expressions=self._stages))
        query = last.sql(self.dialect.name, pretty=True, copy=False, max_text_width=100)
        return "".join(f"/* {harmless(line)} */\n" for line in heading) + query + "\n"

    def _width(self, body: exp.Select) -> int:
        source = body.args["from_"].name
        width = sum(self._widths[source] if item.is_star else 1 for item in body.expressions)
        if width > (most := MOST_COLUMNS.get(self.dialect.name, width)):
            raise InputError(
                f"The query needs {width:,} columns, and {self.dialect.name} allows {most:,}. "
                "Export a smaller model with --use stepwise, or choose another --dialect."
            )
        return width


def everything() -> Sql:
    return exp.Column(this=exp.Star(), table=exp.to_identifier("source"))


def select(
    columns: Iterable[Sql], source: str | exp.Table, where: Iterable[Sql] = (), by: Sequence[str] = ()
) -> exp.Select:
    table = exp.table_(source, alias="source") if isinstance(source, str) else source
    body = exp.Select(expressions=list(columns)).from_(table, copy=False).where(*where, copy=False)
    return body.group_by(*map(column, by), copy=False) if by else body
