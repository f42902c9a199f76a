"""Add scores up to a total for the coming horizon, with an 80% interval."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from forewarn.campaigns.swings import unit_variance
from forewarn.columns.identifiers import canonical_keys
from forewarn.findings.figures import amount, count, counted
from forewarn.fitted.swing import Swing
from forewarn.io.matching import matching
from forewarn.tasks import Task

_UPPER, _FEWEST_DEGREES = 0.9, 3
_ENDS = ("expected", "low", "high")
_WORTH_ENDS = ("worth_expected", "worth_low", "worth_high")


@dataclass(frozen=True, repr=False)
class Forecast:
    """`expected`, `low` and `high` are money, given a worth or an amount, and otherwise a count."""

    total: dict[str, float]
    """`customers`, then `expected`, `low` and `high` of the outcomes, and `worth_expected` and so on."""
    segments: pl.DataFrame | None
    """The same figures for each `segment`, if `by` was given."""
    outcome: str
    """What those who are counted do, such as "cancel within the next 30 days", or the amount's name."""
    worth: str | None
    """What a customer's worth is, such as "their mrr"."""
    by: str | None
    unit: str
    """customer or row."""
    is_amount: bool
    caveat: str | None
    """What the interval does not allow for."""

    @property
    def expected(self) -> float:
        return self.total.get("worth_expected", self.total["expected"])

    @property
    def low(self) -> float:
        return self.total.get("worth_low", self.total["low"])

    @property
    def high(self) -> float:
        return self.total.get("worth_high", self.total["high"])

    @property
    def frame(self) -> pl.DataFrame:
        """The figures by segment or, with no segments, the total's."""
        return pl.DataFrame([self.total]) if self.segments is None else self.segments

    def summary(self) -> str:
        def ranged(names: tuple[str, ...]) -> str:
            write = count if self.total[names[0]] >= 10 else amount
            return "{} (80% interval: {} to {})".format(*(write(self.total[name]) for name in names))

        customers = counted(self.total["customers"], self.unit)
        if self.is_amount:
            lines = [f"For {customers}, {self.outcome} is expected to be {ranged(_ENDS)}."]
        else:
            lines = [f"Of {customers}, {ranged(_ENDS)} are expected to {self.outcome}."]
        if self.worth:
            lines.append(
                f"Those who do are expected to be worth {ranged(_WORTH_ENDS)}, going by {self.worth}."
            )
        return "\n".join(filter(None, [*lines, self.caveat]))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        ends = dict(zip(_ENDS, (self.expected, self.low, self.high)))
        segments = [] if self.segments is None else self.segments.to_dicts()
        return ends | {"total": self.total, "segments": segments, "summary": self.summary()}

    def __repr__(self) -> str:
        return self.summary()


def totals(
    scores: Iterable[pl.DataFrame], task: Task, swing: Swing | None, by: str | None, by_worth: bool
) -> tuple[dict[str, float], pl.DataFrame | None]:
    """The figures of all the scores, and those of each value of the column `by`."""
    sums = pl.concat(_sums(frame, task, by, by_worth) for frame in scores).group_by("segment").sum()
    whole = _figures(sums.sum(), task, swing, by_worth).drop("segment").row(0, named=True)
    if by is None:
        return whole, None
    figures = _figures(sums, task, swing, by_worth)
    return whole, figures.sort(_WORTH_ENDS[0] if by_worth else _ENDS[0], "segment", descending=[True, False])


def _sums(scores: pl.DataFrame, task: Task, by: str | None, by_worth: bool) -> pl.DataFrame:
    predictions = scores[task.outputs[0]].to_numpy()
    worth = scores["worth"].fill_null(0).to_numpy() if by_worth else np.zeros(len(scores))
    variances = unit_variance(task, predictions)
    rows = pl.DataFrame(
        {
            "customers": np.ones(len(scores), np.int64),
            "expected": predictions,
            "variance": variances,
            "worth": worth,
            "worth_expected": worth * predictions,
            "worth_variance": worth**2 * variances,
        }
    )
    segment = (
        pl.lit("")
        if by is None
        else canonical_keys(scores[matching(by, scores.columns) or by]).fill_null("(missing)")
    )
    return rows.with_columns(segment=segment).group_by("segment").sum()


def _figures(sums: pl.DataFrame, task: Task, swing: Swing | None, by_worth: bool) -> pl.DataFrame:
    def ends(*names: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        size, expected, variance = (sums[name].to_numpy() for name in names)
        return expected, *_interval(task, swing or Swing(0.0, np.inf), size, expected, variance)

    expected, low, high = ends("customers", "expected", "variance")
    if task.classes:
        low, high = np.floor(np.minimum(low + 0.5, expected)), np.ceil(np.maximum(high - 0.5, expected))
    figures = dict(zip(_ENDS, (expected, low, high)))
    if by_worth:
        figures |= zip(_WORTH_ENDS, ends("worth", "worth_expected", "worth_variance"))
    return sums.select("segment", "customers").hstack(pl.DataFrame(figures))


def _interval(
    task: Task, swing: Swing, size: np.ndarray, expected: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A period's swing moves everyone together, and chance moves each alone, so the two add as squares."""
    # The swing is known only from a few periods, which Student's t allows for.
    shift = swing.size * special.stdtrit(max(swing.periods - 1, _FEWEST_DEGREES), _UPPER)
    margin = task.margins(expected / np.maximum(size, 1e-12))
    chance = special.ndtri(_UPPER) * np.sqrt(swing.dispersion * variance)
    below, above = (
        np.hypot(size * task.predictions(margin + way) - expected, chance) for way in (-shift, shift)
    )
    return np.maximum(expected - below, 0), np.minimum(expected + above, size if task.classes else np.inf)
