"""How many of a path's columns to keep."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forewarn.errors import InputError, listing
from forewarn.learners.elbow import elbow
from forewarn.learners.folds import Folds, Rows
from forewarn.learners.linear.newton import evaluate
from forewarn.learners.linear.products import Scaling
from forewarn.learners.linear.sources import MatrixSource, as_source
from forewarn.learners.linear.stepwise import Path, PathOptions, growing_path
from forewarn.learners.linear.tiles import TILE_ROWS, one_blas_thread
from forewarn.learners.options import is_count
from forewarn.parallel import in_threads

RULES = ("all", "cv", "elbow", "peak", "aic", "bic", "press")
PATIENCE = 10


@dataclass(frozen=True)
class _FoldPath:
    """Validation results by size, from 0 up."""

    columns: list[int]
    margins: list[np.ndarray]
    deviances: list[float]
    ended: bool
    """Whether the path came to its end, as opposed to being given up."""


@dataclass(frozen=True)
class PathValidation:
    deviances: np.ndarray
    """Summed over the folds, for each size from 1 up. A fold whose path ends sooner keeps its last model."""
    best_size: int
    _folds: Folds
    _paths: list[_FoldPath]

    def margins(self, size: int) -> np.ndarray:
        """Out of fold, and NaN for rows that no fold validates."""
        return self._folds.out_of_fold([path.margins[: size + 1][-1] for path in self._paths])


@one_blas_thread()
def validate_paths(folds: Folds, **options: Any) -> PathValidation:
    """Rerun the selection inside each fold. The keywords are the fields of `PathOptions`.

    Each fold gives up on its own, so that only the running folds' matrices are in memory. One that gave up
    before the summed curve did is resumed.
    """
    settings, paths = PathOptions(**options), dict[int, _FoldPath]()
    behind, needed = list(range(len(folds))), 0

    def run(number: int) -> _FoldPath:
        resumed = replace(settings, start=paths[number].columns) if number in paths else settings
        return _validate(*folds[number], resumed, needed)

    while behind:
        # On few rows the time goes to Python, and threads would only fight over its lock.
        found = in_threads(run, behind) if len(folds.y) > TILE_ROWS else [run(number) for number in behind]
        paths.update(zip(behind, found))
        curve = _summed_curve(list(paths.values()))
        best = _lowest(curve, len(settings.start))
        needed = best + PATIENCE
        behind = [number for number, path in paths.items() if not path.ended and len(path.columns) < needed]
    return PathValidation(curve[1:], best, folds, list(paths.values()))


def check_size(size: object) -> None:
    if not (is_count(size) or size in RULES):
        raise InputError(
            f"size cannot be {size!r}. Give a whole number, 1 or more, or one of {listing(RULES)}."
        )


def choose_size(size: int | str, path: Path, validation: PathValidation | None = None) -> int:
    """Apply a size rule; "cv" needs `validation`. A rule keeps the forced columns, and at least one."""
    check_size(size)
    length = len(path.columns)
    if not isinstance(size, str):
        return min(int(size), length)
    return min(max(_by_rule(size, path, validation), len(path.options.start), 1), length) if length else 0


def _by_rule(rule: str, path: Path, validation: PathValidation | None) -> int:
    if rule == "all":
        return len(path.columns)
    if rule == "elbow":
        return elbow(path.improvements)
    if rule == "peak":
        return int(path.improvements.argmax()) + 1
    if rule == "cv":
        if validation is None:
            raise TypeError("the size rule 'cv' needs the result of validate_paths")
        return validation.best_size
    sizes, forced = range(len(path.columns) + 1), len(path.options.start)
    if rule == "press":
        return _lowest(np.array([np.inf, *(press(path, size) for size in sizes[1:])]), forced)
    price = 2.0 if rule == "aic" else math.log(path.objective.total)
    price *= path.options.task.dispersion(path.deviances[-1] / (2 * path.objective.total))
    return _lowest(np.array([path.fit(size).deviance + price * size for size in sizes]), forced)


@one_blas_thread()
def press(path: Path, size: int) -> float:
    """The leave-one-out deviance, taking one Newton step from the full fit in place of each refit.

    By Sherman and Morrison, leaving out row i lowers its margin by
    `residual * l / (1 - curvature * l)`, where `l = z_i' H^-1 z_i`.
    """
    objective, fit, x = path.objective, path.fit(size), path.source.columns(path.columns[:size])
    scaling = Scaling.of(MatrixSource(x), objective.weights)
    z = np.vstack([np.ones(len(x)), scaling.standardise(x)])
    coefficients = np.append(fit.margins(scaling.means[None]), fit.coefficients * scaling.scales)
    point = evaluate(objective, lambda rows: z[:, rows], coefficients)
    leverage = np.vecdot(z.T, np.linalg.solve(point.hessian, z).T)
    shifts = point.residuals * leverage / np.maximum(1 - point.curvatures * leverage, 1e-12)
    return objective.task.deviance(objective.y, coefficients @ z - shifts, objective.weights)


def _validate(train: Rows, valid: Rows, options: PathOptions, at_least: int) -> _FoldPath:
    source, values = as_source(valid.x), np.empty((len(valid.y), 0))
    margins, deviances = [], []
    for path in growing_path(as_source(train.x), train.y, train.weights, options):
        size = len(path.columns)
        if size:
            values = np.hstack([values, source.columns(path.columns[-1:])])
        margins.append(path.fit(size).margins(values))
        deviances.append(options.task.deviance(valid.y, margins[-1], valid.weights))
        if size >= max(at_least, _lowest(np.array(deviances), 0) + PATIENCE):
            return _FoldPath(path.columns, margins, deviances, ended=size == options.max_features)
    return _FoldPath(path.columns, margins, deviances, ended=True)


def _summed_curve(paths: list[_FoldPath]) -> np.ndarray:
    """As far as every fold is known."""
    given_up = [len(path.deviances) for path in paths if not path.ended]
    length = min(given_up, default=max(2, *(len(path.deviances) for path in paths)))
    return np.sum([np.pad(path.deviances, (0, length), "edge")[:length] for path in paths], axis=0)


def _lowest(by_size: np.ndarray, forced: int) -> int:
    """The size with the lowest value, among those that have a column and every forced one."""
    least = min(max(forced, 1), len(by_size) - 1)
    return least + int(by_size[least:].argmin())
