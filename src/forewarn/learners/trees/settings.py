"""LightGBM's settings: where tuning starts, the bounds that it searches within, and checks of the user's."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from numbers import Integral
from typing import Any

import lightgbm
import numpy as np

from forewarn.errors import InputError, listing

Parameters = dict[str, Any]

BOUNDS: dict[str, Any] = {
    "lambda_l1": (0.001, 10.0),
    "lambda_l2": (0.01, 100.0),
    "learning_rate": (0.02, 0.15),
    "max_bin": [31, 63, 255],
    "max_depth": (2, 12),
    "min_data_in_leaf": (5, 300),
    "min_gain_to_split": (0.0, 1.0),
    "num_leaves": (4, 96),
}
"""A tuple is a range, of integers if both ends are. A list is a set of choices."""


def starting_parameters(rows: int, columns: int, classes: int) -> Parameters:
    """Trees that each see a part of the columns. More data bears more leaves and larger steps."""
    scale, work = rows**0.5, rows * (columns + 20) * max(classes - 1, 1)
    return {
        "learning_rate": round(float(np.clip(work**0.5 / 30_000, 0.07, 0.12)), 3),
        "num_leaves": int(np.clip(scale / 4, 6, 64)),
        "max_depth": 8,
        "min_data_in_leaf": int(np.clip(scale / 10, 2, 40)),
        "min_gain_to_split": 0.0,
        "lambda_l1": 0.001,
        "lambda_l2": round(float(np.clip(scale / 35, 1, 10)), 1),
        "max_bin": 63,
        "feature_fraction": float(np.clip(3.75 / columns**0.5, 0.1, 1)),
        "bin_construct_sample_cnt": 10_000,
    }


def distribution(name: str, bound: Any) -> Any:
    from optuna import distributions

    if isinstance(bound, list) and bound:
        return distributions.CategoricalDistribution(bound)
    if not isinstance(bound, tuple) or len(bound) != 2 or bound[0] > bound[1]:
        raise InputError(f"The bounds of {name} cannot be {bound!r}. Give (low, high), or a list of choices.")
    low, high = bound
    whole = isinstance(low, Integral) and isinstance(high, Integral)
    kind = distributions.IntDistribution if whole else distributions.FloatDistribution
    return kind(low, high, log=0 < 7 * low <= high)


def within(value: Any, bound: Any) -> bool:
    return value is not None and (
        value in bound if isinstance(bound, list) else bound[0] <= value <= bound[1]
    )


def inside_bounds(start: Parameters, bounds: Mapping[str, Any]) -> Parameters:
    """The start, moved to the nearest setting that the user's bounds allow."""
    moved = dict(start)
    for name, bound in bounds.items():
        distribution(name, bound)
        if name in start and not within(start[name], bound):
            moved[name] = min(bound, key=lambda value: abs(value - start[name]))
    return moved


def check_names(names: list[str]) -> None:
    """LightGBM passes over a misspelt name in silence, and an alias where the main name is set too."""
    for name in names:
        if name not in _setting_names():
            near = get_close_matches(name, _setting_names(), cutoff=0.4) or list(BOUNDS)
            raise InputError(f"{name!r} is not the main name of a LightGBM setting. Try {listing(near)}.")


@cache
def _setting_names() -> list[str]:
    """A saved model lists them all."""
    quiet = {"verbosity": -1, "num_threads": 1}
    booster = lightgbm.Booster(quiet, lightgbm.Dataset(np.eye(2), np.zeros(2), params=quiet))
    return re.findall(r"^\[(\w+): ", booster.model_to_string(), re.MULTILINE)
