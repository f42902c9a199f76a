"""Checks of the learners' numeric options."""

import math
from numbers import Integral, Real

from forewarn.errors import InputError


def is_count(value: object, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def check_count(option: str, value: object, least: int = 1) -> None:
    if not is_count(value, least):
        raise InputError(f"{option} cannot be {value!r}. Give a whole number, {least} or more.")


def check_not_negative(option: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise InputError(f"{option} cannot be {value!r}. Give a number, 0 or more.")


def check_share(option: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise InputError(f"{option} cannot be {value!r}. Give a number above 0 and at most 1.")
