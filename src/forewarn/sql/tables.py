"""From a wide table to a model's base columns."""

from collections.abc import Collection

from sqlglot import exp

from forewarn.fitted.table_inputs import TableInputs
from forewarn.sql.cells import Cells
from forewarn.sql.stages import Base, Stages, select


def table_base(stages: Stages, inputs: TableInputs, names: Collection[str], table: exp.Table) -> Base:
    """SQL keeps no order of rows, so without an identifier a row is told by the columns that are read."""
    cells, used = Cells(stages.dialect), inputs.trimmed(names).columns
    columns = {described.name: cells.table_column(described) for described in used}
    passed = inputs.identifiers or [described.source for described in used]
    identifiers = {name: cells.raw(name) for name in passed}
    body = select(cells.converted or [stages.dialect.fill("1 AS one")], table)
    return Base(stages.add("table", "The columns that are read", body), identifiers, columns)
