"""Columns as a linear model should see them: filled, clipped and, where skewed, logged."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from forewarn.fitted.predictors import Additive, Term, Transform
from forewarn.learners.ridge import RidgeFit
from forewarn.parallel import in_threads
from forewarn.training.design import Design

_SAMPLE = 8_000
_TAIL = 0.002
_UNCHANGED = Transform(0.0, 0.0, 1.0)


def linear_terms(design: Design, names: Sequence[str]) -> list[Term]:
    """A term for each column, and one for each distinct pattern of missing values."""
    stride = len(design.y) // _SAMPLE + 1
    terms, patterns = [], set()
    for name in names:
        if name in design.derived and design.derived[name].kind in ("code", "is"):
            terms.append(Term(name, _UNCHANGED))
            continue
        values = design.fixed[name] if name in design.fixed else design.examples.base[name]
        terms += column_terms(name, values[::stride], design.y[::stride], patterns)
    return terms


def column_terms(name: str, values: np.ndarray, y: np.ndarray, patterns: set[bytes]) -> Iterator[Term]:
    known = np.isfinite(values)
    if not known.any():
        return
    transform = _shape(np.sort(values[known]).astype(np.float64))
    if not known.all():
        transform = replace(transform, fill=_likest_value(transform, values[known], y[known], y[~known]))
    yield Term(name, transform)
    if np.isnan(values).sum() >= 5 and (pattern := np.packbits(known).tobytes()) not in patterns:
        patterns.add(pattern)
        yield Term(name, None)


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
        values = (
            design.fixed[term.column] if term.column in design.fixed else design.examples.base[term.column]
        )
        return term.input(values).astype(np.float32, copy=False)

    return in_threads(column, terms)


def linear_model(terms: Sequence[Term], x: np.ndarray, weights: np.ndarray, fit: RidgeFit) -> Additive:
    means = weights @ x / weights.sum()
    fitted = (
        replace(term, weight=float(b), mean=float(mean))
        for term, b, mean in zip(terms, fit.coefficients, means)
    )
    return Additive(float(fit.intercept + means @ fit.coefficients), tuple(fitted))
