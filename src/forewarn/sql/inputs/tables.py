"""From a wide table to a model's base columns."""

from collections.abc import Collection

from sqlglot import exp

from forewarn.fitted.inputs.export_date import TOP, ExportDate
from forewarn.fitted.inputs.table import TableInputs
from forewarn.sql.inputs.cells import Cells
from forewarn.sql.inputs.conditions import condition
from forewarn.sql.syntax.expressions import Sql, column, named
from forewarn.sql.syntax.stages import Base, Lookup, Names, Stages, select


def table_base(
    stages: Stages,
    inputs: TableInputs,
    names: Collection[str],
    table: exp.Table,
    day: int | None,
    worth: str | None,
) -> Base:
    """`day` is that of the table's export, counted from 1970. By default it is told from the table's dates.

    SQL keeps no order of rows, so without an identifier a row is told by the columns that are read.
    """
    dialect, used = stages.dialect, inputs.trimmed(names)
    cells, known = (
        Cells(dialect, inputs.headers),
        [*dict.fromkeys(c.source for c in inputs.columns), *inputs.identifiers],
    )
    columns = {described.name: cells.table_column(described) for described in used.columns}
    identifiers = {name: cells.raw(name) for name in inputs.identifiers or [c.source for c in used.columns]}
    key = cells.identifier(inputs.identifiers[0]) if inputs.identifiers else None
    money = cells.worth(worth) if worth else None
    dated = cells.table_column(used.export.column) if used.export and day is None else None
    met = [condition(cells, inputs.where, known)] if inputs.where else []
    body = select(cells.converted or [dialect.fill("1 AS one")], table, met)
    stage = stages.add("table", "The rows and columns that are read", body)
    now = dialect.value(day or 0) if dated is None else dated
    if dated is not None and used.export and not used.export.by_row:
        alias = Names(dialect, (item.alias_or_name for item in cells.converted)).fresh("export_day")
        stage, now = _with_export_day(stages, stage, used.export, dated, alias), column(alias)
    ages = [described.name for described in used.columns if described.part == "age"]
    columns |= {name: dialect.fill("x - y", now, y=columns[name]) for name in ages}
    return Base(stage, identifiers, columns, key, money)


def _with_export_day(stages: Stages, stage: str, export: ExportDate, days: Sql, alias: str) -> str:
    fill = stages.dialect.fill
    body = select([named(days.copy(), "days")], stage, [fill("x IS NOT NULL", days)]).distinct()
    latest = stages.add(
        "latest_dates", "", body.order_by(exp.Ordered(this=column("days"), desc=True)).limit(TOP)
    )
    moved = fill("MIN(x) - y", column("days"), y=export.mark)
    day = fill("y + CASE WHEN x > leeway THEN x ELSE 0 END", moved, y=export.day, leeway=export.leeway)
    comment = f"The day of the export, judged by how far {export.column.source} has moved on since training"
    found = stages.add("export", comment, select([named(day, alias)], latest))
    return stages.joined(stage, "dated", "", [Lookup(found, exp.true(), [alias])])
