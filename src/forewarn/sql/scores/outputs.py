"""From a model's margins to its predictions: probabilities, or an amount with its interval."""

from collections.abc import Sequence
from itertools import pairwise

from sqlglot import exp

from forewarn.fitted.model import FittedModel
from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Dialect, Sql, total
from forewarn.tasks import task_of

_FARTHEST = 200.0
"""Margins are clipped here, because PostgreSQL's EXP fails where it would overflow or underflow."""


def predictions(chain: Chain, model: FittedModel, use: str, margins: Sequence[Sql]) -> dict[str, Sql]:
    """The task's output columns by name, as expressions over the chain's latest stage."""
    dialect, fill, names = chain.dialect, chain.dialect.fill, task_of(model.classes).outputs
    title = "log_odds" if model.classes else "log_amount"
    named = {
        f"{title}_{n}" if len(margins) > 1 else title: dialect.form("real", m)
        for n, m in enumerate(margins, 1)
    }
    margins = list(chain.replace(title, "The sum of all that the model adds", named).values())
    if len(margins) > 1:
        top = chain.extend("highest", "", {"highest": dialect.greatest(margins)})["highest"]
        powers = {f"odds_{n}": _exp(dialect, fill("x - y", m, y=top)) for n, m in enumerate(margins, 1)}
        odds = list(chain.extend("odds", "", powers).values())
        whole = chain.extend("all_odds", "", {"all_odds": total(odds)})["all_odds"]
        return {name: fill("x / y", one, y=whole) for name, one in zip(names, odds)}
    if model.classes:
        return {names[0]: fill("1 / (1 + x)", _exp(dialect, fill("-x", margins[0])))}
    spread = model.scorer.spreads[use]
    capped = dialect.least([_exp(dialect, margins[0]), dialect.value(spread.expected[-1])])
    amount = chain.extend("amount", "At most the largest amount in training", {"amount": capped})["amount"]
    low, high = (_between_knots(dialect, amount, spread.expected, ends) for ends in (spread.low, spread.high))
    return dict(zip(names, (amount, dialect.least([low, amount]), dialect.greatest([high, amount]))))


def _exp(dialect: Dialect, margin: Sql) -> Sql:
    return dialect.fill("EXP(x)", dialect.form("clip", margin, low=-_FARTHEST, high=_FARTHEST))


def _between_knots(dialect: Dialect, value: Sql, knots: Sequence[float], heights: Sequence[float]) -> Sql:
    lines = [
        exp.If(
            this=dialect.fill("x < y", value, y=x1),
            true=dialect.fill("y0 + slope * (x - x0)", value, x0=x0, y0=y0, slope=(y1 - y0) / (x1 - x0)),
        )
        for (x0, y0), (x1, y1) in pairwise(zip(knots, heights))
    ]
    return exp.Case(ifs=lines, default=dialect.value(heights[-1]))
