"""Response codes as a scikit-learn transformer."""

from dataclasses import dataclass
from itertools import combinations
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from forewarn.columns.identifiers import canonical_keys, stable_hashes
from forewarn.errors import InputError, check_choice
from forewarn.estimators.frames import as_numbers, input_columns, input_names
from forewarn.estimators.labels import check_two_classes, checked_groups, classes_and_labels
from forewarn.factorize import positions
from forewarn.fitted.derived import pair_keys
from forewarn.learners.codes import Levels
from forewarn.learners.splits import splits_of
from forewarn.parallel import in_threads
from forewarn.tasks import task_of

Column = np.ndarray | pl.Series


@dataclass(frozen=True)
class _Numbering:
    """How one column's values become numbered levels."""

    keys: np.ndarray
    text: bool
    edges: np.ndarray | None


class ResponseEncoder(TransformerMixin, BaseEstimator):
    """Replace each value with P(class | value): one column for two classes, C - 1 for C.

    `smooth` is the prior's weight in rows, or "auto" to estimate it for each column. `fit_transform` gives
    out-of-fold codes, by `cv` (a number or any splitter) and `groups`; `transform` uses every training row.
    Numbers are first rounded to `decimals`, or cut into `bins` quantiles, if either is given. `counts` adds
    the number of other training rows with the value. `pairs` is "all", or pairs of names or positions.
    """

    def __init__(
        self,
        smooth: float | str = "auto",
        cv: Any = 5,
        counts: bool = False,
        decimals: int | None = None,
        bins: int | None = None,
        pairs: Any = (),
        random_state: int = 0,
    ) -> None:
        self.smooth = smooth
        self.cv = cv
        self.counts = counts
        self.decimals = decimals
        self.bins = bins
        self.pairs = pairs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._fit(X, y, groups, encode=False)
        return self

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> np.ndarray:
        return self._fit(X, y, groups, encode=True)

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        columns = input_columns(self, X, reset=False)
        levels = in_threads(lambda place: self._number(place, columns[place]), range(len(columns)))
        levels += [
            positions(keys, pair_keys(levels[a], levels[b])) for (a, b), keys in self.pair_keys_.items()
        ]
        return np.concatenate([table[:, places] for table, places in zip(self.tables_, levels)]).T

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = input_names(self, input_features)
        names += [f"{names[a]}_x_{names[b]}" for a, b in self.pair_keys_]
        suffixes = ["r"] if len(self.classes_) == 2 else [f"r_{name}" for name in self.classes_[1:]]
        return np.array(
            [f"{name}_{end}" for name in names for end in suffixes + ["n"] * bool(self.counts)], object
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _fit(self, X: Any, y: Any, groups: Any, encode: bool) -> np.ndarray:
        self._check_rounding()
        smooth, columns = self._checked_smooth(), input_columns(self, X, reset=True)
        self.classes_, labels = classes_and_labels(self, y)
        check_two_classes(self.classes_)
        check_consistent_length(columns[0], labels)
        groups = checked_groups(groups, labels)
        responses = task_of(list(map(str, self.classes_))).responses(labels)
        splits, pairs = splits_of(self.cv, labels, groups, self.random_state) if encode else [], self._pairs()
        encoded = np.empty((len(columns) + len(pairs), len(responses) + self.counts, len(labels) * encode))

        def code(place: int, levels: Levels) -> np.ndarray:
            table = levels.codes(responses, smooth)
            if encode:
                encoded[place, : len(responses)] = levels.out_of_fold(responses, splits, smooth)
            if encode and self.counts:
                encoded[place, -1] = levels.others
            return np.vstack([table, levels.counts]) if self.counts else table

        def code_column(place: int) -> tuple[_Numbering, np.ndarray | None, np.ndarray]:
            text, edges = isinstance(columns[place], pl.Series), self._edges(columns[place])
            levels = Levels(self._keys(columns[place], edges))
            return _Numbering(levels.keys, text, edges), levels.places if pairs else None, code(place, levels)

        self.levels_, numbered, tables = zip(*in_threads(code_column, range(len(columns))))
        self.tables_, self.pair_keys_ = list(tables), {}
        for a, b in pairs:
            levels = Levels(pair_keys(numbered[a], numbered[b]))
            self.pair_keys_[a, b] = levels.keys
            self.tables_.append(code(len(self.tables_), levels))
        return encoded.reshape(len(encoded) * encoded.shape[1], -1).T if encode else encoded

    def _number(self, place: int, column: Column) -> np.ndarray:
        known = self.levels_[place]
        if known.text and isinstance(column, np.ndarray):
            column = canonical_keys(pl.Series(column, nan_to_null=True))
        if not known.text and isinstance(column, pl.Series):
            column = as_numbers(column, input_names(self)[place])
        return positions(known.keys, self._keys(column, known.edges))

    def _keys(self, column: Column, edges: np.ndarray | None) -> np.ndarray:
        if isinstance(column, pl.Series):
            return stable_hashes(column.fill_null("")).view(np.int64)
        if edges is not None:
            return np.where(np.isnan(column), np.nan, np.searchsorted(edges, column))
        return column if self.decimals is None else column.round(self.decimals)

    def _edges(self, column: Column) -> np.ndarray | None:
        if self.bins is None or isinstance(column, pl.Series) or np.isnan(column).all():
            return None
        return np.unique(np.nanquantile(column, np.arange(1, self.bins) / self.bins, method="lower"))

    def _check_rounding(self) -> None:
        if not (self.bins is None or (isinstance(self.bins, Integral) and self.bins > 1)):
            raise InputError(f"bins cannot be {self.bins!r}. Give a whole number, 2 or more, or None.")
        if not (self.decimals is None or isinstance(self.decimals, Integral)):
            raise InputError(f"decimals cannot be {self.decimals!r}. Give a whole number, or None.")

    def _checked_smooth(self) -> float | None:
        if isinstance(self.smooth, str) and self.smooth == "auto":
            return None
        if not isinstance(self.smooth, Real) or not 0 <= float(self.smooth) < np.inf:
            raise InputError(
                f"smooth cannot be {self.smooth!r}. Give a number of rows, 0 or more, or 'auto'."
            )
        return float(self.smooth)

    def _pairs(self) -> list[tuple[int, int]]:
        names = input_names(self)
        if isinstance(self.pairs, str):
            check_choice("pairs", self.pairs, ["all"])
            return list(combinations(range(len(names)), 2))

        def place(column: int | str) -> int:
            if isinstance(column, Integral) and column in range(len(names)):
                return int(column)
            check_choice("A column in pairs", column, names)
            return names.index(str(column))

        return list(dict.fromkeys((place(a), place(b)) for a, b in self.pairs))
