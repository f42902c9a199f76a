"""A query as a chain of named stages, kept within the engine's limits."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from sqlglot import exp

from forewarn.errors import InputError
from forewarn.sql.syntax.expressions import LONGEST_LIST, Dialect, Sql, column, quoted
from forewarn.sql.syntax.statements import Stage, in_pieces, statements

_TYPES = {str: "STRING", int: "INT64", float: "FLOAT64"}
_JOINS_PER_STAGE = 30
"""SQLite joins at most 64 tables at once."""


class Names:
    """Aliases that stay distinct where an engine ignores case or cuts long names."""

    def __init__(self, dialect: Dialect, taken: Iterable[str] = ()) -> None:
        self._most, self._plain = dialect.engine.most_name_bytes, dialect.name == "bigquery"
        self._taken = {name.casefold() for name in ("source", *taken)}
        self._given: dict[Hashable, str] = {}

    def fresh(self, wanted: str) -> str:
        if self._plain:  # BigQuery forbids most punctuation in a column's name
            wanted = re.sub(r"^(?=\d)|\W", "_", wanted, flags=re.ASCII)
        spelled = " ".join(wanted.replace("${", "_{").split()).encode()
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
    key: Sql | None
    """The canonical text of the first identifier."""
    worth: Sql | None
    later: Sequence[dict[str, Sql]] = ()
    """For each further horizon, the columns that differ from the first's."""


class Stages:
    def __init__(self, dialect: Dialect, tables: Iterable[exp.Table]) -> None:
        self.dialect = dialect
        self._names = Names(dialect, (table.name for table in tables))
        self._stages: list[Stage] = []
        self._widths: dict[str, int] = {}

    def fresh(self, name: str) -> str:
        """A name for a stage that has to know its own."""
        return self._names.fresh(f"fw_{name}")

    def add(self, name: str, comment: str, *bodies: exp.Select) -> str:
        """A stage with the rows of all the `bodies`. Returns its name, which is made unique."""
        return self.add_as(self.fresh(name), comment, *bodies)

    def add_as(self, name: str, comment: str, *bodies: exp.Select) -> str:
        self._widths[name] = self._width(bodies[0])
        self._stages.append(self._written(name, comment, bodies))
        return name

    def constants(
        self, name: str, comment: str, columns: Sequence[str], rows: Sequence[Sequence[str | float]]
    ) -> str:
        """A stage with the `rows`. There must be at least one and, for BigQuery, at least two columns."""
        heads = [self.dialect.text(quoted(head)) for head in columns]
        renamed = ", ".join(f"column{place} AS {head}" for place, head in enumerate(heads, 1))
        typed = ", ".join(f"{head} {_TYPES[type(cell)]}" for head, cell in zip(heads, rows[0]))
        lines = (f"({', '.join(self.dialect.literal(cell, exactly=True) for cell in row)})" for row in rows)
        queries = [
            self.dialect.engine.constants.format(
                rows=",\n".join(piece), names=", ".join(heads), renamed=renamed, typed=typed
            )
            for piece in in_pieces(lines, LONGEST_LIST)
        ]
        self._stages.append(Stage(name := self.fresh(name), comment, queries))
        self._widths[name] = len(columns)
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

    def statements(self, heading: Sequence[str], last: exp.Select) -> list[str]:
        return statements(self.dialect, heading, self._stages, self._written("", "", [last]))

    def _written(self, name: str, comment: str, bodies: Sequence[exp.Select]) -> Stage:
        reads = {table.name for body in bodies for table in body.find_all(exp.Table)} & self._widths.keys()
        return Stage(name, comment, ["\nUNION ALL\n".join(map(self.dialect.text, bodies))], frozenset(reads))

    def _width(self, body: exp.Select) -> int:
        source = body.args["from_"].name
        width = sum(self._widths[source] if item.is_star else 1 for item in body.expressions)
        if width > (most := self.dialect.engine.most_columns or width):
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
