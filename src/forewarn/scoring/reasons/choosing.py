"""Tell what raises each customer's score the most, in plain words.

Contributions are added up by topic. Each of the leading topics is then told through one of its columns.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from forewarn.evaluation.drift import Profile
from forewarn.features.measures import Feature
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Columns, Step
from forewarn.parallel import kernel
from forewarn.scoring.reasons.phrases import Figure, Phrase, Wording
from forewarn.scoring.reasons.tellable import tellable_signs
from forewarn.scoring.reasons.topics import plainness, sources_of, topics_of
from forewarn.scoring.reasons.wording import Wordings

__all__ = ["LEAST_CONTRIBUTION", "Reasons", "warning_signs"]

LEAST_CONTRIBUTION = 0.02
"""A topic that raises the odds, or an amount, by less than about 2% is no reason."""
_LEAST_RISE, _OF_GREATEST_RISE = 0.05, 0.3
"""The outcome must rise in a range by these shares of its own scale, and of the column's greatest rise."""
_ROWS_FOR_SIGNS, _PRIOR_ROWS, _MINOR_SHARE = 40_000, 100, 0.05


class Reasons:
    """The `count` topics with the greatest totals are told, with ties going to the earlier topic.

    A topic is told through the column whose contribution times its `plainness` is positive and the greatest,
    among those whose value is one of its `warning_signs`. A topic is passed over if it has no such column,
    or if it would repeat an earlier reason word for word.
    """

    def __init__(self, model: FittedModel, use: str, count: int, span: int | None = None) -> None:
        """`span` is the length of the log that is scored, and defaults to that of the training log."""
        self.model, self.use, self.count = model, use, count
        inputs, scorer, names = model.inputs, model.scorer, model.names
        columns, derived = scorer.columns(use), {column.name: column for column in scorer.derived}
        features = {
            f.name: f
            for f in (inputs.using(scorer.base_columns(use)) if isinstance(inputs, LogInputs) else ())
        }
        wordings = Wordings(model, span)
        self.topics = topics_of(inputs, scorer.derived, columns, model.readings, names)
        noise = _topics_of_noise(model)
        self.plainness = {
            name: (topic.name not in noise) * plainness(features.get(name), inputs)
            for topic in self.topics
            for name in topic.columns
        }
        self.wordings = {name: [wordings.of(each) for each in sources_of(name, derived)] for name in columns}
        """A column that is made of two categories has two wordings, which are joined by " and "."""
        self.warning_signs = tellable_signs(model, self.wordings)
        """Each is 1 at the values that may be told. A column that has none may be told at any value."""
        plain = (other for feature in features.values() for other in wordings.features_read(feature))
        longest = {other.name: other for other in sorted(plain, key=lambda other: other.far)}
        self.extra_features: list[Feature] = [f for name, f in longest.items() if name not in features]
        """The features that the wordings read, beside those that the model does."""

    def __call__(self, columns: Columns, effects: Columns, rows: int) -> list[pl.Series]:
        """Only what raises the score is a reason, so a row may have fewer than were asked for."""
        totals = np.full((len(self.topics) + 1, rows), LEAST_CONTRIBUTION)
        tellers = np.full(totals.shape, -1, np.int32)
        places = {name: place for place, name in enumerate(self.wordings)}
        for topic, total, teller in zip(self.topics, totals[1:], tellers[1:]):
            total[:], best = 0, np.zeros(rows)
            for name in topic.columns:
                signs = self.warning_signs.get(name, Step(name, (), (1.0,), 1.0))
                edges, allowed = np.array(signs.thresholds, float), np.array([*signs.values, signs.missing])
                column = np.require(columns[name], np.float64, ["C", "W"]), effects[name], edges, allowed
                _add_column(*column, self.plainness[name], places[name], total, best, teller)
            total[teller < 0] = 0
        reasons: list[pl.Series] = []
        for number in range(1, self.count + 1):
            texts, chosen, open_rows = pl.Series(dtype=pl.String), np.zeros(rows, np.int64), np.arange(rows)
            while len(open_rows):
                leaders = (totals if len(open_rows) == rows else totals[:, open_rows]).argmax(axis=0)
                totals[leaders, open_rows] = LEAST_CONTRIBUTION
                told = self._told(tellers[leaders, open_rows], open_rows, columns)
                chosen[open_rows] = len(texts) + np.arange(len(told))
                texts.append(told)
                repeats = [(told == earlier.gather(open_rows)).fill_null(False) for earlier in reasons]
                open_rows = open_rows[pl.select(pl.any_horizontal(False, *repeats).arg_true()).to_series()]
            reasons.append(texts.rechunk().gather(chosen).alias(f"reason_{number}"))
        return reasons

    def _told(self, tellers: np.ndarray, rows: np.ndarray, columns: Columns) -> pl.Series:
        """Each row's reason, through the column at its teller's place, or none for a place of -1."""
        texts, places, count = [pl.Series([None], dtype=pl.String)], np.zeros(len(tellers), np.int64), 1
        wordings = list(self.wordings.values())
        for teller in np.flatnonzero(np.bincount(tellers + 1)[1:]):
            own = np.flatnonzero(tellers == teller)
            first, *others = (_filled(wording, columns, rows[own]) for wording in wordings[teller])
            texts.append(sum((" and " + other for other in others), first))
            places[own] = count + np.arange(len(own))
            count += len(own)
        return pl.concat(texts, rechunk=True).gather(places)


def _topics_of_noise(model: FittedModel) -> set[str]:
    """The topics that the model hardly leans on, and that showed no pattern of their own in training."""
    drivers = model.findings.get("drivers", ())
    return {d["topic"] for d in drivers if d["direction"] == "unclear" and d["share"] < _MINOR_SHARE}


def warning_signs(
    columns: Columns, profiles: Mapping[str, Profile], labels: np.ndarray, weights: np.ndarray
) -> tuple[Step, ...]:
    """For each profiled column, the ranges in which the outcome was higher than elsewhere in training.

    Beside its relatives, a column can raise a score at a value that is harmless by itself, such as a long
    record of activity beside a quiet month. Told as a reason, that would read as the opposite of the cause.
    """
    some = slice(None, None, len(labels) // _ROWS_FOR_SIGNS + 1)
    outcomes, weights = labels[some] * weights[some], weights[some]
    usual = outcomes.sum() / weights.sum()
    variance = np.average(np.square(labels[some] - usual), weights=weights)
    least_rise = _LEAST_RISE * (usual * (1 - usual) if labels.max() <= 1 else usual)
    steps = []
    for name, profile in profiles.items():
        values, count = columns[name][some], len(profile.edges) + 2
        # Halfway to the next float32, so that a value on an edge is on the same side at either precision.
        single = np.array(profile.edges, np.float32)
        edges = (single.astype(float) + np.nextafter(single, np.inf)) / 2
        bins = np.where(np.isnan(values), count - 1, np.searchsorted(edges, values))
        sizes = np.bincount(bins, weights, count)
        excess = np.bincount(bins, outcomes, count) - usual * sizes
        greatest_rise = (excess / (sizes + _PRIOR_ROWS * weights.mean())).max()
        beyond_chance = np.minimum(2 * np.sqrt(variance * weights.mean() * sizes), greatest_rise * sizes)
        signs = excess >= np.maximum(
            max(least_rise, _OF_GREATEST_RISE * greatest_rise) * sizes, beyond_chance
        )
        steps.append(Step(name, tuple(edges.tolist()), tuple(map(float, signs[:-1])), float(signs[-1])))
    return tuple(steps)


@kernel
def _add_column(
    values: np.ndarray,
    effects: np.ndarray,
    edges: np.ndarray,
    allowed: np.ndarray,
    plainness: float,
    place: int,
    total: np.ndarray,
    best: np.ndarray,
    teller: np.ndarray,
) -> None:
    """Add a column to its topic's total, and make it the teller of the rows where it leads so far."""
    for row in range(len(total)):
        total[row] += effects[row]
        if effects[row] * plainness > best[row]:
            step = -1 if np.isnan(values[row]) else np.searchsorted(edges, values[row])
            if allowed[step]:
                best[row], teller[row] = effects[row] * plainness, place


def _filled(wording: Wording, columns: Columns, rows: np.ndarray) -> pl.Series:
    figures = (part.column for phrase in wording for part in phrase.parts if isinstance(part, Figure))
    sides = (side for phrase in wording for pair in phrase.below for side in pair if isinstance(side, str))
    values = pl.DataFrame(
        pl.Series(name, columns[name][rows], pl.Float64, nan_to_null=True) for name in {*figures, *sides}
    )
    return pl.select(pl.coalesce(_phrase(phrase, values) for phrase in wording)).to_series()


def _phrase(phrase: Phrase, values: pl.DataFrame) -> pl.Expr:
    """It is null where the phrase does not apply."""
    text = pl.concat_str(
        pl.lit(part) if isinstance(part, str) else _figure(part, pl.lit(values[part.column]))
        for part in phrase.parts
    )
    pairs = [[pl.lit(values[x] if isinstance(x, str) else x) for x in pair] for pair in phrase.below]
    return pl.when(lesser < greater for lesser, greater in pairs).then(text) if pairs else text


def _figure(figure: Figure, value: pl.Expr) -> pl.Expr:
    if figure.levels:
        return value.cast(pl.Int64).replace_strict(dict(figure.levels), default=None, return_dtype=pl.String)
    if figure.date:
        return value.cast(pl.Int32).cast(pl.Date).cast(pl.String)
    rounded = (value * figure.scale).round(figure.decimals, "half_away_from_zero")
    return rounded.cast(pl.String).str.strip_suffix(".0").replace("-0", "0")
