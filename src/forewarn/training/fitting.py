"""From labelled examples to a scorer. Nothing here knows where the examples came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from forewarn.defaults import DEFAULTS
from forewarn.errors import InputError
from forewarn.evaluation.backtest import Entry
from forewarn.findings.records import DerivedTrial, Search
from forewarn.fitted.derived import derive_columns
from forewarn.fitted.predictors import Blend, Columns
from forewarn.fitted.scorer import BASELINE, OFFSET, Scorer
from forewarn.progress import announce
from forewarn.tasks import OneMargin
from forewarn.training.amounts import offset_of, with_spreads
from forewarn.training.assembly import assembled
from forewarn.training.blending import blends_of
from forewarn.training.design import Design
from forewarn.training.effort import Effort
from forewarn.training.examples import Examples
from forewarn.training.members.additive import AdditiveModel
from forewarn.training.members.member import Member, Predictor
from forewarn.training.members.stepwise import StepwiseModel
from forewarn.training.screening import screen
from forewarn.training.terms import ridge_on


@dataclass(frozen=True)
class Fit:
    """A scorer, with the choices that led to it."""

    scorer: Scorer
    validated: np.ndarray
    """The positions of the examples that the choices were validated on."""
    out_of_fold: np.ndarray
    """The default model's predictions for those examples."""
    design: Design
    effort: Effort
    baseline: Sequence[str]
    members: Sequence[Member[Any]]
    blends: dict[str, Blend]
    derived: list[DerivedTrial]

    def refit(self, examples: Examples) -> "Fit":
        """The same choices, with the models fitted to other examples."""
        design = self.design.on(examples)
        members = [member.refitted(design) for member in self.members]
        scorer = assembled(design, _predictors(members), self.baseline, self.blends, self.scorer.default)
        scorer = structs.replace(scorer, spreads=self.scorer.spreads)
        return replace(self, scorer=scorer, design=design, members=members)

    def entries(self, base: Columns, rows: int) -> list[Entry]:
        """The predictions for new rows of every model, and of those that are fitted only to compare."""
        scorer, design, others = self.scorer, self.design, self._comparisons()
        columns = dict(scorer.complete(base, *scorer.blends))
        wanted = {name for other in others.values() for name in other.columns} - set(columns)
        extra = [column for name, column in design.derived.items() if name in wanted]
        columns |= derive_columns(extra, base, design.tallies(extra))

        def entry(name: str, margins: np.ndarray, names: Iterable[str]) -> Entry:
            sources = {s for n in names for s in (design.derived[n].sources if n in design.derived else (n,))}
            if not scorer.spreads:
                return Entry(name, design.task.predictions(margins), len(sources))
            spread = scorer.spreads.get(name, scorer.spreads[scorer.default])
            expected, low, high = spread.around(design.task.predictions(margins))
            return Entry(name, expected, len(sources), low, high)

        margins = scorer.log_odds(columns, rows, *scorer.blends)
        entries = [entry(use, margins[use], scorer.columns(use)) for use in scorer.blends]
        if BASELINE not in scorer.blends:
            null = design.task.null_margin(design.y, design.examples.weights)
            entries.insert(0, entry(BASELINE, np.tile(null, (rows, 1)), ()))
        prior = design.offset.log_odds(base, rows) if design.offset else 0.0
        return entries + [
            entry(name, prior + one.log_odds(columns, rows), one.columns) for name, one in others.items()
        ]

    def search(self) -> Search:
        """How the models were found, for the report."""
        weights = self.blends[self.scorer.default].weights
        shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
        accounts = {member.name: member.account() for member in self.members}
        return Search(shares, derived=tuple(self.derived), **accounts)

    def _comparisons(self) -> dict[str, Predictor]:
        others: dict[str, Predictor] = {}
        if self.effort.compare:
            announce("Fitting the models to compare")
            if isinstance(self.design.task, OneMargin):
                others["ridge on all candidates"] = ridge_on(self.design, self.design.names)
        return others | {name: other for member in self.members for name, other in member.variants().items()}


def fit(examples: Examples, effort: Effort, baseline: Sequence[str] = (), final: bool = False) -> Fit:
    """Choose and fit the models. `baseline` names the baseline's columns; `final` says no refit follows."""
    kinds = _kinds(effort, examples)
    small = len(examples) < DEFAULTS.small_table_rows and not examples.on_log
    folds = effort.folds or (DEFAULTS.folds_of_small_table if small else DEFAULTS.folds)
    design = Design(examples, folds, effort.seed, offset_of(examples), final or effort.budget is not None)
    derived = screen(design, baseline)
    if not design.names:
        raise InputError(
            "No column varies enough to learn from. Add columns, or change their roles with --role."
        )
    members = []
    for kind in kinds:
        announce(f"Fitting the {kind.name} model")
        members.append(kind(design, effort))
    seen = np.sort(np.concatenate([valid for _, valid in design.splits[: design.validated]]))
    margins = {member.name: member.learner.margins[seen] for member in members}
    blends, default = blends_of(margins, design.examples.only([])[seen])
    scorer = assembled(design, _predictors(members), baseline, blends, default)
    if design.offset:
        scorer = with_spreads(scorer, margins, seen, examples)
        margins[OFFSET] = design.offset.log_odds(examples.base, len(examples))[seen]
    predicted = design.task.predictions(scorer.blends[default].mix(margins))
    return Fit(scorer, seen, predicted, design, effort, baseline, members, blends, derived)


def _predictors(members: Sequence[Member[Any]]) -> dict[str, Predictor]:
    return {member.name: member.predictor for member in members}


def _kinds(effort: Effort, examples: Examples) -> list[type[Member[Any]]]:
    wanted = effort.kinds(len(examples.classes))
    kinds: list[type[Member[Any]]] = [kind for kind in (StepwiseModel, AdditiveModel) if kind.name in wanted]
    if len(kinds) < len(wanted):
        from forewarn.training.members.boosted import BoostedModel  # LightGBM takes a second to import

        kinds.append(BoostedModel)
    return kinds
