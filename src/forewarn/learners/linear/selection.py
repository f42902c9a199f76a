"""One step of forward selection: the column whose addition leaves the lowest deviance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forewarn.learners.linear.bounds import Steps, floor_of
from forewarn.learners.linear.newton import Iterate, Objective, descend, iterates, minimise
from forewarn.learners.linear.products import Scaling, centred_products
from forewarn.learners.linear.sources import ColumnSource
from forewarn.parallel import in_threads, spans
from forewarn.tasks import YesNo

_TIE = 1e-10  # deviances this close, per unit of weight, are equal
_BATCH_CELLS = 2_000_000  # contenders are fetched about this many values at a time
_SAME = 1e-9


@dataclass(frozen=True)
class Addition:
    column: int
    values: np.ndarray
    """Standardised."""
    optimum: Iterate


class Selection:
    """The model so far, and the columns that may still join it.

    With `same_signs`, a column may join only if every coefficient keeps the sign that its column has alone.
    """

    def __init__(self, source: ColumnSource, objective: Objective, same_signs: bool = False) -> None:
        self.source, self.objective = source, objective
        self.scaling = Scaling.of(source, objective.weights)
        self._open = self.scaling.varies.copy()
        # Ones, the model's standardised columns, then the candidate on trial, so that no trial copies them.
        self._z, self._size = np.ones((8, len(objective.y))), 1
        self._model_peaks = [1.0]
        self._tie = _TIE * objective.total
        self.optimum = self._fit_intercept(objective.task.null_margin(objective.y, objective.weights))
        self._bounded = isinstance(objective.task, YesNo)  # the floors hold for the log loss only
        self._columns: list[int] = []
        # Alone, a column's coefficient has the sign of its gradient beside the intercept.
        self._signs = np.sign(self._products()[-2]) if same_signs else None

    def best(self, shortlist: int | None) -> Addition | None:
        """The best of all columns, or of the `shortlist` with the best Newton steps. The earlier if tied."""
        candidates = np.flatnonzero(self._open)
        if not len(candidates):
            return None
        steps = Steps.adding_each(self.objective, self.optimum.point, self._products())
        ranked = candidates[np.argsort(steps.deviances[candidates], kind="stable")]
        if shortlist is None and self._bounded:
            # No row's log-odds can change by more than if it held every column's most extreme value.
            sizes = np.abs(steps.steps[:, ranked])
            floors = steps.floors(ranked, self._model_peaks @ sizes[:-1] + self._peaks[ranked] * sizes[-1])
            return self._contest(steps, ranked, floors)
        if shortlist is not None and self._signs is not None:
            ends = np.append(self.optimum.point.coefficients, 0.0)[1:, None] + steps.steps[1:, ranked]
            kept = (self._signs[self._columns] * ends[:-1].T >= 0).all(axis=1)
            ranked = ranked[kept & (self._signs[ranked] * ends[-1] >= 0)]
        while len(ranked):
            listed = steps.deviances[ranked] <= steps.deviances[ranked[:shortlist]].max() + self._tie
            if best := self._contest(steps, ranked[listed], np.full(listed.sum(), -np.inf)):
                return best
            ranked = ranked[~listed]
        return None

    def contrary(self, columns: list[int], slopes: np.ndarray) -> bool:
        """Whether `same_signs` forbids these coefficients."""
        return self._signs is not None and bool((self._signs[columns] * slopes < 0).any())

    def forced(self, column: int) -> Addition:
        values = self._z[self._size] = self._standardised([column])[0]
        return Addition(
            column, values, minimise(self.objective, self._trial, np.append(self.optimum.coefficients, 0.0))
        )

    def add(self, addition: Addition) -> None:
        self.close(addition.column)
        self._columns.append(addition.column)
        self._z[self._size] = addition.values
        self._size += 1
        if self._size == len(self._z):
            self._z = np.concatenate([self._z, np.empty_like(self._z)])
        self._model_peaks.append(float(np.abs(addition.values).max()))
        self.optimum = addition.optimum

    def freeze(self, addition: Addition) -> None:
        """Move the addition's effect into the offset, leaving only the intercept free."""
        self.close(addition.column)
        intercept, slope = addition.optimum.coefficients
        offset = slope * addition.values + (0.0 if self.objective.offset is None else self.objective.offset)
        self.objective = replace(self.objective, offset=offset)
        self.optimum = self._fit_intercept(intercept)

    def _contest(self, steps: Steps, ranked: np.ndarray, floors: np.ndarray) -> Addition | None:
        """Refit in order of promise, skipping each column whose floor is above the best deviance so far."""
        leaders: list[Addition] = []
        limit, count = np.inf, 1
        while len(ranked):
            batch, ranked, floors = ranked[:count], ranked[count:], floors[count:]
            z = self._standardised(batch.tolist())
            exact_floors = np.full(len(batch), -np.inf)
            if leaders and self._bounded:
                exact_floors = steps.floors(batch, self._reaches(steps.steps[:, batch], z))
            for column, values, floor in zip(batch.tolist(), z, exact_floors):
                if floor > limit:
                    continue
                optimum = self._refit(values, steps.steps[:, column], limit)
                if optimum is None or self.contrary([*self._columns, column], optimum.coefficients[1:]):
                    continue
                if optimum.deviance <= limit:
                    limit = min(limit, optimum.deviance + self._tie)
                    leaders.append(Addition(column, values.copy(), optimum))
                    leaders = [leader for leader in leaders if leader.optimum.deviance <= limit]
            ranked, floors = ranked[floors <= limit], floors[floors <= limit]
            count = max(8, _BATCH_CELLS // len(self.objective.y))
        return min(leaders, key=lambda leader: leader.column, default=None)

    def _refit(self, values: np.ndarray, step: np.ndarray, limit: float) -> Iterate | None:
        """None as soon as the deviance is sure to end above `limit`."""
        self._z[self._size] = values
        here, peaks = self.optimum.point, np.array([*self._model_peaks, np.abs(values).max()])
        start = np.concatenate([here.coefficients, [0.0]])
        point = descend(self.objective, self._trial, start, step, here.penalised)
        for iterate in iterates(self.objective, self._trial, point):
            behind = self._bounded and iterate.deviance > limit and not iterate.converged
            if behind and floor_of(self.objective, iterate, float(peaks @ np.abs(iterate.step))) > limit:
                return None
        return iterate

    def _reaches(self, steps: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Each step's largest change in any row's log-odds."""

        def of_rows(rows: slice) -> np.ndarray:
            changes = steps[:-1].T @ self._z[: self._size, rows]
            changes += steps[-1][:, None] * z[:, rows]
            return np.abs(changes, out=changes).max(axis=1)

        return np.max(in_threads(of_rows, spans(z.shape[1], 16_000)), axis=0)

    def _products(self) -> np.ndarray:
        point, parts, done = self.optimum.point, [], 0

        def vectors(rows: slice) -> np.ndarray:
            tile = np.empty((self._size + 1, rows.stop - rows.start))
            np.multiply(self._z[: self._size, rows], point.curvatures[rows], out=tile[:-1])
            tile[-1] = point.residuals[rows]
            return tile

        for block in self.source.blocks():
            means = self.scaling.means[done : done + block.shape[1]]
            parts.append(centred_products(block, means, point.curvatures, vectors))
            done += block.shape[1]
        products = np.concatenate(parts, axis=1) / self.scaling.scales
        products[-1] /= self.scaling.scales
        return products

    @cached_property
    def _peaks(self) -> np.ndarray:
        """Each standardised column's largest magnitude."""
        low, high = np.concatenate([_extremes(block) for block in self.source.blocks()], axis=1)
        return np.maximum(high - self.scaling.means, self.scaling.means - low) / self.scaling.scales

    def close(self, column: int) -> None:
        """Rule out a column and its exact duplicates, which would gain only by sharing its penalty."""
        self._open[column] = False
        means, scales = self.scaling.means, self.scaling.scales
        apart = np.abs(means - means[column]) + np.abs(scales - scales[column])
        counted = self.objective.weights > 0
        for other in np.flatnonzero(self._open & (apart <= _SAME * scales[column])).tolist():
            pair = self.source.columns([column, other])[counted]
            self._open[other] = not np.array_equal(pair[:, 0], pair[:, 1])

    def _standardised(self, columns: list[int]) -> np.ndarray:
        return self.scaling[columns].standardise(self.source.columns(columns))

    def _fit_intercept(self, start: float) -> Iterate:
        return minimise(self.objective, lambda rows: self._z[:1, rows], np.array([start]))

    def _trial(self, rows: slice) -> np.ndarray:
        return self._z[: self._size + 1, rows]


def _extremes(block: np.ndarray) -> np.ndarray:
    return np.array(in_threads(lambda extreme: extreme.reduce(block), [np.minimum, np.maximum]))
