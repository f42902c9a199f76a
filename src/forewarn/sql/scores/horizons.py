"""Several horizons: each customer is scored once for each interval, and the predictions are accumulated."""

from collections.abc import Mapping

from sqlglot import exp

from forewarn.columns.durations import DAY, format_duration
from forewarn.outcomes.definitions import Target
from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Sql, column
from forewarn.sql.syntax.stages import Base, Stages, everything, select

_INTERVAL = "forewarn_interval"
_ACCUMULATED = {"total": "x + y", "churn": "x * y"}
_BY_THEN = "1 - (1 - x) * (1 - y)"


def stacked(stages: Stages, base: Base, target: Target) -> tuple[str, dict[str, Sql], Sql]:
    """A stage with a row for each customer and interval, its base columns, and the interval's number."""
    dialect, columns = stages.dialect, dict(base.columns)
    ends = [(place, horizon / DAY) for place, horizon in enumerate(target.horizons)]
    numbers = stages.constants("intervals", "", [_INTERVAL, "days"], ends)
    body = select([everything(), column(_INTERVAL, numbers)], base.stage)
    body.set("joins", [exp.Join(this=exp.table_(numbers), kind="CROSS")])
    for name in base.later[0]:
        others = [
            exp.If(this=dialect.value(n), true=changed[name]) for n, changed in enumerate(base.later, 1)
        ]
        columns[name] = exp.Case(this=column(_INTERVAL), ifs=others, default=columns[name])
    comment = "The model predicts each stretch of time between two horizons"
    return stages.add("stacked", comment, body), columns, column(_INTERVAL)


def by_horizon(
    chain: Chain, target: Target, scores: Mapping[str, Sql], key: Sql, interval: Sql
) -> dict[str, Sql]:
    """Go back to a row for each customer, and return the prediction at each horizon."""
    fill, (name, score) = chain.dialect.fill, next(iter(scores.items()))
    own = "MAX(CASE WHEN y = n THEN x END) OVER (PARTITION BY who)"
    further = {
        f"interval_{n + 1}": fill(own, score, y=interval, n=n, who=key)
        for n in range(1, len(target.horizons))
    }
    totals = [score]
    for prediction in chain.extend("by_interval", "", further).values():
        totals.append(fill(_ACCUMULATED.get(target.kind, _BY_THEN), totals[-1], y=prediction))
    chain.keep_rows("first_interval", interval.eq(0))
    return {f"{name}_{format_duration(horizon)}": total for horizon, total in zip(target.horizons, totals)}
