"""From a problem to a model: choose on the development rows, judge on the held-out ones, refit on all."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from forewarn.errors import InputError
from forewarn.evaluation.account import DerivedTrial, Search
from forewarn.evaluation.backtest import Entry, assess
from forewarn.evaluation.drift import profile
from forewarn.evaluation.findings import Findings
from forewarn.evaluation.thresholds import default_rule
from forewarn.factorize import factorize
from forewarn.fitted.derived import derive_columns
from forewarn.fitted.model import FittedModel, LogInputs
from forewarn.fitted.predictors import Additive, Blend, Trees, probabilities
from forewarn.fitted.scorer import BASELINE, Scorer
from forewarn.learners.blending import blend_shares, calibrate
from forewarn.progress import announce
from forewarn.timeline.durations import DAY
from forewarn.training.additive_model import AdditiveModel
from forewarn.training.comparisons import comparisons, ridge_on
from forewarn.training.design import Design
from forewarn.training.effort import Effort
from forewarn.training.overlap import FINGERPRINT, fingerprint
from forewarn.training.problem import Examples, Problem
from forewarn.training.screening import screen
from forewarn.training.stepwise_model import StepwiseModel

_ROWS_TO_CHOOSE_BY = 12_000


def fit(problem: Problem, effort: Effort) -> FittedModel:
    examples = problem.development
    kinds, binary = effort.kinds(len(examples.classes)), len(examples.classes) == 2
    folds = effort.folds or (8 if len(examples) < 2_000 and not examples.on_log else 4)
    # With no refit to come, the models that are validated are the ones that are saved.
    thorough = problem.final is examples or effort.budget is not None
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
    rule = effort.rule or default_rule(validated.labels, chances, validated.weights)

    announce("Backtesting")
    scorer = _scorer(problem, design, models, blends, default)
    entries = _entries(problem, design, scorer, comparisons(design, effort, models))
    backtest = assess(
        problem.outcomes, entries, chosen=default, baseline=BASELINE, rule=rule if binary else None
    )

    if problem.final is not examples:
        announce("Refitting with the held-out rows")
        columns, design = list(design.derived.values()), Design(problem.final, folds, effort.seed)
        design.add(columns)
        for model in models.values():
            model.refit(design)
        scorer = _scorer(problem, design, models, blends, default)
    search = _search(problem, design, models, blends[default], derived)
    findings = Findings("train", problem.subject, problem.reading, backtest, rule if binary else None, search)
    return _package(problem, scorer, findings)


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
    problem: Problem, design: Design, models: Mapping[str, Any], blends: dict[str, Blend], default: str
) -> Scorer:
    additives = {kind: model.predictor for kind, model in models.items() if kind != "boosted"}
    if len(design.examples.classes) == 2:
        additives[BASELINE] = ridge_on(design, problem.baseline)
        blends = {BASELINE: Blend({BASELINE: 1.0}), **blends}
    used = {name for model in models.values() for name in model.predictor.columns}
    derived = [column for name, column in design.derived.items() if name in used]
    trees = models["boosted"].predictor if "boosted" in models else None
    return Scorer(tuple(derived), design.tallies(derived), additives, trees, blends, default)


def _entries(
    problem: Problem, design: Design, scorer: Scorer, others: Mapping[str, Additive | Trees]
) -> list[Entry]:
    base, rows = problem.held_out.base, len(problem.held_out)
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


def _search(
    problem: Problem, design: Design, models: Mapping[str, Any], blend: Blend, derived: list[DerivedTrial]
) -> Search:
    features = problem.inputs.features if isinstance(problem.inputs, LogInputs) else ()
    windows = {
        feature.name: (feature.far / DAY, feature.near / DAY) for feature in features if feature.windowed
    }
    accounts = {kind: model.account(design) for kind, model in models.items()}
    for kind, account in accounts.items():
        drivers = tuple(replace(driver, window_days=windows.get(driver.name)) for driver in account.drivers)
        accounts[kind] = replace(account, drivers=drivers)
    total = sum(blend.weights.values())
    return Search(
        {kind: weight / total for kind, weight in blend.weights.items()},
        derived=tuple(derived),
        refitted=problem.final is not problem.development,
        **accounts,
    )


def _as_if_new(examples: Examples, name: str) -> np.ndarray:
    """New rows have unseen levels about as often as training rows have a level that no other row has."""
    values = examples.base[name]
    if name not in examples.levels:
        return values
    levels, _ = factorize(values)
    return np.where(np.bincount(levels)[levels] == 1, -1, values)


def _package(problem: Problem, scorer: Scorer, findings: Findings) -> FittedModel:
    final, used = problem.final, scorer.base_columns(*scorer.blends)
    latest = np.arange(len(final)) if problem.latest is None else problem.latest
    latest = latest[:: len(latest) // 10_000 + 1]
    profiles = {name: profile(_as_if_new(final, name)[latest]) for name in used}
    return FittedModel(
        problem.inputs.trimmed(used),
        final.classes,
        scorer,
        findings.rule,
        {name: final.readings[name] for name in used},
        float(np.average(final.labels == 1, weights=None if final.on_log else final.weights))
        if findings.rule
        else None,
        msgspec.to_builtins(profiles),
        msgspec.to_builtins(findings) | ({} if final.on_log else {FINGERPRINT: fingerprint(final, used)}),
    )
