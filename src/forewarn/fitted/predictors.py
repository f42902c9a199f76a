"""What a learner leaves: records that turn named columns into log-odds, and split them by column."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from forewarn.fitted.trees import Trees as Trees

Columns = Mapping[str, np.ndarray]
Contributions = tuple[float, dict[str, np.ndarray]]
"""A base, and each column's addition to it for every row. Together they are the log-odds."""


def probabilities(log_odds: np.ndarray) -> np.ndarray:
    """The logistic function of a vector, or the softmax of each row of a matrix."""
    if log_odds.ndim == 1:
        return np.exp(-np.logaddexp(0.0, -log_odds))
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


class Transform(Struct, frozen=True):
    """Fill a missing value, clip, then take `sign(x) * log1p(|x| / log_unit)` if there is a unit."""

    fill: float
    low: float
    high: float
    log_unit: float | None = None

    def apply(self, values: np.ndarray) -> np.ndarray:
        values = np.clip(np.where(np.isnan(values), self.fill, values), self.low, self.high)
        if self.log_unit is None:
            return values
        return np.copysign(np.log1p(np.abs(values) / self.log_unit), values)


class Term(Struct, frozen=True):
    """One column of a linear model. With no transform, the term is whether the value is missing."""

    column: str
    transform: Transform | None
    weight: float = 0.0
    mean: float = 0.0

    def input(self, values: np.ndarray) -> np.ndarray:
        return (
            np.isnan(values).astype(values.dtype) if self.transform is None else self.transform.apply(values)
        )

    def effect(self, values: np.ndarray) -> np.ndarray:
        return self.weight * (self.input(values) - self.mean)


class Step(Struct, frozen=True):
    """A step function: `values[i]` applies above `thresholds[i - 1]`, up to and including `thresholds[i]`."""

    column: str
    thresholds: tuple[float, ...]
    values: tuple[float, ...]
    missing: float

    def effect(self, values: np.ndarray) -> np.ndarray:
        heights = np.array(self.values)[np.searchsorted(self.thresholds, values)]
        return np.where(np.isnan(values), self.missing, heights)


class Additive(Struct, frozen=True):
    """An intercept plus one-column effects, each of which averages zero on the training rows."""

    intercept: float
    terms: tuple[Term, ...] = ()
    steps: tuple[Step, ...] = ()

    @property
    def parts(self) -> tuple[Term | Step, ...]:
        return (*self.terms, *self.steps)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.column for part in self.parts))

    def log_odds(self, columns: Columns, rows: int) -> np.ndarray:
        effects = (part.effect(columns[part.column]) for part in self.parts)
        return sum(effects, np.full(rows, self.intercept))

    def contributions(self, columns: Columns, rows: int) -> Contributions:
        effects = {name: np.zeros(rows) for name in self.columns}
        for part in self.parts:
            effects[part.column] += part.effect(columns[part.column])
        return self.intercept, effects

    def explained(self, columns: Columns, rows: int) -> tuple[np.ndarray, Contributions]:
        return self.log_odds(columns, rows), self.contributions(columns, rows)


class Blend(Struct, frozen=True):
    """An intercept plus a weighted sum of predictors' log-odds. With one member, a calibration."""

    weights: dict[str, float]
    intercept: float = 0.0

    def mix(self, log_odds: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.asarray(
            self.intercept + sum(weight * log_odds[name] for name, weight in self.weights.items())
        )
