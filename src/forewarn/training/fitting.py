"""From labelled examples to a scorer. Nothing here knows where the examples came from."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from forewarn.errors import InputError
from forewarn.evaluation.backtest import Entry
from forewarn.findings.records import DerivedTrial, Search
from forewarn.fitted.derived import derive_columns
from forewarn.fitted.predictors import Additive, Blend, Columns, Trees
from forewarn.fitted.scorer import BASELINE, OFFSET, Scorer
from forewarn.progress import announce
from forewarn.tasks.spread import Spread
from forewarn.training.additive_model import AdditiveModel
from forewarn.training.blending import blend_shares, calibrate
from forewarn.training.comparisons import comparisons, ridge_on
from forewarn.training.design import Design
from forewarn.training.effort import Effort
from forewarn.training.examples import Examples
from forewarn.training.offsets import offset_of, relative_to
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
    offset: Additive | None

    def refit(self, examples: Examples) -> "Fit":
        """The same choices, with the models fitted to other examples."""
        design = Design(relative_to(self.offset, examples), len(self.design.splits), self.effort.seed)
        design.add(list(self.design.derived.values()))
        models = {kind: copy(model) for kind, model in self.models.items()}
        for model in models.values():
            model.refit(design)
        scorer = _scorer(
            examples, self.baseline, design, models, self.blends, self.scorer.default, self.offset
        )
        scorer = structs.replace(scorer, spreads=self.scorer.spreads)
        return replace(self, scorer=scorer, design=design, models=models)

    def entries(self, base: Columns, rows: int) -> list[Entry]:
        """The predictions for new rows of every model, and of those that are fitted only to compare."""
        return _entries(
            base, rows, self.design, self.scorer, comparisons(self.design, self.effort, self.models)
        )

    def search(self) -> Search:
        """How the models were found, for the report."""
        weights = {k: w for k, w in self.blends[self.scorer.default].weights.items() if k != OFFSET}
        shares = {kind: weight / sum(weights.values()) for kind, weight in weights.items()}
        accounts = {kind: model.account(self.design) for kind, model in self.models.items()}
        return Search(shares, derived=tuple(self.derived), **accounts)


def fit(examples: Examples, effort: Effort, baseline: Sequence[str] = (), final: bool = False) -> Fit:
    """Choose and fit the models. `baseline` names the baseline's columns; `final` says no refit follows."""
    kinds = effort.kinds(len(examples.classes))
    folds = effort.folds or (8 if len(examples) < 2_000 and not examples.on_log else 4)
    thorough = final or effort.budget is not None
    offset = offset_of(examples)
    design = Design(
        relative_to(offset, examples), folds, effort.seed, None if thorough else _ROWS_TO_CHOOSE_BY
    )
    derived = screen(design)
    if not design.names:
        raise InputError(
            "No column varies enough to learn from. Add columns, or change their roles with --role."
        )
    models = {kind: _choose(kind, design, effort) for kind in kinds}
    seen = np.sort(np.concatenate([valid for _, valid in design.splits[: design.validated]]))
    validated, out_of_fold = design.examples.only([])[seen], {k: m.margins[seen] for k, m in models.items()}
    blends, default = _blends(out_of_fold, validated)
    scorer = _scorer(examples, baseline, design, models, blends, default, offset)
    if offset is not None:
        rows, task = (
            examples.only([*offset.columns, *scorer.additives[BASELINE].columns])[seen],
            examples.task,
        )
        out_of_fold |= {
            name: scorer.additives[name].log_odds(rows.base, len(rows)) for name in (OFFSET, BASELINE)
        }
        for use, blend in blends.items():
            blend = Blend(blend.weights | {OFFSET: 1.0}, blend.intercept)
            shift = np.log(
                max(rows.weights @ rows.labels, 1e-9)
                / (rows.weights @ task.predictions(blend.mix(out_of_fold)))
            )
            blends[use] = Blend(blend.weights, blend.intercept + float(shift))
        every = scorer.blends | blends
        spreads = {
            use: Spread.of(
                task.predictions(blend.mix(out_of_fold)),
                rows.labels,
                rows.weights,
                float(examples.labels.max()),
            )
            for use, blend in every.items()
        }
        scorer = structs.replace(scorer, blends=every, spreads=spreads)
    predicted = examples.task.predictions(blends[default].mix(out_of_fold))
    return Fit(scorer, seen, predicted, design, effort, baseline, models, blends, derived, offset)


def _choose(kind: str, design: Design, effort: Effort) -> Any:
    announce(f"Fitting the {kind} model")
    if kind == "boosted":
        from forewarn.training.boosted_model import BoostedModel  # LightGBM takes a second to import

        return BoostedModel(design, effort)
    return (StepwiseModel if kind == "stepwise" else AdditiveModel)(design, effort)


def _blends(log_odds: Mapping[str, np.ndarray], examples: Examples) -> tuple[dict[str, Blend], str]:
    """Each model calibrated alone, the blend if more than one earns a share, and which is the default."""
    blends = {kind: calibrate(log_odds, {kind: 1.0}, examples) for kind in log_odds}
    shares = blend_shares(log_odds, examples) if len(blends) > 1 else dict.fromkeys(blends, 1.0)
    if examples.on_log and len(blends) > 1:
        # A fold judges one of the ensemble's models, and their random thresholds average out only together.
        shares = {kind: (shares.get(kind, 0) + (kind == "boosted")) / 2 for kind in shares | {"boosted": 0}}
    if len(shares) == 1:
        return blends, next(iter(shares))
    return blends | {"blend": calibrate(log_odds, shares, examples)}, "blend"


def _scorer(
    examples: Examples,
    baseline: Sequence[str],
    design: Design,
    models: Mapping[str, Any],
    blends: dict[str, Blend],
    default: str,
    offset: Additive | None,
) -> Scorer:
    additives = {kind: model.predictor for kind, model in models.items() if kind != "boosted"}
    if len(design.examples.classes) <= 2:
        plain = replace(examples, offset=None)
        scale = offset_of(plain)
        ridge = ridge_on(Design(relative_to(scale, plain), 2, 0) if scale else design, baseline)
        additives[BASELINE] = structs.replace(
            ridge, intercept=ridge.intercept + (scale.intercept if scale else 0)
        )
        additives |= {OFFSET: offset} if offset else {}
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

    ceiling = scorer.spreads[BASELINE].expected[-1] if scorer.spreads else 1.0
    prior = scorer.additives[OFFSET].log_odds(base, rows) if scorer.spreads else 0.0

    def entry(name: str, odds: np.ndarray, names: Iterable[str]) -> Entry:
        sources = {s for n in names for s in (design.derived[n].sources if n in design.derived else (n,))}
        return Entry(name, np.minimum(design.task.predictions(odds), ceiling), len(sources))

    entries = [entry(use, log_odds[use], scorer.columns(use)) for use in scorer.blends]
    if BASELINE not in scorer.blends:
        examples = design.examples
        shares = np.bincount(examples.labels, examples.weights, len(examples.classes)) + 0.5
        entries.insert(0, Entry(BASELINE, np.tile(shares / shares.sum(), (rows, 1)), 0))
    return entries + [
        entry(name, prior + other.log_odds(columns, rows), other.columns) for name, other in others.items()
    ]
