"""SQLGlot expressions for one engine. Users' names and values enter only as quoted nodes."""

import re
from collections.abc import Iterable
from functools import cache

from sqlglot import exp, parse_one

from forewarn.errors import InputError, check_choice
from forewarn.sql.dialects import FORMS

Sql = exp.Expr
Value = Sql | str | float

_TABLE_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*'


class Dialect:
    def __init__(self, name: str) -> None:
        check_choice("--dialect", name, FORMS)
        self.name, self.forms = name, FORMS[name]

    def form(self, name: str, x: Value | None = None, **holes: Value) -> Sql:
        """One of the engine's own forms."""
        return self.fill(self.forms[name], x, **holes)

    def fill(self, template: str, x: Value | None = None, **holes: Value) -> Sql:
        """The template with copies of the values in place of its bare column names."""
        values = holes if x is None else holes | {"x": x}
        whole = exp.Paren(this=_parsed(template, self.name).copy())
        for hole in [column for column in whole.find_all(exp.Column) if column.name in values]:
            value = self.value(values[hole.name])
            operand = isinstance(hole.parent, exp.Binary | exp.Neg | exp.Not | exp.In | exp.AtTimeZone)
            compound = isinstance(value, exp.Binary | exp.AtTimeZone)
            hole.replace(exp.Paren(this=value) if operand and compound else value)
        return whole.this.pop()

    def value(self, value: Value) -> Sql:
        if isinstance(value, Sql):
            return value.copy()
        if isinstance(value, str):
            return self._string(value)
        text = str(value) if isinstance(value, int) else repr(float(value))
        # Without an exponent these engines read a decimal, whose arithmetic rounds or overflows.
        if self.name in ("duckdb", "spark") and "." in text and "e" not in text:
            text = text.removesuffix(".0") + "e0"
        return _number(text)

    def exactly(self, value: str | float) -> Sql:
        """For a test of equality. SQLite can read a float's shortest spelling as its neighbour."""
        if self.name == "sqlite" and isinstance(value, float) and not value.is_integer():
            return _number(f"{value:.18g}")
        return self.value(value)

    def among(self, x: Sql, values: Iterable[Value]) -> Sql:
        return exp.In(this=x.copy(), expressions=[self.value(value) for value in values])

    def _string(self, text: str) -> Sql:
        if self.name == "spark" and "${" in text:  # Spark expands ${variables} even inside quotes
            pieces = re.split(r"(?<=\$)(?=\{)", text)
            return exp.Anonymous(this="CONCAT", expressions=list(map(exp.Literal.string, pieces)))
        return exp.Literal.string(text)

    def source(self, name: str) -> Sql:
        """A column of the user's table. Unqualified, SQLite would read a missing one as a string."""
        return exp.Column(this=self._identifier(name), table=exp.to_identifier("source"))

    def table(self, name: str) -> exp.Table:
        """`events`, `shop.events`, or `"a.b"` for a name with a dot in it."""
        if not re.fullmatch(rf"(?:{_TABLE_PART})(?:\.(?:{_TABLE_PART})){{0,2}}", name):
            raise InputError(f"{name!r} is not a table's name. Write it as events or as shop.events.")
        parts = [
            part[1:-1].replace(part[0] * 2, part[0]) if part[0] in '"`' else part
            for part in re.findall(_TABLE_PART, name)
        ]
        places = dict(zip(("this", "db", "catalog"), map(self._identifier, reversed(parts))))
        return exp.Table(**places, alias=exp.TableAlias(this=exp.to_identifier("source")))

    def _identifier(self, name: str) -> exp.Identifier:
        if self.name == "spark" and "${" in name:
            raise InputError(f"Spark would read part of the name {name!r} as a variable. Rename it.")
        return quoted(name)


def _number(text: str) -> Sql:
    """Spelled as given, where `Literal.number` would respell a negative one."""
    size = exp.Literal(this=text.removeprefix("-"), is_string=False)
    return exp.Neg(this=size) if text.startswith("-") else size


@cache
def _parsed(template: str, dialect: str) -> Sql:
    return parse_one(template, dialect=dialect)


def quoted(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def column(name: str, table: str | None = None) -> Sql:
    return exp.Column(this=quoted(name), table=table and exp.to_identifier(table))


def named(value: Sql, name: str, comment: str = "") -> Sql:
    same = isinstance(value, exp.Column) and value.name == name
    return commented(value.copy() if same else exp.Alias(this=value, alias=quoted(name)), comment)


def commented(node: Sql, comment: str) -> Sql:
    node.comments = [harmless(comment)] if comment else None
    return node


def harmless(comment: str) -> str:
    """One line that neither opens nor closes a comment, nor holds a variable of Spark's."""
    line = "".join(letter if letter.isprintable() else " " for letter in comment)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\$)(?=\{)", " ", line)
