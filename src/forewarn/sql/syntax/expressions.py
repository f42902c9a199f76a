"""SQLGlot expressions for one engine. Users' names and values enter only as quoted nodes."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from sqlglot import exp, parse_one
from sqlglot.dialects.dialect import Dialect as Grammar

from forewarn.errors import InputError, check_choice
from forewarn.parallel import spans
from forewarn.sql.syntax.dialects import DUCKDB, POSTGRES, SPARK, SQLITE
from forewarn.sql.syntax.warehouses import BIGQUERY, SNOWFLAKE

Sql = exp.Expr
Value = Sql | str | float

ENGINES = {
    "duckdb": DUCKDB,
    "postgres": POSTGRES,
    "sqlite": SQLITE,
    "spark": SPARK,
    "bigquery": BIGQUERY,
    "snowflake": SNOWFLAKE,
}
LONGEST_LIST = 16_000
"""Snowflake may refuse a list of more than 16,384 values or rows."""
_OPERANDS_PER_GROUP = 40
"""SQLite allows a function 127 arguments, and an expression a depth of 1,000, to which each `+` adds one."""
_TABLE_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*'
_COMPOUND = exp.Binary | exp.Not | exp.In | exp.AtTimeZone


class Dialect:
    def __init__(self, name: str) -> None:
        check_choice("--dialect", name, ENGINES)
        self.name, self.engine, self.forms = name, ENGINES[name], ENGINES[name].forms
        self._writer = Grammar.get_or_raise(name).generator(pretty=True, max_text_width=100)

    def form(self, name: str, x: Value | None = None, **holes: Value) -> Sql:
        """One of the engine's own forms."""
        return self.fill(self.forms[name], x, **holes)

    def fill(self, template: str, x: Value | None = None, **holes: Value) -> Sql:
        """The template with copies of the values in place of its bare names."""
        values = holes if x is None else holes | {"x": x}
        whole = exp.Paren(this=_parsed(template, self.name).copy())
        for hole in [node for node in whole.find_all(exp.Column, exp.Table) if node.name in values]:
            value = self.value(values[hole.name])
            operand = isinstance(hole.parent, _COMPOUND | exp.Neg)
            hole.replace(exp.Paren(this=value) if operand and isinstance(value, _COMPOUND) else value)
        return whole.this.pop()

    def value(self, value: Value) -> Sql:
        if isinstance(value, Sql):
            return value.copy()
        if isinstance(value, str):
            return self._string(value)
        text = self.literal(value)
        return exp.Paren(this=verbatim(text)) if text.startswith("-") else verbatim(text)

    def literal(self, value: str | float, exactly: bool = False) -> str:
        """A value's text. SQLite can read a float's shortest spelling as its neighbour, unless `exactly`."""
        if isinstance(value, str):
            return self._writer.generate(self._string(value), copy=False)
        if isinstance(value, int):
            return str(value)
        text = repr(float(value))
        if self.name == "sqlite":
            return f"{value:.18g}" if exactly and not float(value).is_integer() else text
        # Without an exponent most engines read a decimal, whose arithmetic rounds or overflows.
        return self.engine.double.format(text if "e" in text else text.removesuffix(".0") + "e0")

    def among(self, x: Sql, values: Iterable[Value]) -> Sql:
        listed = [self.value(value) for value in values]
        lists = [exp.In(this=x.copy(), expressions=listed[some]) for some in spans(len(listed), LONGEST_LIST)]
        return exp.or_(*lists, copy=False) if lists else exp.false()

    def array(self, values: Iterable[Sql]) -> Sql:
        """SQLite has no arrays, and gets a table. A first row of null makes its column `column1`."""
        if self.name == "sqlite":
            return exp.Subquery(
                this=verbatim(f"VALUES (NULL), {', '.join(f'({self.text(v)})' for v in values)}")
            )
        return exp.Array(expressions=[value.copy() for value in values])

    def greatest(self, values: Sequence[Sql]) -> Sql:
        """None of the values may be null."""
        return self._extreme("MAX" if self.name == "sqlite" else "GREATEST", values)

    def least(self, values: Sequence[Sql]) -> Sql:
        """None of the values may be null."""
        return self._extreme("MIN" if self.name == "sqlite" else "LEAST", values)

    def _extreme(self, function: str, values: Sequence[Sql]) -> Sql:
        return _in_groups(
            [v.copy() for v in values], lambda some: exp.Anonymous(this=function, expressions=some)
        )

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
        parts = [self._table_part(part) for part in re.findall(_TABLE_PART, name)]
        places = dict(zip(("this", "db", "catalog"), reversed(parts)))
        return exp.Table(**places, alias=exp.TableAlias(this=exp.to_identifier("source")))

    def _table_part(self, part: str) -> exp.Identifier:
        if part[0] not in '"`':
            return self._identifier(part.upper() if self.name == "snowflake" else part)
        identifier = self._identifier(part[1:-1].replace(part[0] * 2, part[0]))
        identifier.meta["case_sensitive"] = True
        return identifier

    def _identifier(self, name: str) -> exp.Identifier:
        if self.name == "spark" and "${" in name:
            raise InputError(f"Spark would read part of the name {name!r} as a variable. Rename it.")
        if self.name == "bigquery" and re.search(r"[`\\\n\r]", name):
            raise InputError(f"BigQuery cannot have the name {name!r}. Rename it, and train again.")
        return quoted(name)

    def stored(self, name: str) -> str:
        """A name as the engine holds it. Snowflake has capitals for one that was created without quotes."""
        return name.upper() if self.name == "snowflake" and re.fullmatch(r"[a-z_][a-z0-9_]*", name) else name

    def text(self, node: Sql) -> str:
        if self.name == "snowflake":
            for name in node.find_all(exp.Identifier):
                if name.quoted and not name.meta.get("case_sensitive"):
                    name.set("this", self.stored(name.name))
        return self._writer.generate(node, copy=False)


def total(terms: Sequence[Sql]) -> Sql:
    def added(some: list[Sql]) -> Sql:
        whole = some[0]
        for term in some[1:]:
            whole = exp.Add(
                this=whole, expression=exp.Paren(this=term) if isinstance(term, exp.Add) else term
            )
        return whole

    return _in_groups([term.copy() for term in terms], added)


def _in_groups(operands: list[Sql], combine: Callable[[list[Sql]], Sql]) -> Sql:
    while len(operands) > 1:
        groups = (operands[some] for some in spans(len(operands), _OPERANDS_PER_GROUP))
        operands = [combine(group) if len(group) > 1 else group[0] for group in groups]
    return operands[0]


def verbatim(text: str) -> Sql:
    """Text that is written out as it stands. It must hold nothing of the user's that is not yet quoted."""
    return exp.Var(this=text)


@cache
def _parsed(template: str, dialect: str) -> Sql:
    return parse_one(template, dialect=dialect)


def quoted(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def column(name: str, table: str | None = None) -> Sql:
    return exp.Column(this=quoted(name), table=table and exp.to_identifier(table))


def named(value: Sql, name: str, comment: str = "") -> Sql:
    same = isinstance(value, exp.Column) and value.name == name
    item = value.copy() if same else exp.Alias(this=value, alias=quoted(name))
    item.comments = [harmless(comment)] if comment else None
    return item


def harmless(comment: str) -> str:
    """One line that neither opens nor closes a comment, nor holds a variable of Spark's."""
    line = "".join(letter if letter.isprintable() else " " for letter in comment)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\$)(?=\{)", " ", line)
