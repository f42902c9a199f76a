"""The terms and step functions of an additive model."""

from sqlglot import exp

from forewarn.fitted.predictors import Step, Term
from forewarn.sql.syntax.expressions import Dialect, Sql

_LONGEST_CASE = 8
"""On Spark, many long CASEs overflow the 64 KB that Java allows a generated method."""


def effect(dialect: Dialect, part: Term | Step, value: Sql) -> Sql:
    if isinstance(part, Step):
        return _step(dialect, part, value)
    return dialect.fill(
        "weight * (x - mean)", _input(dialect, part, value), weight=part.weight, mean=part.mean
    )


def _input(dialect: Dialect, term: Term, value: Sql) -> Sql:
    if (transform := term.transform) is None:
        return dialect.fill("CASE WHEN x IS NULL THEN 1 ELSE 0 END", value)
    filled = dialect.fill("COALESCE(x, usual)", value, usual=transform.fill)
    clipped = dialect.form("clip", filled, low=transform.low, high=transform.high)
    if transform.log_unit is None:
        return clipped
    logged = "LN(1 + x / unit)" if transform.low >= 0 else "SIGN(x) * LN(1 + ABS(x) / unit)"
    return dialect.fill(logged, clipped, unit=transform.log_unit)


def _step(dialect: Dialect, step: Step, value: Sql) -> Sql:
    thresholds, heights = list(map(dialect.value, step.thresholds)), list(map(dialect.value, step.values))
    missing = exp.If(this=dialect.fill("x IS NULL", value), true=dialect.value(step.missing))
    if "step" in dialect.forms and len(thresholds) > _LONGEST_CASE:
        arrays = {"thresholds": exp.Array(expressions=thresholds), "heights": exp.Array(expressions=heights)}
        return exp.Case(ifs=[missing], default=dialect.form("step", value, **arrays))
    return exp.Case(ifs=[missing], default=_searched(value, thresholds, heights))


def _searched(value: Sql, thresholds: list[Sql], heights: list[Sql]) -> Sql:
    """Each test halves the steps that are left, so a row meets few of them."""
    tests = []
    while thresholds:
        middle = (len(thresholds) - 1) // 2
        below = exp.LTE(this=value.copy(), expression=thresholds[middle])
        tests.append(exp.If(this=below, true=_searched(value, thresholds[:middle], heights[: middle + 1])))
        thresholds, heights = thresholds[middle + 1 :], heights[middle + 1 :]
    return exp.Case(ifs=tests, default=heights[0]) if tests else heights[0]
