"""Compare each arm of an experiment with its control group, with 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from forewarn.errors import InputError

_UPPER, _POWER = 0.975, 0.8
_FEWEST_ROWS, _FEWEST_TO_ADJUST, _FEWEST_IN_A_BAND = 2, 30, 20
_LEAST_CHANGE = 0.1
"""A control group is sized to tell a change of at least this share of its own rate."""
_FIGURES = ("rate", "difference", "low", "high")
_MONEY = ("money", "money_difference", "money_low", "money_high")
_BANDS = ("lowest", "middle", "highest")


@dataclass(frozen=True)
class Experiment:
    """Each array has an entry for each customer."""

    names: tuple[str, ...]
    """The arms. The first is the control group."""
    arms: np.ndarray
    """Places in `names`."""
    outcomes: np.ndarray
    scores: np.ndarray | None = None
    """Predictions from before the experiment."""
    money: np.ndarray | None = None
    worth: np.ndarray | None = None
    """What was known beforehand of each customer's money."""

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.arms, minlength=len(self.names))

    def __getitem__(self, rows: np.ndarray) -> "Experiment":
        optional = (None if each is None else each[rows] for each in (self.scores, self.money, self.worth))
        return Experiment(self.names, self.arms[rows], self.outcomes[rows], *optional)


def compared(experiment: Experiment) -> pl.DataFrame:
    """A row for each arm, with the control group first."""
    arms, sizes, scores, worth = experiment.arms, experiment.sizes, experiment.scores, experiment.worth
    if sizes.min() < _FEWEST_ROWS:
        raise InputError(
            f"The group {experiment.names[sizes.argmin()]!r} has {sizes.min()} with a known outcome, "
            "too few to compare. Hold more back with --control, or give more rows."
        )
    known = [] if scores is None else [scores]
    figures, errors = _differences(experiment.outcomes, arms, known)
    columns = {"arm": experiment.names, "rows": sizes, **dict(zip(_FIGURES, figures))}
    if experiment.money is not None:
        known += [] if worth is None else [worth, *(worth * each for each in known)]
        columns |= zip(_MONEY, _differences(experiment.money, arms, known)[0])
    needed = pl.Series(
        "control_needed", _control_needed(sizes[0], figures[0], figures[1], errors), nan_to_null=True
    )
    return pl.DataFrame(columns, nan_to_null=True).with_columns(needed.cast(pl.Int64, strict=False))


def by_band(experiment: Experiment) -> pl.DataFrame | None:
    """The comparison within each third of the scores, if every arm has enough customers in each."""
    if (scores := experiment.scores) is None:
        return None
    places = np.searchsorted(np.quantile(scores, [1 / 3, 2 / 3]), scores)
    bands = {name: experiment[places == place] for place, name in enumerate(_BANDS)}
    if min(band.sizes.min() for band in bands.values()) < _FEWEST_IN_A_BAND:
        return None
    return pl.concat(
        compared(band).select(
            pl.lit(name).alias("band"),
            pl.lit(scores[places == place].min()).alias("score_from"),
            pl.lit(scores[places == place].max()).alias("score_to"),
            pl.exclude("control_needed"),
        )
        for place, (name, band) in enumerate(bands.items())
    )


def _differences(
    values: np.ndarray, arms: np.ndarray, covariates: list[np.ndarray]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each arm's mean, and its difference from the first's with Welch's interval; then the standard errors.

    What the covariates explain within the arms is taken out first. The arms were drawn at random, so that
    leaves the expected difference as it is, and narrows the interval.
    """
    sizes = np.bincount(arms)

    def means(column: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(arms, column) / sizes)

    rates, adjusted = means(values), values.astype(float)
    if covariates and len(values) >= _FEWEST_TO_ADJUST * len(covariates):
        within = np.array([column - means(column)[arms] for column in covariates]).T
        adjusted -= np.linalg.lstsq(within, values - rates[arms])[0] @ np.array(covariates)
    centres = means(adjusted)
    variances = means((adjusted - centres[arms]) ** 2) * sizes / (sizes - 1)
    if np.isin(values, (0, 1)).all():
        # One more outcome of each kind, so that a small group with no outcomes is not taken for certain.
        padded = (rates * sizes + 1) / (sizes + 2)
        variances += padded * (1 - padded) - rates * (1 - rates)
    else:
        # Money is skewed. A small group seldom holds its share of the huge amounts, so it looks too steady.
        larger = sizes.argmax()
        variances = np.where(2 * sizes < sizes[larger], np.maximum(variances, variances[larger]), variances)
    squares = np.maximum(variances / sizes, 1e-100)
    errors = np.sqrt(squares + squares[0])
    degrees = errors**4 / (squares**2 / (sizes - 1) + squares[0] ** 2 / (sizes[0] - 1))
    differences = np.append(math.nan, centres[1:] - centres[0])
    reach = special.stdtrit(degrees, _UPPER) * errors
    return [rates, differences, differences - reach, differences + reach], errors


def _control_needed(size: int, rates: np.ndarray, differences: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The control group that would show each difference four times in five, if its arm grew in proportion."""
    change = np.maximum(np.abs(differences), _LEAST_CHANGE * abs(rates[0]))
    reach = (special.ndtri(_UPPER) + special.ndtri(_POWER)) * errors
    return np.ceil(size * (reach / np.where(change > 0, change, math.nan)) ** 2)
