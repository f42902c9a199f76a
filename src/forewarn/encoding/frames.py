"""Columns of NumPy, pandas or Polars input, for the scikit-learn transformers."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.utils.validation import validate_data

from forewarn.inputs.identifiers import canonical_keys
from forewarn.inputs.sources import is_pandas
from forewarn.parallel import in_threads, spans


def input_columns(transformer: Any, X: Any, reset: bool) -> list[np.ndarray | pl.Series]:
    """Each column as float64 numbers or as text, with None, NaN and NA all missing."""
    if isinstance(X, pl.DataFrame) or is_pandas(X):
        validate_data(transformer, X, reset=reset, skip_check_array=True)
        if isinstance(X, pl.DataFrame):
            return [_from_series(series) for series in X]
        return [_from_pandas(X.iloc[:, place]) for place in range(X.shape[1])]
    X = X if hasattr(X, "shape") or hasattr(X, "__array__") else _from_lists(X)
    array = validate_data(transformer, X, reset=reset, dtype=None, ensure_all_finite=False)
    if array.dtype.kind == "f":
        return list(_transposed(array))
    return [
        _from_objects(column) if array.dtype == object else _from_series(pl.Series(column))
        for column in array.T
    ]


def input_names(transformer: Any, given: Any = None) -> list[str]:
    known = getattr(transformer, "feature_names_in_", None)
    if given is not None and len(given) != transformer.n_features_in_:
        raise ValueError(
            f"input_features should have length equal to number of features ({transformer.n_features_in_})"
        )
    if given is not None and known is not None and list(given) != list(known):
        raise ValueError("input_features is not equal to feature_names_in_")
    names = given if given is not None else known
    return (
        [f"x{place}" for place in range(transformer.n_features_in_)]
        if names is None
        else list(map(str, names))
    )


def _from_lists(rows: Any) -> np.ndarray:
    array = np.asarray(rows)
    return np.asarray(rows, object) if array.dtype.kind == "U" else array


def _transposed(array: np.ndarray) -> np.ndarray:
    """In tiles, since reading a wide array's column alone misses the cache on every row."""
    if array.flags.f_contiguous:
        return array.T.astype(np.float64, copy=False)
    columns = np.empty(array.shape[::-1])
    in_threads(lambda rows: np.copyto(columns[:, rows], array[rows].T), spans(len(array), 512))
    return columns


def _from_pandas(series: Any) -> np.ndarray | pl.Series:
    if series.dtype == object:
        return _from_objects(series.to_numpy(na_value=None))
    return _from_series(pl.from_pandas(series))  # type: ignore[arg-type]


def _from_objects(values: np.ndarray) -> pl.Series:
    texts = (
        None if value is None or str(value) == "<NA>" or value != value else str(value) for value in values
    )
    return canonical_keys(pl.Series(texts, dtype=pl.String))


def _from_series(series: pl.Series) -> np.ndarray | pl.Series:
    exact = not series.dtype.is_integer() or bool(series.cast(pl.Float64).abs().le(2.0**53).all())
    if (series.dtype.is_numeric() or series.dtype == pl.Boolean) and exact:
        return series.cast(pl.Float64).to_numpy()
    return canonical_keys(series.cast(pl.String))
