"""One stream's events as a batch of snapshots sees them, and the measures that are read from them."""

from bisect import bisect_right
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from forewarn.columns.durations import DAY, LONGEST
from forewarn.features import kernels
from forewarn.features.measures import Feature, Stream
from forewarn.logs.history import History, Snapshots
from forewarn.logs.sorting import gather, sort_ties

Method = TypeVar("Method", bound=Callable[..., Any])


def _remembered(method: Method) -> Method:
    """Cache on the instance, so that the results go when it does."""

    @wraps(method)
    def lookup(self: "Windows", *arguments: object) -> Any:
        key = (method, *arguments)
        if key not in self.memory:
            self.memory[key] = method(self, *arguments)
        return self.memory[key]

    return cast(Method, lookup)


class Windows:
    """A window that spans several `edges` is put together from the bins between them, each read once."""

    def __init__(self, history: History, snapshots: Snapshots, stream: Stream, edges: list[int]) -> None:
        first, last = snapshots.customers[0], snapshots.customers[-1]
        events = slice(history.starts[first], history.starts[last + 1])
        self.log, self.edges, self.cutoffs = history.log, edges, snapshots.cutoffs
        self.owners = snapshots.customers - first
        self.starts = history.starts[first : last + 2] - events.start
        self.times, self._rows = history.times[events], history.rows[events]
        self._places: np.ndarray | None = None
        self._bounds: dict[int, np.ndarray] = {}
        self.memory: dict[tuple[object, ...], Any] = {}
        wanted = np.array([stream.holds(name) for name in self.log.types])
        if not wanted.all():
            self.starts, self._places = kernels.select(self.starts, history.types[events], wanted)
            self.times = self.times.take(self._places)

    def bound(self, age: int) -> np.ndarray:
        """A negative age is after the cutoff."""
        if age not in self._bounds:
            ages = self.edges if age in self.edges else [age]
            found = kernels.bounds(
                self.starts, self.times, self.owners, self.cutoffs, np.array(ages, np.int64)
            )
            self._bounds |= zip(ages, found)
        return self._bounds[age]

    def count(self, far: int, near: int) -> np.ndarray:
        return self.bound(near) - self.bound(far)

    def age(self, far: int, near: int, latest: bool) -> np.ndarray:
        """Days from the window's first or latest event to the cutoff."""
        low, high = self.bound(far), self.bound(near)
        return (self.cutoffs - _pick(self.times, high - 1 if latest else low, high > low)) / DAY

    def measure(self, feature: Feature) -> np.ndarray:
        name, far, near, column = feature.measure, feature.far, feature.near, feature.column or ""
        match name:
            case "count":
                return self.count(far, near)
            case "sum":
                return self._total(column, far, near)
            case "mean" | "std" | "max":
                return _statistic(name, self._moments(column, far, near))
            case "last":
                values, low, high = self._values(column), self.bound(far), self.bound(near)
                return kernels.last_means(self.times, values, low, high, feature.events)
            case "recency" | "tenure":
                return self.age(far, near, latest=name == "recency")
            case "distinct":
                return self._levels(column, far, near)[0]
            case "latest" | "commonest":
                codes = self._levels(column, far, near)[1 if name == "latest" else 2]
                return np.where(codes < 0, np.nan, codes)
            case "decayed":
                low, high = self.bound(far), self.bound(near)
                return kernels.decayed(self.starts, self.times, low, high, self.cutoffs, feature.scale)
        return self._day_measure(feature, *self._day_bounds(far, near))

    def _day_measure(self, feature: Feature, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        starts, midnights, _ = self._days()
        match feature.measure:
            case "active_days":
                return high - low
            case "decayed_days":
                return kernels.decayed(starts, midnights, low, high, self.cutoffs, feature.scale)
            case "gap_last":
                return _pick(self._gaps(), high - 1, high - low > 1)
        return _statistic(feature.measure.removeprefix("gap_"), self._gap_moments(feature.far, feature.near))

    @_remembered
    def rows(self) -> np.ndarray:
        return self._rows if self._places is None else self._rows.take(self._places)

    @_remembered
    def _values(self, column: str) -> np.ndarray:
        values = gather(self.log.value(column), self.rows(), np.empty(len(self.times)))
        sort_ties(self.starts, self.times, values.view(np.int64))
        return values

    @_remembered
    def _total(self, column: str, far: int, near: int) -> np.ndarray:
        if (middle := self._edge_after(near)) < far:
            return np.add(self._total(column, far, middle), self._total(column, middle, near))
        return kernels.totals(self._values(column), self.bound(far), self.bound(near))

    @_remembered
    def _moments(self, column: str, far: int, near: int) -> np.ndarray:
        if (middle := self._edge_after(near)) < far:
            return kernels.merge_moments(
                self._moments(column, far, middle), self._moments(column, middle, near)
            )
        return kernels.moments(self._values(column), self.bound(far), self.bound(near))

    def _edge_after(self, near: int) -> int:
        place = bisect_right(self.edges, near)
        return self.edges[place] if place < len(self.edges) else LONGEST

    @_remembered
    def _codes(self, column: str) -> np.ndarray:
        return np.asarray(self.log.text(column)[0].take(self.rows()))

    @_remembered
    def _levels(self, column: str, far: int, near: int) -> np.ndarray:
        count = len(self.log.text(column)[1])
        return kernels.levels(self.times, self._codes(column), count, self.bound(far), self.bound(near))

    @_remembered
    def _days(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return kernels.active_days(self.starts, self.times)

    @_remembered
    def _day_of(self, age: int, before: bool) -> np.ndarray:
        return np.asarray(self._days()[2].take(self.bound(age) - before))

    def _day_bounds(self, far: int, near: int) -> tuple[np.ndarray, np.ndarray]:
        low = self._day_of(far, False)
        return low, np.where(self.bound(near) > self.bound(far), self._day_of(near, True) + 1, low)

    @_remembered
    def _gaps(self) -> np.ndarray:
        """Days since the active day before. A window's first day has none inside the window."""
        return np.diff(self._days()[1], prepend=0) / DAY

    @_remembered
    def _gap_moments(self, far: int, near: int) -> np.ndarray:
        low, high = self._day_bounds(far, near)
        return kernels.moments(self._gaps(), low + 1, high)


def _pick(values: np.ndarray, places: np.ndarray, present: np.ndarray) -> np.ndarray:
    return np.where(present, values.take(places, mode="clip") if len(values) else 0, np.nan)


def _statistic(name: str, moments: np.ndarray) -> np.ndarray:
    count, mean, squares, most = moments
    if name == "std":
        return np.sqrt(squares / np.where(count > 1, count - 1, np.nan))
    return np.where(count > 0, mean if name == "mean" else most, np.nan)
