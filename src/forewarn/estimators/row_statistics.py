"""Row statistics as a scikit-learn transformer."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from forewarn.errors import InputError, check_choice, listing
from forewarn.estimators.frames import input_names, is_frame, naming_bad_column
from forewarn.fitted.row_summaries import STATISTICS, summarise_rows
from forewarn.io.sources import is_pandas


class RowStatistics(TransformerMixin, BaseEstimator):
    """Summarise each row over `columns`: a pattern such as "var_*", a list of names, or None for all."""

    def __init__(
        self, columns: str | Sequence[str] | None = None, statistics: Sequence[str] = STATISTICS
    ) -> None:
        self.columns = columns
        self.statistics = statistics

    def fit(self, X: Any, y: Any = None) -> Self:
        self._checked(X, reset=True)
        for name in self.statistics:
            check_choice("A row statistic", name, STATISTICS)
        names = input_names(self)
        if self.columns is None or isinstance(self.columns, str):
            self.places_ = [
                place for place, name in enumerate(names) if fnmatchcase(name, self.columns or "*")
            ]
        else:
            for name in self.columns:
                check_choice("A column", name, names)
            self.places_ = [names.index(name) for name in self.columns]
        if not self.places_:
            raise InputError(f"No column matches {self.columns!r}. The columns are {listing(names)}.")
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        block = X.iloc[:, self.places_] if is_pandas(X) else X[:, self.places_]
        with naming_bad_column(block, allow_nan=True):
            block = check_array(
                block, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan", ensure_min_samples=0
            )
        return summarise_rows(block)[:, [STATISTICS.index(name) for name in self.statistics]]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        input_names(self, input_features)
        return np.array([f"row_{name}" for name in self.statistics], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        """A frame stays one, since its other columns may hold text."""
        return validate_data(
            self, X, reset=reset, skip_check_array=is_frame(X), ensure_all_finite="allow-nan"
        )
