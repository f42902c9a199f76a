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
from forewarn.fitted.predictors import Additive, Blend, Columns
from forewarn.fitted.scorer import BASELINE, OFFSET, Scorer
from forewarn.fitted.trees import Trees
from forewarn.progress import announce
from forewarn.tasks import OneMargin
from forewarn.tasks.spread import Spread
from forewarn.training.additive_model import AdditiveModel
from forewarn.training.amounts import offset_of, relative_to, totalled
from forewarn.training.blending import blends_of
from forewarn.training.design import Design
from forewarn.training.effort import Effort
from forewarn.training.examples import Examples
from forewarn.training.member import Member, Predictor
from forewarn.training.screening import screen
from forewarn.training.stepwise_model import StepwiseModel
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
    derived: list[DerivedTrial]

    def refit(self, examples: Examples) -> "Fit":
        """The same choices, with the models fitted to other examples."""
        old, offset = self.design, self.scorer.additives.get(OFFSET)
        design = Design(relative_to(offset, examples), len(old.splits), old.seed, old.thorough)
        design.remove(set(design.names) - set(old.names))
        design.add(list(old.derived.values()))
        members = [member.refitted(design) for member in self.members]
        scorer = _scorer(
            examples, design, members, self.baseline, offset, self.scorer.blends, self.scorer.default
        )
        return replace(
            self, scorer=structs.replace(scorer, spreads=self.scorer.spreads), design=design, members=members
        )

    def entries(self, base: Columns, rows: int) -> list[Entry]:
        """The predictions for new rows of every model, and of those that are fitted only to compare."""
        scorer, design, others = self.scorer, self.design, self._comparisons()
        columns = dict(scorer.complete(base, *scorer.blends))
        wanted = dict.fromkeys(
            name for other in others.values() for name in other.columns if name not in columns
        )
        extra = [design.derived[name] for name in wanted]
        columns |= derive_columns(extra, base, design.tallies(extra))

        def entry(name: str, margins: np.ndarray, names: Iterable[str], use: str | None = None) -> Entry:
            sources = {s for n in names for s in (design.derived[n].sources if n in design.derived else (n,))}
            if not scorer.spreads:
                return Entry(name, design.task.predictions(margins), len(sources))
            expected, *ends = scorer.outputs_of(margins, (), use or scorer.default).values()
            return Entry(name, expected, len(sources), *(ends if use else ()))

        margins = scorer.log_odds(columns, rows, *scorer.blends)
        entries = [entry(use, margins[use], scorer.columns(use), use) for use in scorer.blends]
        if BASELINE not in scorer.blends:
            null = design.task.null_margin(design.y, design.examples.weights)
            entries.insert(0, entry(BASELINE, np.tile(null, (rows, 1)), ()))
        prior = scorer.additives.get(OFFSET, Additive(0.0)).log_odds(base, rows)
        return (
            entries
            + [
                entry(name, prior + other.log_odds(columns, rows), other.columns)
                for name, other in others.items()
            ]
            if isinstance(design.task, OneMargin)
            else entries
            + [entry(name, other.log_odds(columns, rows), other.columns) for name, other in others.items()]
        )

    def search(self) -> Search:
        """How the models were found, for the report."""
        weights = {
            name: weight
            for name, weight in self.scorer.blends[self.scorer.default].weights.items()
            if name != OFFSET
        }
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
    kinds, offset = _kinds(effort, examples), offset_of(examples)
    small = len(examples) < DEFAULTS.small_table_rows and not examples.on_log
    folds = effort.folds or (DEFAULTS.folds_of_small_table if small else DEFAULTS.folds)
    design = Design(relative_to(offset, examples), folds, effort.seed, final or effort.budget is not None)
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
    scorer = _scorer(examples, design, members, baseline, offset, blends, default)
    if offset:
        # The baseline has so few coefficients that its own training rows can stand in for unseen ones.
        rows = examples.only([*offset.columns, *baseline])[seen]
        margins |= {
            name: scorer.additives[name].log_odds(rows.base, len(rows)) for name in (OFFSET, BASELINE)
        }
        spreads = {
            use: Spread.of(
                np.exp(blend.mix(margins)), rows.labels, rows.weights, float(examples.labels.max())
            )
            for use, blend in scorer.blends.items()
        }
        scorer = structs.replace(scorer, spreads=spreads)
    predicted = design.task.predictions(scorer.blends[default].mix(margins))
    return Fit(scorer, seen, predicted, design, effort, baseline, members, derived)


def _kinds(effort: Effort, examples: Examples) -> list[type[Member[Any]]]:
    wanted = effort.kinds(len(examples.classes))
    kinds: list[type[Member[Any]]] = [kind for kind in (StepwiseModel, AdditiveModel) if kind.name in wanted]
    if len(kinds) < len(wanted):
        from forewarn.training.boosted_model import BoostedModel  # LightGBM takes a second to import

        kinds.append(BoostedModel)
    return kinds


def _scorer(
    examples: Examples,
    design: Design,
    members: Sequence[Member[Any]],
    baseline: Sequence[str],
    offset: Additive | None,
    blends: dict[str, Blend],
    default: str,
) -> Scorer:
    predictors = {member.name: member.predictor for member in members}
    used = {name for predictor in predictors.values() for name in predictor.columns}
    if isinstance(design.task, OneMargin):
        predictors[BASELINE] = _baseline(examples, design, baseline)
        blends = {BASELINE: Blend({BASELINE: 1.0})} | {use: blends[use] for use in blends if use != BASELINE}
    if offset:
        predictors[OFFSET] = offset
        columns = examples.base | {name: design.column(name) for name in used}
        margins = {name: predictor.log_odds(columns, len(examples)) for name, predictor in predictors.items()}
        blends = {
            use: totalled(
                Blend(blend.weights | ({} if use == BASELINE else {OFFSET: 1.0}), blend.intercept),
                margins,
                examples,
            )
            for use, blend in blends.items()
        }
    derived = [column for name, column in design.derived.items() if name in used]
    additives = {name: one for name, one in predictors.items() if isinstance(one, Additive)}
    trees = next((one for one in predictors.values() if isinstance(one, Trees)), None)
    return Scorer(tuple(derived), design.tallies(derived), additives, trees, blends, default)


def _baseline(examples: Examples, design: Design, names: Sequence[str]) -> Additive:
    """It does without an amount's prior estimate, so that the backtest shows what that adds."""
    plain = replace(examples.only(list(names)), offset=None, candidates=[])
    if not (scale := offset_of(plain)):
        return ridge_on(design, names)
    ridge = ridge_on(Design(relative_to(scale, plain), 2, design.seed), names)
    return structs.replace(ridge, intercept=ridge.intercept + scale.intercept)
