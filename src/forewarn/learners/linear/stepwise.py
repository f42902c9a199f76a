"""Forward selection: at each step, add the column that lowers the ridge model's training deviance most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from forewarn.errors import InputError, check_choice, listing
from forewarn.learners.linear.newton import Objective
from forewarn.learners.linear.ridge import RidgeFit, fit_ridge
from forewarn.learners.linear.selection import Addition, Selection
from forewarn.learners.linear.sources import ColumnSource, as_source
from forewarn.learners.linear.tiles import one_blas_thread
from forewarn.learners.options import check_count, check_not_negative, is_count
from forewarn.tasks import YES_NO, OneMargin

METHODS = ("exact", "offset", "shortlist")
_SHORTLIST = 5


@dataclass(frozen=True)
class PathOptions:
    penalty: float = 0.001
    max_features: int | None = None
    min_improve: float = 1e-6
    """The path ends before a step that would remove less than this share of the deviance."""
    start: Sequence[int | str] = ()
    """Positions or names of the columns to take first, whatever they gain."""
    method: str = "exact"
    same_signs: bool = False
    """Whether every coefficient must keep the sign that its column has alone."""
    task: OneMargin = YES_NO

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_not_negative("min_improve", self.min_improve)
        if self.max_features is not None:
            check_count("max_features", self.max_features)
        if np.ndim(self.start) != 1:
            raise InputError(f"start cannot be {self.start!r}. Give a list, such as [{self.start!r}].")


@dataclass
class Path:
    """Columns in the order chosen. It refers to the training rows, so it is not for saving."""

    source: ColumnSource
    objective: Objective
    options: PathOptions
    null_deviance: float
    columns: list[int] = field(default_factory=list)
    deviances: list[float] = field(default_factory=list)
    """After each step. With the offset method, before the columns are refitted together."""
    fits: dict[int, RidgeFit] = field(default_factory=dict)

    @property
    def improvements(self) -> np.ndarray:
        """The share of the deviance that each step removed."""
        return 1 - np.array(self.deviances) / np.array([self.null_deviance, *self.deviances][:-1])

    def fit(self, size: int) -> RidgeFit:
        """The ridge model on the first `size` columns, or on all of a shorter path, in path order."""
        size = min(size, len(self.columns))
        if size not in self.fits:
            x = self.source.columns(self.columns[:size])
            self.fits[size] = fit_ridge(
                x, self.objective.y, self.objective.weights, self.options.penalty, self.options.task
            )
        return self.fits[size]


def forward_path(x: np.ndarray | ColumnSource, y: np.ndarray, weights: np.ndarray, **options: Any) -> Path:
    """The whole path. The keywords are the fields of `PathOptions`."""
    with one_blas_thread():
        *_, path = growing_path(as_source(x), y, weights, PathOptions(**options))
    return path


def growing_path(
    source: ColumnSource, y: np.ndarray, weights: np.ndarray, options: PathOptions
) -> Iterator[Path]:
    """One path, first empty and then after each step, so that a caller can stop it early."""
    start = positions_of(options.start, source.names, "start")
    selection = Selection(source, Objective.of(y, weights, options.penalty, options.task), options.same_signs)
    path = Path(source, selection.objective, options, selection.optimum.deviance)
    path.fits[0] = RidgeFit.unscaled(selection.optimum, selection.scaling[[]])
    yield path
    while len(path.columns) < (options.max_features or len(source.names)):
        addition = selection.forced(start.pop(0)) if start else _next(selection, path)
        if addition is None:
            return
        if _turns_a_sign(selection, path, addition):
            selection.close(addition.column)
            continue
        path.columns.append(addition.column)
        path.deviances.append(addition.optimum.deviance)
        if options.method == "offset":
            selection.freeze(addition)
        else:
            selection.add(addition)
            path.fits[len(path.columns)] = RidgeFit.unscaled(
                addition.optimum, selection.scaling[path.columns]
            )
        yield path


def _next(selection: Selection, path: Path) -> Addition | None:
    best = selection.best(_SHORTLIST if path.options.method == "shortlist" else None)
    return best if best and _improves(selection, best.optimum.deviance, path.options.min_improve) else None


def _turns_a_sign(selection: Selection, path: Path, addition: Addition) -> bool:
    """`best` avoids that, but a forced column may, and so may the joint refit of the offset method."""
    columns, slopes = [*path.columns, addition.column], addition.optimum.coefficients[1:]
    if path.options.same_signs and path.options.method == "offset":
        slopes = replace(path, columns=columns, fits={}).fit(len(columns)).coefficients
    return selection.contrary(columns, slopes)


def _improves(selection: Selection, deviance: float, min_improve: float) -> bool:
    current = selection.optimum.deviance
    nothing_left = current < 1e-9 * selection.objective.total  # as in a fold that has one class
    return not nothing_left and current - deviance >= min_improve * current


def positions_of(columns: Sequence[int | str], names: Sequence[str], owner: str) -> list[int]:
    """Of columns given by name or by position. `owner` is what a message says has them."""
    positions: list[int] = []
    for column in columns:
        if isinstance(column, str) and column in names:
            position = list(names).index(column)
        elif is_count(column, 0) and int(column) < len(names):
            position = int(column)
        else:
            raise InputError(f"{owner} has {column!r}, which is not a column. Choose from {listing(names)}.")
        if position in positions:
            raise InputError(f"{owner} has {names[position]!r} twice. Give each column once.")
        positions.append(position)
    return positions
