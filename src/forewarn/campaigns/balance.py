"""Check that an experiment's arms were alike before it began, as arms drawn at random are."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np
import polars as pl
from scipy import special

from forewarn.campaigns.arms import Experiment
from forewarn.columns.identifiers import canonical_keys
from forewarn.columns.tables import infer_columns, table_values
from forewarn.errors import InputError, warn
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable

_FALSE_ALARMS, _PLAIN_GAP, _MOST_LEVELS = 1e-4, 0.2, 20
"""A gap is plain if chance would give it less often than this, and it is so many standard deviations."""
_NOTHING = ("0", "false", "no", "none")

Traits = Mapping[str, list[np.ndarray]]
"""For each column, some numbers that describe each customer."""


def check_balance(experiment: Experiment, traits: Traits, remedy: str, force: bool) -> None:
    """Stop on a plain gap between an arm and the control group, and warn of a slight but real one."""
    arms, sizes = experiment.arms, experiment.sizes
    tests = sum(map(len, traits.values())) * (len(sizes) - 1)
    rare, found = -special.ndtri(_FALSE_ALARMS / 2 / max(tests, 1)), []
    for name, columns in traits.items():
        for values in columns:
            # Ranks, so that a few huge values cannot make a gap.
            ranks = (
                pl.Series(values, nan_to_null=True).fill_null(strategy="min").fill_null(0).rank().to_numpy()
            )
            means = np.bincount(arms, ranks) / sizes
            gaps = np.abs(means - means[0]) / (ranks.std() or 1.0)
            # A rare trait can fall wholly into a small arm by chance, so a gap must amount to several rows.
            rows = np.abs(means - means[0]) * 2 / len(ranks) * np.minimum(sizes, sizes[0])
            real = (gaps > rare * np.sqrt(1 / sizes + 1 / sizes[0])) & (rows > rare**2 / 2)
            found += [(gaps[arm], name, experiment.names[arm]) for arm in np.flatnonzero(real)]
    if not found:
        return
    gap, name, arm = max(found)
    problem = f"{arm!r} differs from {experiment.names[0]!r} in {name!r} by more than chance allows"
    if gap > _PLAIN_GAP and not force:
        raise InputError(
            f"The groups were not drawn at random: {problem}, so a difference in the outcome need not be an "
            f"effect. {remedy} To compare them anyway, give --force."
        )
    warn(f"The groups may not have been drawn at random: {problem}. {remedy}")


def table_traits(raw: RawTable, names: list[str], options: FileOptions) -> Traits:
    """The named columns as numbers: a category gives an indicator for each of its commonest levels."""
    traits = {}
    for name in names:
        with suppress(InputError):  # a column that cannot be read is not needed for anything else
            traits[name] = list(_numbers(raw, name, options))
    return traits


def came_later(column: pl.Series, experiment: Experiment) -> bool:
    """Whether a column is a step to or from the outcome or, like `opened`, is nothing without treatment."""
    filled = ~canonical_keys(column).str.to_lowercase().is_in(_NOTHING).fill_null(True).to_numpy()
    happened = experiment.outcomes != 0
    if not filled[experiment.arms == 0].any():
        return True
    if happened.all() or filled.mean() > 0.9:
        return False
    return not (filled & ~happened).any() or (happened.any() and not (happened & ~filled).any())


def _numbers(raw: RawTable, name: str, options: FileOptions) -> Iterator[np.ndarray]:
    columns = {column.name: column for column in infer_columns(raw, [name], options=options)}
    for part, values in table_values(raw, columns.values(), options).items():
        if not columns[part].categorical:
            yield values
            continue
        commonest = np.argsort(-np.bincount(values.astype(int)))[:_MOST_LEVELS]
        yield from ((values == level).astype(float) for level in commonest)
