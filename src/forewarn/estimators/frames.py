"""Columns of NumPy, pandas or Polars input, for the scikit-learn transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from sklearn.utils.validation import validate_data

from forewarn.columns.identifiers import canonical_keys
from forewarn.errors import InputError
from forewarn.io.sources import is_pandas
from forewarn.parallel import in_threads, spans

_EXACT = 2.0**53  # larger whole numbers are identifiers that float64 would merge, so they are taken as text


def is_frame(X: Any) -> bool:
    return isinstance(X, pl.DataFrame) or is_pandas(X)


def is_missing(cell: object) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def input_columns(transformer: Any, X: Any, reset: bool) -> list[np.ndarray | pl.Series]:
    """Each column as float64 numbers or as text, with None, NaN and NA all missing."""
    if is_frame(X):
        if not X.shape[1]:
            raise InputError("X has no columns. Give one or more.")
        validate_data(transformer, X, reset=reset, skip_check_array=True)
        return list(_frame_columns(X))
    X = X if hasattr(X, "shape") or hasattr(X, "__array__") else _from_lists(X)
    array = validate_data(transformer, X, reset=reset, dtype=None, ensure_all_finite=False)
    if array.dtype.kind == "f":
        return list(_transposed(array))
    return [
        _from_objects(column) if array.dtype == object else _from_series(pl.Series(column))
        for column in array.T
    ]


def as_numbers(column: np.ndarray | pl.Series, name: object) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return column
    numbers = column.cast(pl.Float64, strict=False)
    if len(texts := column.filter(numbers.is_null() & column.is_not_null())):
        raise InputError(f"Column {name!r} has {texts[0]!r} where a number is needed. Correct or encode it.")
    return numbers.to_numpy()


@contextmanager
def naming_bad_column(X: Any, allow_nan: bool) -> Iterator[None]:
    """When a frame fails to become numbers, say which column is at fault, as scikit-learn does not."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if is_frame(X) and "feature names" not in str(error).lower():
            for name, column in zip(X.columns, _frame_columns(X)):
                values = as_numbers(column, name)
                if len(bad := values[np.isinf(values) if allow_nan else ~np.isfinite(values)]):
                    raise InputError(
                        f"Column {name!r} has the value {bad[0]}. Replace it with a number."
                    ) from None
        raise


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


def _frame_columns(frame: Any) -> Iterator[np.ndarray | pl.Series]:
    if isinstance(frame, pl.DataFrame):
        return map(_from_series, frame)
    return (_from_pandas(series) for _, series in frame.items())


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
    if series.dtype == "category":  # its levels may be of any type
        levels = _from_objects(np.append(series.cat.categories.to_numpy(object), np.array([None])))
        return levels[series.cat.codes.to_numpy(np.int64) % len(levels)]
    if series.dtype.kind == "O" and series.dtype != "string":
        return _from_objects(series.to_numpy(object))
    return _from_series(pl.from_pandas(series))  # type: ignore[arg-type]


def _from_objects(values: np.ndarray) -> np.ndarray | pl.Series:
    cells = [None if is_missing(cell) else cell for cell in values]
    present = [cell for cell in cells if cell is not None]
    if present and all(isinstance(cell, Real | np.bool_) and abs(float(cell)) < _EXACT for cell in present):
        return np.array(cells, np.float64)
    return canonical_keys(pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String))


def _from_series(series: pl.Series) -> np.ndarray | pl.Series:
    exact = not series.dtype.is_integer() or bool(series.cast(pl.Float64).abs().lt(_EXACT).all())
    if (series.dtype.is_numeric() or series.dtype == pl.Boolean) and exact:
        return series.cast(pl.Float64).to_numpy()
    return canonical_keys(series)
