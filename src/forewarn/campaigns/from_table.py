"""Measure an experiment from a table that holds each customer's group and outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from forewarn.campaigns.arms import Experiment
from forewarn.campaigns.balance import came_later, check_balance, table_traits
from forewarn.campaigns.effect import Effect
from forewarn.columns.identifiers import canonical_keys
from forewarn.columns.tables import read_classes, read_keys, read_numbers, recognise
from forewarn.errors import InputError, listing
from forewarn.findings.figures import counted
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.scoring.worth import table_worth

_BLANK, _MOST_ARMS = "(blank)", 20
_USUAL_CONTROLS = ("control", "holdout", "0", "false", "no", _BLANK)


@dataclass(frozen=True)
class TableExperiment:
    """The columns of a table that describe an experiment."""

    target: str
    treatment: str
    control: object = None
    positive: object = None
    covariate: str | None = None
    customer: str | None = None
    worth: str | None = None
    drop: Sequence[str] = ()
    force: bool = False

    def effect(self, whole: RawTable, options: FileOptions) -> Effect:
        customer = self.customer or recognise(whole, "customer")
        covariate = self.covariate or matching("probability", whole.frame.columns)
        named = [self.target, self.treatment, customer, *self.drop]
        known = {whole.find(name) for name in named if name}
        names, arms = self._arms(whole)
        outcomes, outcome = self._outcomes(whole, options)
        kept, notes = self._each_once(whole, customer, arms, outcomes)
        raw = whole.filter(pl.Series(kept))
        experiment = Experiment(names, arms[kept], outcomes[kept])
        others = [name for name in raw.frame.columns if name not in known]
        later = [name for name in others if came_later(raw.frame[name], experiment)]
        if covariate:
            experiment = replace(experiment, scores=filled(read_numbers(raw, covariate, options)))
        money = None
        if self.worth and raw.find(self.worth) in later:
            spent = np.nan_to_num(read_numbers(raw, self.worth, options))
            experiment, money = replace(experiment, money=spent), self.worth
        elif self.worth:
            worth = np.nan_to_num(table_worth(raw, self.worth, options))
            experiment = replace(experiment, money=worth * experiment.outcomes, worth=worth)
            money = f"{self.worth} of those with {outcome}"
        if later:
            notes.append(f"Taken to follow from the treatment or the outcome: {listing(later)}.")
        effect = Effect(experiment, outcome, money, notes)
        traits = table_traits(raw, [name for name in others if name not in later], options)
        remedy = "If that column was recorded after the treatment, leave it out with --drop."
        check_balance(experiment, traits, remedy, self.force)
        return effect

    def _arms(self, raw: RawTable) -> tuple[tuple[str, ...], np.ndarray]:
        groups = canonical_keys(raw.frame[raw.find(self.treatment)]).fill_null(_BLANK)
        names = groups.unique().sort().to_list()
        if not 2 <= len(names) <= _MOST_ARMS:
            raise InputError(
                f"--treatment needs a column of 2 to {_MOST_ARMS} groups, and {self.treatment!r} holds "
                f"{listing(names) or 'nothing'}. Give the column that says who was held back."
            )
        wanted = _USUAL_CONTROLS if self.control is None else _spellings(self.control)
        folded = {name.casefold(): name for name in names} | {name: name for name in names}
        control = next((folded[each] for each in wanted if each in folded), None)
        if control is None:
            raise InputError(f"Give --control, the group that was held back: one of {listing(names)}.")
        # A column called `control` marks those who were held back, so its true rows are the control group.
        if self.control is None and len(names) == 2 and self.treatment.casefold() in _USUAL_CONTROLS[:2]:
            raise InputError(f"Give --control, the value of {self.treatment!r} that means held back.")
        order = (control, *(name for name in names if name != control))
        return order, groups.cast(pl.Enum(order)).to_physical().to_numpy().astype(np.int64)

    def _outcomes(self, raw: RawTable, options: FileOptions) -> tuple[np.ndarray, str]:
        """Two values are a yes or no, and more are amounts. A row with no outcome gives NaN."""
        name = raw.find(self.target)
        values = canonical_keys(raw.frame[name]).str.to_lowercase().drop_nulls().unique()
        numeric = values.str.contains(r"\d")
        if numeric.any() and self.positive is None and not values.filter(numeric).is_in(["0", "1"]).all():
            amounts = read_numbers(raw, name, options)
            return np.where(np.isfinite(amounts), amounts, np.nan), name
        places, classes = read_classes(raw, name, self.positive)
        if len(classes) != 2:
            raise InputError(
                f"--target needs a yes or no, or an amount. {name!r} holds {listing(classes) or 'nothing'}."
            )
        return np.where(places < 0, np.nan, places), f"{name} = {classes[1]}"

    def _each_once(
        self, raw: RawTable, customer: str | None, arms: np.ndarray, outcomes: np.ndarray
    ) -> tuple[np.ndarray, list[str]]:
        """Which rows to keep: each customer's first, if it has an outcome."""
        first = np.ones(len(arms), bool)
        if customer:
            rows = pl.DataFrame({"key": read_keys(raw, customer), "arm": arms})
            first = (rows["key"].is_first_distinct() | rows["key"].is_null()).to_numpy()
            mixed = rows.drop_nulls().filter(pl.col("arm").n_unique().over("key") > 1)["key"]
            if len(mixed) and not self.force:
                raise InputError(
                    f"{counted(mixed.n_unique(), 'customer')}, such as {mixed[0]!r}, are in two groups. "
                    "Give one campaign's rows, or --force to count each in the group of their first row."
                )
        unknown = first & np.isnan(outcomes)
        reasons = {"after a customer's first": (~first).sum(), "with no outcome": unknown.sum()}
        return first & ~unknown, [f"Left out {counted(n, 'row')} {why}." for why, n in reasons.items() if n]


def filled(values: np.ndarray) -> np.ndarray:
    """A covariate with its mean in place of each missing value."""
    known = np.isfinite(values)
    return np.where(known, values, values[known].mean() if known.any() else 0.0)


def _spellings(value: object) -> tuple[str, ...]:
    text = canonical_keys(pl.Series([str(value)]))[0] or _BLANK
    alike = {"0": "false", "false": "0", "1": "true", "true": "1"}
    return text, text.casefold(), alike.get(text.casefold(), text)
