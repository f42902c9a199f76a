"""Matrices for the learners, with response codes made afresh inside each fold."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from forewarn.defaults import DEFAULTS
from forewarn.fitted.derived import Derived, Tally, derive_columns, from_counts, keys_of
from forewarn.fitted.predictors import Additive
from forewarn.fitted.row_summaries import STATISTICS
from forewarn.learners.codes import Levels
from forewarn.learners.folds import Folds, Rows
from forewarn.learners.splits import dealt_splits
from forewarn.parallel import in_threads, spans
from forewarn.tasks import OneMargin
from forewarn.training.amounts import relative_to
from forewarn.training.examples import Examples
from forewarn.training.sampling import chances, folds_to_validate, importances, most_rows

Sources = tuple[str, ...]
_MOST_CODES_KEPT = 60_000_000
_WHOLE = -1


class Design:
    """Some examples, their folds, and the columns that can be made for them.

    `examples` are the `given` ones as the learners see them: an amount is a multiple of its `offset`.
    Choices are made on the first `validated` folds. A `thorough` design takes no shortcut for speed.
    """

    def __init__(
        self, given: Examples, folds: int, seed: int, offset: Additive | None = None, thorough: bool = False
    ) -> None:
        self.given, self.seed, self.offset, self.thorough, self.task = (
            given,
            seed,
            offset,
            thorough,
            given.task,
        )
        self.examples = examples = relative_to(offset, given)
        self.y = examples.labels.astype(np.float64)
        self.splits = dealt_splits(folds, examples.labels, examples.groups, seed)
        self._responses = self.task.responses(examples.labels)
        self._importances = importances(self._responses)
        self.validated = (
            len(self.splits) if thorough else folds_to_validate(self._responses, len(self.splits))
        )
        self.fixed = {
            name: examples.base[name] for name in examples.candidates if name not in examples.levels
        }
        self.derived: dict[str, Derived] = {}
        self._levels: dict[Sources, Levels] = {}
        self._codes: dict[tuple[int, Sources], np.ndarray] = {}
        self._inner: dict[int, list[tuple[np.ndarray, np.ndarray]]] = {}

    def on(self, examples: Examples) -> "Design":
        """A design with the same columns, for other examples."""
        other = Design(examples, len(self.splits), self.seed, self.offset, self.thorough)
        other.remove(set(other.names) - set(self.names))
        other.add(list(self.derived.values()))
        return other

    @property
    def one_margin(self) -> OneMargin:
        """The task, for the learners that cannot take several classes."""
        assert isinstance(self.task, OneMargin)
        return self.task

    def add(self, columns: Sequence[Derived]) -> None:
        base, tallied = self.examples.base, [c for c in columns if c.kind in ("code", "count", "recurring")]
        new = list(dict.fromkeys(column.sources for column in tallied if column.sources not in self._levels))
        self._levels |= zip(new, in_threads(lambda sources: Levels(keys_of(base, sources)), new))
        self.derived |= {column.name: column for column in columns}
        self.fixed |= derive_columns((c for c in columns if c.kind in ("is", *STATISTICS)), base)
        for column in tallied:
            if column.kind != "code":
                counted = from_counts(column, base, self._levels[column.sources].others)
                self.fixed[column.name] = counted.astype(np.float32, copy=False)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.derived.pop(name, None)
            self.fixed.pop(name, None)
        coded = {column.sources for column in self.derived.values() if column.kind == "code"}
        self._codes = {key: codes for key, codes in self._codes.items() if key[1] in coded}

    @property
    def names(self) -> list[str]:
        return [name for name in self.fixed if name not in self.derived] + list(self.derived)

    @property
    def portable_names(self) -> list[str]:
        """The columns that SQL can compute too."""
        return [
            name
            for name in self.names
            if name not in self.derived or self.derived[name].kind not in STATISTICS
        ]

    def values(self, name: str) -> np.ndarray:
        """The values of a column that is the same in every fold."""
        return self.fixed[name] if name in self.fixed else self.examples.base[name]

    def column(self, name: str) -> np.ndarray:
        """A column over all rows, in which a response code is out of fold."""
        return self._column(name, _WHOLE)

    def folds(
        self,
        columns: Sequence[str | np.ndarray],
        quick: bool = False,
        count: int | None = None,
        factor: float = DEFAULTS.common_row_factor,
    ) -> Folds:
        """The validated folds, or the first `count`, of named columns or of ready values.

        Each fold trains on its own sample of the rows, which is smaller if `quick`. Its response codes
        are made from all of its training rows. A larger `factor` keeps more of a common outcome's rows.
        """
        chance = (
            np.ones(len(self.y))
            if self.thorough
            else chances(self._importances, most_rows(self.examples, quick), factor)
        )
        weights = self.examples.weights / chance

        def sample(fold: int, rows: np.ndarray) -> np.ndarray:
            return rows[np.random.default_rng([self.seed, fold + 1]).random(len(rows)) < chance[rows]]

        def matrices(train: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            x, valid_x = self._matrices(columns, numbers[int(valid[0])], train, valid)
            return x, valid_x

        def whole() -> Rows:
            rows = sample(_WHOLE, self._everyone)
            return Rows(self._matrices(columns, _WHOLE, rows)[0], self.y[rows], weights[rows])

        splits = [
            (sample(k, train), valid)
            for k, (train, valid) in enumerate(self.splits[: count or self.validated])
        ]
        numbers = {int(valid[0]): number for number, (_, valid) in enumerate(splits)}
        return Folds(self.y, self.examples.weights, splits, matrices, whole, weights)

    def tallies(self, columns: Sequence[Derived]) -> tuple[Tally, ...]:
        """The codes and counts of all rows, for scoring new ones."""
        coded = {column.sources for column in columns if column.kind == "code"}

        def tally(sources: Sources) -> Tally:
            levels = self._levels[sources]
            codes = levels.codes(self._responses[: None if sources in coded else 0]).astype(np.float32)
            order = np.append(np.argsort(levels.keys), len(levels.keys))
            return Tally(
                sources, levels.keys[order[:-1]], levels.counts[order].astype(np.int32), codes[:, order]
            )

        tallied = (column.sources for column in columns if column.kind in ("code", "count", "recurring"))
        return tuple(in_threads(tally, dict.fromkeys(tallied)))

    @property
    def readings(self) -> Mapping[str, str]:
        return self.examples.readings | {name: column.reading for name, column in self.derived.items()}

    @cached_property
    def _everyone(self) -> np.ndarray:
        return np.arange(len(self.y))

    def _matrices(
        self, columns: Sequence[str | np.ndarray], fold: int, *sides: np.ndarray
    ) -> list[np.ndarray]:
        matrices = [np.empty((len(rows), len(columns)), np.float32, order="F") for rows in sides]

        def fill(places: slice) -> None:
            for place, column in enumerate(columns[places], places.start):
                values = self._column(column, fold) if isinstance(column, str) else column
                with np.errstate(over="ignore"):
                    for x, rows in zip(matrices, sides):
                        x[:, place] = values.take(rows)

        in_threads(fill, spans(len(columns), 16))
        return matrices

    def _column(self, name: str, fold: int) -> np.ndarray:
        if name in self.fixed:
            return self.fixed[name]
        column = self.derived[name]
        codes = self._codes.get((fold, column.sources))
        if codes is None:
            train, valid = (self._everyone, self._everyone[:0]) if fold == _WHOLE else self.splits[fold]
            splits = [*self._inner_splits(fold, train), (train, valid)]
            codes = self._levels[column.sources].out_of_fold(self._responses, splits).astype(np.float32)
            if (len(self._codes) + 1) * codes.size < _MOST_CODES_KEPT:
                self._codes[fold, column.sources] = codes
        return np.asarray(codes[column.place])

    def _inner_splits(self, fold: int, train: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each fold deals its own, so that the ensemble averages away the noise of out-of-fold codes."""
        if fold not in self._inner:
            groups = None if self.examples.groups is None else self.examples.groups[train]
            inner = dealt_splits(
                10 if len(self.y) < 100_000 else 5, self.y[train], groups, self.seed + fold + 2
            )
            self._inner[fold] = [(train[a], train[b]) for a, b in inner]
        return self._inner[fold]
