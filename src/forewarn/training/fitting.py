"""From labelled examples to a scorer. Nothing here knows where the examples came from."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forewarn.errors import InputError
from forewarn.evaluation.backtest import Entry
from forewarn.findings.records import DerivedTrial, Search
from forewarn.fitted.derived import derive_columns
from forewarn.fitted.predictors import Additive, Blend, Columns, Trees, probabilities
from forewarn.fitted.scorer import BASELINE, Scorer
from forewarn.progress import announce
from forewarn.training.additive_model import AdditiveModel
from forewarn.training.blending import blend_shares, calibrate
from forewarn.training.comparisons import comparisons, ridge_on
from forewarn.training.design import Design
from forewarn.training.effort import Effort
from forewarn.training.examples import Examples
from forewarn.training.screening import screen
from forewarn.training.stepwise_model import StepwiseModel

_ROWS_TO_CHOOSE_BY = 12_000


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
    models: Mapping[str, Any]
    blends: dict[str, Blend]
    derived: list[DerivedTrial]

    def refit(self, examples: Examples) -> "Fit":
        """The same choices, with the models fitted to other examples."""
        design = Design(examples, len(self.design.splits), self.effort.seed)
        design.add(list(self.design.derived.values()))
        models = {kind: copy(model) for kind, model in self.models.items()}
        for model in models.values():
            model.refit(design)
        scorer = _scorer(self.baseline, design, models, self.blends, self.scorer.default)
        return replace(self, scorer=scorer, design=design, models=models)

    def entries(self, base: Columns, rows: int) -> list[Entry]:
        """The predictions for new rows of every model, and of those that are fitted only to compare."""
        return _entries(
            base, rows, self.design, self.scorer, comparisons(self.design, self.effort, self.models)
        )

    def search(self) -> Search:
        """How the models were found, for the report."""
        weights = self.blends[self.scorer.default].weights
        shares = {kind: weight / sum(weights.values()) for kind, weight in weights.items()}
        accounts = {kind: model.account(self.design) for kind, model in self.models.items()}
        return Search(shares, derived=tuple(self.derived), **accounts)


def fit(examples: Examples, effort: Effort, baseline: Sequence[str] = (), final: bool = False) -> Fit:
    """Choose and fit the models. `baseline` names the baseline's columns; `final` says no refit follows."""
    kinds = effort.kinds(len(examples.classes))
    folds = effort.folds or (8 if len(examples) < 2_000 and not examples.on_log else 4)
    thorough = final or effort.budget is not None
    design = Design(examples, folds, effort.seed, None if thorough else _ROWS_TO_CHOOSE_BY)
    derived = screen(design)
    if not design.names:
        raise InputError(
            "No column varies enough to learn from. Add columns, or change their roles with --role."
        )
    models = {kind: _choose(kind, design, effort) for kind in kinds}
    seen = np.sort(np.concatenate([valid for _, valid in design.splits[: design.validated]]))
    validated, out_of_fold = examples.only([])[seen], {k: m.log_odds[seen] for k, m in models.items()}
    blends, default = _blends(out_of_fold, validated)
    chances = probabilities(blends[default].mix(out_of_fold))
    scorer = _scorer(baseline, design, models, blends, default)
    return Fit(scorer, seen, chances, design, effort, baseline, models, blends, derived)


def _choose(kind: str, design: Design, effort: Effort) -> Any:
    announce(f"Fitting the {kind} model")
    if kind == "boosted":
        from forewarn.training.boosted_model import BoostedModel  # LightGBM takes a second to import

        return BoostedModel(design, effort)
    return (StepwiseModel if kind == "stepwise" else AdditiveModel)(design, effort)


def _blends(log_odds: Mapping[str, np.ndarray], examples: Examples) -> tuple[dict[str, Blend], str]:
    """Each model calibrated alone, the blend if more than one earns a share, and which is the default."""
    y, weights = examples.labels.astype(np.float64), examples.weights
    blends = {kind: calibrate(log_odds, {kind: 1.0}, y, weights) for kind in log_odds}
    shares = (
        blend_shares(log_odds, y, weights, examples.units) if len(blends) > 1 else dict.fromkeys(blends, 1.0)
    )
    if examples.on_log and len(blends) > 1:
        # A fold judges one of the ensemble's models, and their random thresholds average out only together.
        shares = {kind: (shares.get(kind, 0) + (kind == "boosted")) / 2 for kind in shares | {"boosted": 0}}
    if len(shares) == 1:
        return blends, next(iter(shares))
    return blends | {"blend": calibrate(log_odds, shares, y, weights)}, "blend"


def _scorer(
    baseline: Sequence[str], design: Design, models: Mapping[str, Any], blends: dict[str, Blend], default: str
) -> Scorer:
    additives = {kind: model.predictor for kind, model in models.items() if kind != "boosted"}
    if len(design.examples.classes) == 2:
        additives[BASELINE] = ridge_on(design, baseline)
        blends = {BASELINE: Blend({BASELINE: 1.0}), **blends}
    used = {name for model in models.values() for name in model.predictor.columns}
    derived = [column for name, column in design.derived.items() if name in used]
    trees = models["boosted"].predictor if "boosted" in models else None
    return Scorer(tuple(derived), design.tallies(derived), additives, trees, blends, default)


def _entries(
    base: Columns, rows: int, design: Design, scorer: Scorer, others: Mapping[str, Additive | Trees]
) -> list[Entry]:
    columns = dict(scorer.complete(base, *scorer.blends))
    wanted = dict.fromkeys(name for other in others.values() for name in other.columns if name not in columns)
    extra = [design.derived[name] for name in wanted]
    columns |= derive_columns(extra, base, design.tallies(extra))
    log_odds = scorer.log_odds(columns, rows, *scorer.blends)

    def entry(name: str, odds: np.ndarray, names: Iterable[str]) -> Entry:
        sources = {s for n in names for s in (design.derived[n].sources if n in design.derived else (n,))}
        return Entry(name, probabilities(odds), len(sources))

    entries = [entry(use, log_odds[use], scorer.columns(use)) for use in scorer.blends]
    if BASELINE not in scorer.blends:
        examples = design.examples
        shares = np.bincount(examples.labels, examples.weights, len(examples.classes)) + 0.5
        entries.insert(0, Entry(BASELINE, np.tile(shares / shares.sum(), (rows, 1)), 0))
    return entries + [
        entry(name, other.log_odds(columns, rows), other.columns) for name, other in others.items()
    ]
