"""From a table of subscriptions to each customer's current one, as `Contracts` finds it.

Times here are microseconds since 1970, held as doubles, which are exact until the year 2255.
"""

from collections.abc import Sequence

from sqlglot import exp

from forewarn.columns.durations import DAY
from forewarn.columns.tables import TableColumn
from forewarn.sql.inputs.cells import Cells, microseconds
from forewarn.sql.inputs.conditions import condition
from forewarn.sql.inputs.measures import CUSTOMER, same_customer
from forewarn.sql.inputs.renewals import days_to_renewal, month_number
from forewarn.sql.syntax.expressions import Sql, column, named
from forewarn.sql.syntax.stages import Lookup, Names, Stages, everything, select
from forewarn.subscriptions.schema import SubscriptionSchema

_NEVER = 1e19
_EARLIER = "PARTITION BY customer_key ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND"
_SPELL = "PARTITION BY customer_key, spell"
_STEPS = {
    "Whether a row starts a new spell, is live, and is open": {
        "breaks": f"CASE WHEN starts <= MAX(ends) OVER ({_EARLIER} 1 PRECEDING) + grace THEN 0 ELSE 1 END",
        "is_live": "CASE WHEN ends >= cutoff THEN 1 ELSE 0 END",
        "is_open": "CASE WHEN ends >= cutoff AND noticed >= cutoff THEN 1 ELSE 0 END",
    },
    "A spell is a run of rows without a break": {"spell": f"SUM(breaks) OVER ({_EARLIER} CURRENT ROW)"},
    "Choice 1 is the latest open row, or else the latest live one, or else the latest": {
        "choice": "ROW_NUMBER() OVER (PARTITION BY customer_key ORDER BY is_live + is_open DESC, place DESC)",
        "first_start": "MIN(starts) OVER (PARTITION BY customer_key)",
        "live_rows": "SUM(is_live) OVER (PARTITION BY customer_key)",
        "open_rows": "SUM(is_open) OVER (PARTITION BY customer_key)",
        "live_amount": "SUM(is_live * amount) OVER (PARTITION BY customer_key)",
        "spell_start": f"MIN(starts) OVER ({_SPELL})",
        "spell_month": f"MIN(start_month) OVER ({_SPELL})",
        "changed": f"DENSE_RANK() OVER ({_SPELL} ORDER BY starts) - 1",
        "amount_before": f"LAG(amount) OVER ({_SPELL} ORDER BY place)",
        "first_amount": f"FIRST_VALUE(amount) OVER ({_SPELL} ORDER BY place)",
    },
}
_OF_LIVE = {
    "tenure": "(now - spell_start) / 864e8",
    "since_change": "(now - starts) / 864e8",
    "changes": "changed",
    "amount": "CASE WHEN amount IS NOT NULL THEN live_amount END",
    "amount_change": "CASE WHEN amount_before > 0 THEN amount / amount_before END",
    "amount_growth": "CASE WHEN first_amount > 0 THEN amount / first_amount END",
}
_MEASURES = {name: f"CASE WHEN live_rows > 0 THEN {formula} END" for name, formula in _OF_LIVE.items()} | {
    "age": "(now - first_start) / 864e8",
    "spells": "spell - is_live",
    "live": "COALESCE(live_rows, 0)",
    "notice": "COALESCE(live_rows - open_rows, 0)",
}


class CurrentSubscriptions:
    """Its expressions read a stage of customers to which `lookup` has been joined."""

    def __init__(
        self,
        stages: Stages,
        schema: SubscriptionSchema,
        table: exp.Table,
        cutoff: Sql,
        names: Names,
        worth: str | None = None,
    ) -> None:
        """`names` gives aliases that are free in the stage of customers. `worth` is a column to carry."""
        self.stages, self.dialect, self.schema, self._cutoff = stages, stages.dialect, schema, cutoff
        self._names, self._worth = names, worth
        stage = self._rows(table, worth)
        holes: dict[str, Sql | float] = {
            "cutoff": microseconds(self.dialect, cutoff),
            "grace": float(schema.grace),
        }
        for comment, formulas in _STEPS.items():
            stage = self._add(
                stage, comment, {n: self._fill(formula, **holes) for n, formula in formulas.items()}
            )
        first = column(self._alias("choice"), stage).eq(1)
        self.lookup = Lookup(stage, same_customer(stage).and_(first), list(self._aliases.values()))

    @property
    def is_open(self) -> Sql:
        return self._fill("open_rows > 0")

    @property
    def worth(self) -> Sql:
        """The total amount of the live rows or, for another column, the current row's value."""
        if self._worth != self.schema.amount:
            return self._fill("worth")
        return self._fill("CASE WHEN x < 0 THEN 0 ELSE x END", x=self._fill(_MEASURES["amount"]))

    def columns(self, ahead: int = 0) -> dict[str, Sql]:
        """Every base column, with the clocks read `ahead` of the cutoff."""
        dialect, fill = self.dialect, self._fill
        then = dialect.form("earlier", self._cutoff, hours=-ahead // (DAY // 24)) if ahead else self._cutoff
        now = microseconds(dialect, then)
        measures = {name: fill(formula, now=now) for name, formula in _MEASURES.items()}
        terms = (fill(name) for name in ("spell_start", "spell_month", "term_months", "term_days"))
        measures["renewal"] = days_to_renewal(dialect, now, month_number(dialect, then), *terms)
        live = {self.schema.feature("renewal"): measures.pop("renewal")}
        live |= {described.name: column(self._alias(described.name)) for described in self.schema.columns}
        return {self.schema.feature(name): value for name, value in measures.items()} | {
            name: fill("CASE WHEN live_rows > 0 THEN x END", x=value) for name, value in live.items()
        }

    def _rows(self, table: exp.Table, worth: str | None) -> str:
        dialect, schema, cells = self.dialect, self.schema, Cells(self.dialect, {})
        self._aliases: dict[str, str] = {}

        def clock(name: str) -> Sql:
            return cells.time(name, schema.timezone if name in schema.zoned else None)

        def moment(name: str | None) -> Sql:
            if name is None:
                return dialect.value(_NEVER)
            return dialect.fill("COALESCE(NULLIF(x, 0), y)", microseconds(dialect, clock(name)), y=_NEVER)

        values = {
            "starts": moment(schema.start),
            "amount": cells.number(schema.amount) if schema.amount else dialect.form("real", exp.null()),
            "term_months": self._term(cells, 0),
            "term_days": self._term(cells, 1),
            **{described.name: cells.table_column(described) for described in schema.columns},
        }
        ties = [self._order(value, schema.columns, name) for name, value in values.items()]
        key = cells.identifier(schema.customer)
        place = exp.Window(
            this=exp.RowNumber(),
            partition_by=[key.copy()],
            order=exp.Order(expressions=[one for tie in ties for one in tie if one.find(exp.Column)]),
        )
        values |= {"ends": moment(schema.end), "noticed": moment(schema.notice), "place": place}
        values["start_month"] = month_number(dialect, clock(schema.start))
        values |= {"worth": cells.worth(worth)} if worth else {}
        started = dialect.fill("x < y", values["starts"], y=microseconds(dialect, self._cutoff))
        kept = [cells.has_value(schema.customer), started]
        met = (
            [condition(cells, schema.where, known_columns(schema), schema.timezone, schema.zoned)]
            if schema.where
            else []
        )
        rows = self.stages.add("subscription_table", "", select(cells.converted, table.copy(), met))
        listed = [named(key, CUSTOMER), *(named(value, self._alias(name)) for name, value in values.items())]
        return self.stages.add(
            "subscriptions", "The rows that started before the cutoff", select(listed, rows, kept)
        )

    def _order(self, value: Sql, attributes: Sequence[TableColumn], name: str) -> list[Sql]:
        """Rows that start together are put in order by their values, with a missing number last."""
        dialect = self.dialect
        levels = next((one.levels for one in attributes if one.name == name and one.categorical), None)
        if levels is None:
            return [dialect.fill("COALESCE(x, y)", value, y=1e308)]
        text = dialect.fill("COALESCE(x, '')", value)
        seen = dialect.among(text, levels)
        return [
            dialect.form(
                "by bytes", exp.paren(dialect.fill("CASE WHEN y THEN '+' || x ELSE '' END", text, y=seen))
            )
        ]

    def _term(self, cells: Cells, part: int) -> Sql:
        """The months or the days of a row's term. Without a column of terms, it is a year."""
        dialect, schema = self.dialect, self.schema
        if schema.term is None or not schema.terms:
            return dialect.value(12 if schema.term is None and not part else 0)
        lengths = [
            exp.If(this=dialect.value(text), true=dialect.value(t[part])) for text, t in schema.terms.items()
        ]
        return exp.Case(this=cells.text(schema.term), ifs=lengths, default=dialect.value(0))

    def _add(self, stage: str, comment: str, values: dict[str, Sql]) -> str:
        listed = [named(value, self._alias(name)) for name, value in values.items()]
        return self.stages.add("subscriptions", comment, select([everything(), *listed], stage))

    def _alias(self, name: str) -> str:
        if name not in self._aliases:
            self._aliases[name] = self._names.fresh(name)
        return self._aliases[name]

    def _fill(self, template: str, **holes: Sql | float) -> Sql:
        """The template, in which a bare name is one of the columns made so far."""
        return self.dialect.fill(
            template, **{name: column(alias) for name, alias in self._aliases.items()} | holes
        )


def known_columns(schema: SubscriptionSchema) -> list[str]:
    roles = schema.customer, schema.start, schema.end, schema.notice, schema.amount, schema.term
    return list(dict.fromkeys([*filter(None, roles), *(described.source for described in schema.columns)]))
