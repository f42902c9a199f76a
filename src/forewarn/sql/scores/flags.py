"""The `flagged` column, as `Rule` decides it."""

from collections.abc import Sequence

from sqlglot import exp

from forewarn.fitted.rule import Rule
from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Dialect, Sql


def flagged(chain: Chain, rule: Rule, score: Sql, worth: Sql | None, identifiers: Sequence[Sql]) -> Sql:
    """Customers compete by score times worth, then by score, and then by their identifiers."""
    dialect, fill = chain.dialect, chain.dialect.fill
    qualifies = _qualifies(dialect, rule, score, worth)
    if not rule.ranks:
        return qualifies
    stakes = [] if worth is None else [fill("COALESCE(x * y, -1)", score, y=worth)]
    highest = [fill("-x", value) for value in (*stakes, score)]
    order = [*highest, *(dialect.form("text by bytes", one) for one in identifiers[:1]), *identifiers]
    place = exp.Window(
        this=exp.RowNumber(),
        partition_by=[qualifies.copy()] if rule.cap is not None else None,
        order=exp.Order(expressions=[value.copy() for value in order]),
    )
    ranks = chain.extend("ranks", "", {"place": place, "everyone": fill("COUNT(*) OVER ()")})
    if rule.top is not None:
        return fill("place <= x", rule.top, **ranks)
    # The small margins keep 10% of 30 at 3, however the product is rounded.
    if rule.share is not None:
        return fill("place - 1 < x * everyone - 5e-7", float(rule.share), **ranks)
    return fill(
        "y AND (place = 1 OR place <= x * everyone + 5e-7)", float(rule.cap or 0), y=qualifies, **ranks
    )


def _qualifies(dialect: Dialect, rule: Rule, score: Sql, worth: Sql | None) -> Sql:
    if (money := rule.economics) is None:
        return dialect.fill("x >= y", score, y=float(rule.threshold or 0))
    gain = dialect.fill("COALESCE(x, 0)", worth) if money.gain is None else float(money.gain)
    figures = {"saved": float(money.save_rate), "price": float(money.cost), "harm": float(money.annoyance)}
    return dialect.fill("x * saved * gain - price - (1 - x) * harm > 0", score, gain=gain, **figures)
