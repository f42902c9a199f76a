"""Whether features are spread as they were in training."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from forewarn.evaluation.arrays import numbers

_QUANTILES = np.linspace(0.1, 0.9, 9)
_LARGE_SHIFT = 0.25
_CHANCE = 1e-4


class Profile(Struct, frozen=True):
    """`shares[i]` of all rows lie above `edges[i - 1]`, up to and including `edges[i]`."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]
    missing: float
    mean: float | None
    rows: int


class Shift(Struct, frozen=True):
    name: str
    reading: str
    index: float
    """The population stability index, less what sampling alone would give."""
    mean_before: float | None
    mean_now: float | None
    drifted: bool
    """Whether the index is at least 0.25 and also too large to be chance."""


class Drift(Struct, frozen=True):
    base_rate_before: float | None
    base_rate_now: float | None
    shifts: tuple[Shift, ...]


def profile(values: ArrayLike) -> Profile:
    column = numbers("values", values)
    known = column[np.isfinite(column)]
    if not len(known):
        return _binned(column, np.empty(0))
    edges = np.unique(np.quantile(known, _QUANTILES, method="lower"))
    # A column that is nearly always at one value needs a bin for the rare rows below it.
    if len(edges) == 1:
        edges = np.append(edges[0] - 1e-6 * max(1.0, abs(edges[0])), edges)
    return _binned(column, edges)


def shifts(
    profiles: Mapping[str, Profile],
    columns: Mapping[str, ArrayLike],
    readings: Mapping[str, str] | None = None,
) -> tuple[Shift, ...]:
    """One for each profiled column that is present, largest first."""
    found = (
        _shift(name, (readings or {}).get(name, name), before, numbers(f"values of {name!r}", columns[name]))
        for name, before in profiles.items()
        if name in columns
    )
    return tuple(sorted(found, key=lambda shift: -shift.index))


def _binned(column: np.ndarray, edges: np.ndarray) -> Profile:
    known, rows = column[np.isfinite(column)], max(len(column), 1)
    # Training holds single precision, and a common value must not cross its own edge by rounding.
    with np.errstate(over="ignore"):
        bins = np.searchsorted(edges.astype(np.float32), known.astype(np.float32))
    counts = np.bincount(bins, minlength=len(edges) + 1)
    return Profile(
        edges=tuple(edges.tolist()),
        shares=tuple((counts / rows).tolist()),
        missing=(len(column) - len(known)) / rows,
        mean=float((known / len(known)).sum()) if len(known) else None,
        rows=len(column),
    )


def _shift(name: str, reading: str, before: Profile, column: np.ndarray) -> Shift:
    now = _binned(column, np.array(before.edges))
    if not (before.rows and now.rows):
        return Shift(name, reading, 0.0, before.mean, now.mean, False)
    shares = np.array([(*side.shares, side.missing) for side in (before, now)])
    # Half a row of the smaller sample keeps an empty bin finite and adds nothing where shares agree.
    old, new = shares[:, shares.any(axis=0)] + 0.5 / min(before.rows, now.rows)
    raw = float(((new - old) * np.log(new / old)).sum())
    # With no drift, the index is about chi-squared times this scale.
    scale, freedom = 1 / before.rows + 1 / now.rows, max(len(old) - 1, 1)
    index = max(0.0, raw - scale * freedom)
    drifted = index >= _LARGE_SHIFT and raw > scale * _rare_chi_squared(freedom)
    return Shift(name, reading, index, before.mean, now.mean, drifted)


def _rare_chi_squared(freedom: int) -> float:
    from scipy.special import chdtri  # only after a large shift, since scoring should start quickly

    return float(chdtri(freedom, _CHANCE))
