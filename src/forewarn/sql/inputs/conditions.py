"""A saved condition on rows, such as `status = 'Paid'`, with each column read as Python reads it."""

import re
from collections.abc import Sequence

from sqlglot import exp

from forewarn.columns.dates import parse_time
from forewarn.errors import InputError
from forewarn.io.matching import matching
from forewarn.logs.conditions import ARITHMETIC, ISO_TIME, compared_with, name_of, parse_condition
from forewarn.sql.inputs.cells import Cells, instant
from forewarn.sql.syntax.expressions import Sql


def condition(
    cells: Cells, text: str, columns: Sequence[str], timezone: str = "UTC", zoned: Sequence[str] = ()
) -> Sql:
    """The condition over the user's table. `columns` are its known names, of which `zoned` have a zone."""
    dialect, tree = cells.dialect, exp.paren(parse_condition(text, "--where"))
    for division in tree.find_all(exp.Div):
        division.set("typed", False)
    if dialect.name == "sqlite":
        for like in list(tree.find_all(exp.Like)):
            _match_case(like, text)
    uses = [(column, compared_with(column)) for column in tree.find_all(exp.Column)]
    readings: list[tuple[Sql, Sql]] = []
    for column, others in uses:
        name = matching(name_of(column), columns) or name_of(column)
        moments = [other for other in others if other.is_string and ISO_TIME.fullmatch(other.name)]
        if moments:
            readings.append((column, cells.clock(name, timezone if name in zoned else None)))
            readings += [(moment, instant(dialect, parse_time(moment.name, timezone))) for moment in moments]
        else:
            readings.append((column, _read(cells, name, column, others)))
    for node, reading in readings:
        node.replace(exp.paren(reading, copy=False))
    return tree


def _read(cells: Cells, name: str, column: Sql, others: list[Sql]) -> Sql:
    """A column as whatever it is compared with. Beside another column or in a function it keeps its type."""
    dialect, cell, parent = cells.dialect, cells.source(name), column.parent
    while isinstance(parent, exp.Paren):
        parent = parent.parent
    if (
        parent is None
        or isinstance(parent, exp.Connector | exp.Not)
        or any(isinstance(o, exp.Boolean) for o in others)
    ):
        word = dialect.fill("LOWER(x)", dialect.form("text", cell))
        truth = "CASE WHEN word IN ('y', 'yes') THEN TRUE WHEN word IN ('n', 'no') THEN FALSE ELSE x <> 0 END"
        return dialect.fill(truth, dialect.form("number", cell), word=word)
    if isinstance(parent, exp.Mod):
        return cell
    if isinstance(parent, ARITHMETIC) or any(o.is_number or isinstance(o, ARITHMETIC) for o in others):
        return dialect.fill("CASE WHEN ABS(x) < most THEN x END", dialect.form("number", cell), most=1e308)
    if isinstance(parent, exp.Like | exp.ILike | exp.Glob) or any(
        o.is_string or isinstance(o, exp.Null) for o in others
    ):
        return dialect.fill("NULLIF(x, '')", exp.cast(cell, "text"))
    return cell


def _match_case(like: exp.Like, text: str) -> None:
    """SQLite's LIKE ignores case, and its GLOB does not."""
    if not like.expression.is_string or isinstance(like.parent, exp.Escape):
        raise InputError(
            f"SQLite cannot apply the LIKE of {text!r} as training did. Choose another --dialect."
        )
    pattern = re.sub(r"[*?\[]", r"[\g<0>]", like.expression.name).replace("%", "*").replace("_", "?")
    glob = exp.Glob(this=like.this, expression=exp.Literal.string(pattern))
    like.replace(exp.Not(this=glob) if like.args.get("negate") else glob)
