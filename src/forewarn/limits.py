"""Bounds well above real use, so that a mistake is refused before the work starts."""

from forewarn.errors import InputError

LIMITS = {
    "columns": 20_000,
    "event types": 10_000,
    "candidate features": 100_000,
    "cutoffs": 1_000,
    "classes": 100,
    "bytes in an unpacked model file": 2_000_000_000,
}


def check_limit(what: str, count: int, remedy: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"There are {count:,} {what}, and the limit is {LIMITS[what]:,}. {remedy}")
