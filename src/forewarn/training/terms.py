"""Columns as a linear model should see them: filled, clipped and, where skewed, logged."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from forewarn.defaults import DEFAULTS
from forewarn.fitted.predictors import Additive, Term, Transform
from forewarn.learners.linear.ridge import RidgeFit, fit_ridge
from forewarn.parallel import in_threads
from forewarn.training.design import Design

_SAMPLE, _RUN = 8_000, 16
_TAIL = 0.002
_UNCHANGED = Transform(0.0, 0.0, 1.0)


def linear_terms(design: Design, names: Sequence[str]) -> list[Term]:
    """A term for each column, and one for each distinct pattern of missing values.

    A coded category has no terms for its levels. With both, a model would fit their difference, which is
    only the noise of the codes' folds.
    """
    terms, patterns = [], set()
    coded = {column.sources for column in design.derived.values() if column.kind == "code"}
    for name in names:
        if (column := design.derived.get(name)) and column.kind in ("code", "is"):
            if column.kind == "code" or column.sources not in coded:
                terms.append(Term(name, _UNCHANGED))
            continue
        values = design.values(name)
        if (transform := column_transform(values, design.y)) is None:
            continue
        terms.append(Term(name, transform))
        missing = np.isnan(_sample(values))
        if missing.sum() >= 5 and (pattern := np.packbits(missing).tobytes()) not in patterns:
            patterns.add(pattern)
            terms.append(Term(name, None))
    return terms


def retransformed(design: Design, terms: Sequence[Term]) -> list[Term]:
    """The same terms, with transforms that suit another design's rows."""

    def updated(term: Term) -> Term:
        if term.transform in (None, _UNCHANGED):
            return term
        return replace(
            term, transform=column_transform(design.values(term.column), design.y) or term.transform
        )

    return [updated(term) for term in terms]


def column_transform(values: np.ndarray, y: np.ndarray) -> Transform | None:
    """None for a column with no known value."""
    values, y = _sample(values), _sample(y)
    known = np.isfinite(values)
    if not known.any():
        return None
    transform = _shape(np.sort(values[known]).astype(np.float64))
    if known.all():
        return transform
    return replace(transform, fill=_likest_value(transform, values[known], y[known], y[~known]))


def _sample(values: np.ndarray) -> np.ndarray:
    """Runs of rows, because a plain stride can fall in step with the cutoffs and see only some of them."""
    stride = len(values) // _SAMPLE + 1
    whole = len(values) // (stride * _RUN) * stride * _RUN
    return values if stride == 1 else values[:whole].reshape(-1, stride, _RUN)[:, 0].ravel()


def _shape(ordered: np.ndarray) -> Transform:
    tail = int(_TAIL * len(ordered))
    low, high = ordered[tail], ordered[-1 - tail]
    if low == high:
        low, high = ordered[0], ordered[-1]
    plain = Transform(float(ordered[len(ordered) // 2]), float(low), float(high))
    skew = _skew(plain.apply(ordered))
    if abs(skew) < 1 or high == low:
        return plain
    # The unit is a small but usual size, so that the logarithm does not depend on the column's own unit.
    sizes = np.abs(ordered[ordered != 0])
    logged = replace(plain, log_unit=float(np.partition(sizes, len(sizes) // 5)[len(sizes) // 5]))
    return logged if abs(_skew(logged.apply(ordered))) < abs(skew) - 1e-6 else plain


def _skew(values: np.ndarray) -> float:
    centred = (values - values.mean()) / (np.ptp(values) or 1)
    squares = centred * centred
    return float((squares * centred).mean() / (squares.mean() ** 1.5 or 1))


def _likest_value(transform: Transform, values: np.ndarray, y: np.ndarray, missing_y: np.ndarray) -> float:
    """The value at which a straight line through the known rows meets the missing rows' outcome rate."""
    seen = transform.apply(values.astype(np.float64))
    centred = seen - seen.mean()
    covariance = (centred * y).sum()
    if not covariance:
        return transform.fill
    gap = (missing_y - y.mean()).sum() / (len(missing_y) + 20)
    nearest = np.abs(centred - gap * (centred * centred).sum() / covariance).argmin()
    return float(np.clip(values[nearest], transform.low, transform.high))


def term_columns(design: Design, terms: Sequence[Term]) -> list[str | np.ndarray]:
    """Each term's input for `Design.folds`: its values or, for a code, which differs by fold, its name."""

    def column(term: Term) -> str | np.ndarray:
        if term.transform == _UNCHANGED and term.column in design.derived:
            return term.column
        return term.input(design.values(term.column)).astype(np.float32, copy=False)

    return in_threads(column, terms)


def linear_model(terms: Sequence[Term], x: np.ndarray, weights: np.ndarray, fit: RidgeFit) -> Additive:
    means = weights @ x / weights.sum()
    fitted = (
        replace(term, weight=float(b), mean=float(mean))
        for term, b, mean in zip(terms, fit.coefficients, means)
    )
    return Additive(float(fit.intercept + means @ fit.coefficients), tuple(fitted))


def ridge_on(design: Design, names: Sequence[str]) -> Additive:
    """A ridge model on all of these columns. With none, it gives every row the mean outcome."""
    terms = linear_terms(design, names)
    rows = design.folds(term_columns(design, terms)).whole()
    fit = fit_ridge(rows.x, rows.y, rows.weights, DEFAULTS.penalty, design.one_margin)
    return linear_model(terms, rows.x, rows.weights, fit)
