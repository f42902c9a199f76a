"""From a dataset to a model: choose on the development rows, judge on the held-out ones, refit on all."""

from typing import Any

import msgspec
import numpy as np

from forewarn.campaigns.default_rule import held_to, refitted_to, usual_rule
from forewarn.campaigns.swings import measured_swing, table_swing
from forewarn.checks.backtest import check_backtest
from forewarn.datasets.dataset import Dataset
from forewarn.datasets.tables.overlap import FINGERPRINT, fingerprint
from forewarn.evaluation.drift import profile
from forewarn.factorize import factorize
from forewarn.findings.summary import Findings
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel, check_takes_worth
from forewarn.fitted.precision import in_either_precision
from forewarn.fitted.scorer import Scorer
from forewarn.progress import announce
from forewarn.scoring.reasons.choosing import warning_signs
from forewarn.training.effort import Effort
from forewarn.training.examples import Examples
from forewarn.training.fitting import Fit, fit
from forewarn.workflows.reporting import backtest_of, findings_of


def trained(dataset: Dataset, effort: Effort, keywords: dict[str, Any]) -> FittedModel:
    development, classes = dataset.development, dataset.development.classes
    refitted, worth = dataset.final is not development, dataset.worth or keywords.get("worth")
    check_takes_worth(worth, classes)
    if effort.rule:
        effort.rule.check_fits(len(classes), worth is not None)
    fitted = fit(development, effort, dataset.baseline, final=not refitted)
    rows, predictions = _first_horizon(dataset, fitted)
    labels, weights = development.labels[rows], development.weights[rows]
    rule = effort.rule or usual_rule(
        len(classes), development.on_log, labels, predictions, weights, bool(worth)
    )

    announce("Backtesting")
    check_backtest(dataset.held_out, fitted.scorer, dataset.answers, dataset.subject.kind)
    backtest = backtest_of(dataset, fitted, rule)
    rule = effort.rule or held_to(rule, backtest)
    swing = None
    if isinstance(dataset.inputs, LogInputs) and dataset.development_cutoffs is not None:
        horizon, cutoffs = dataset.inputs.target.horizon, dataset.development_cutoffs[rows]
        later = (max(dataset.cutoffs, default=0) - cutoffs.max()) / horizon
        ages = (cutoffs - dataset.inputs.start) / horizon
        swing = measured_swing(development.task, labels, predictions, ages, backtest, max(later, 1))
    elif rule:
        swing = table_swing(development.task, labels, predictions)
    if refitted:
        announce("Refitting with the held-out rows")
        fitted = fitted.refit(dataset.final)
        if rule and rule.cap:
            some = dataset.held_out[np.arange(0, len(dataset.held_out), len(dataset.held_out) // 10_000 + 1)]
            chances = fitted.scorer.outputs(some.base, len(some), classes)["probability"]
            rule = refitted_to(rule, backtest, chances)
    model = _package(
        dataset, fitted.scorer, findings_of(dataset, fitted, backtest, rule, keywords.get("names"))
    )
    return msgspec.structs.replace(model, keywords=keywords, swing=swing, worth=worth)


def _first_horizon(dataset: Dataset, fitted: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The validated rows of the first horizon, which come before the others, and their predictions."""
    rows, cutoffs = np.arange(len(dataset.development))[fitted.validated], dataset.development_cutoffs
    first = rows < len(dataset.development if cutoffs is None else cutoffs)
    return rows[first], fitted.out_of_fold[first]


def _as_if_new(examples: Examples, name: str) -> np.ndarray:
    """New rows have unseen levels about as often as training rows have a level that no other row has."""
    values = examples.base[name]
    if name not in examples.levels:
        return values
    levels, _ = factorize(values)
    return np.where(np.bincount(levels)[levels] == 1, -1, values)


def _package(dataset: Dataset, scorer: Scorer, findings: Findings) -> FittedModel:
    final, used = dataset.final, scorer.base_columns(*scorer.blends)
    latest = np.arange(len(final)) if dataset.latest is None else dataset.latest
    latest = latest[:: len(latest) // 10_000 + 1]
    profiles = {name: profile(_as_if_new(final, name)[latest]) for name in used}
    numbers = {name: each for name, each in profiles.items() if name not in final.levels}
    return FittedModel(
        dataset.inputs.trimmed(used),
        final.classes,
        in_either_precision(scorer, final.levels),
        findings.rule,
        {name: final.readings[name] for name in used},
        float(np.average(final.labels == 1, weights=None if final.on_log else final.weights))
        if len(final.classes) == 2
        else None,
        msgspec.to_builtins(profiles),
        msgspec.to_builtins(findings) | ({} if final.on_log else {FINGERPRINT: fingerprint(final, used)}),
        warning_signs=warning_signs(final.base, numbers, final.labels, final.weights)
        if findings.rule
        else (),
    )
