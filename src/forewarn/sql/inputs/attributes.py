"""From a customer table to each customer's attributes at the cutoff."""

from sqlglot import exp

from forewarn.columns.roles import DATE
from forewarn.features.attributes import AttributeSchema
from forewarn.sql.inputs.cells import Cells, instant
from forewarn.sql.inputs.measures import CUSTOMER, same_customer
from forewarn.sql.syntax.expressions import Sql, column, named
from forewarn.sql.syntax.stages import Lookup, Names, Stages, select


def attribute_lookup(
    stages: Stages,
    schema: AttributeSchema,
    table: exp.Table,
    cutoff: Sql,
    zone: str | None,
    names: Names,
    worth: str | None,
) -> Lookup:
    """It has the schema's columns in order, and then the column `worth` if one is named."""
    dialect, cells = stages.dialect, Cells(stages.dialect, schema.headers)
    key, columns = cells.identifier(schema.customer), []
    for described in schema.columns:
        value = cells.table_column(described)
        if described.role == DATE:
            value = dialect.fill(
                "y - x", value, y=dialect.form("days between", instant(dialect, 0), later=cutoff)
            )
        columns.append(named(value, names.fresh(described.name)))
    if worth:
        columns.append(named(cells.worth(worth), names.fresh("worth")))
    since = cells.time(schema.as_of, zone) if schema.as_of else key
    known = [dialect.fill("x < y", since, y=cutoff)] if schema.as_of else []
    place = dialect.fill("ROW_NUMBER() OVER (PARTITION BY x ORDER BY since DESC)", key, since=since)
    rows = stages.add("customer_table", "", select(cells.converted, table))
    body = select([named(key, CUSTOMER), named(place, "place"), *columns], rows, known)
    stage = stages.add("attributes", "Place 1 is a customer's latest row before the cutoff", body)
    on = same_customer(stage).and_(column("place", stage).eq(1))
    return Lookup(stage, on, [item.alias_or_name for item in columns])
