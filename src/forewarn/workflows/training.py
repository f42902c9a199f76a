"""From a dataset to a model: choose on the development rows, judge on the held-out ones, refit on all."""

from typing import Any

import msgspec
import numpy as np

from forewarn.checks.backtest import check_backtest
from forewarn.datasets.dataset import Dataset
from forewarn.datasets.overlap import FINGERPRINT, fingerprint
from forewarn.evaluation.drift import profile
from forewarn.evaluation.thresholds import default_rule
from forewarn.factorize import factorize
from forewarn.findings.summary import Findings
from forewarn.fitted.model import FittedModel
from forewarn.fitted.precision import in_either_precision
from forewarn.fitted.scorer import Scorer
from forewarn.progress import announce
from forewarn.training.effort import Effort
from forewarn.training.examples import Examples
from forewarn.training.fitting import fit
from forewarn.workflows.reporting import backtest_of, findings_of


def trained(dataset: Dataset, effort: Effort, keywords: dict[str, Any]) -> FittedModel:
    development, binary = dataset.development, len(dataset.development.classes) == 2
    refitted = dataset.final is not development
    fitted = fit(development, effort, dataset.baseline, final=not refitted)
    validated = development.only([])[fitted.validated]
    rule = (
        (effort.rule or default_rule(validated.labels, fitted.out_of_fold, validated.weights))
        if binary
        else None
    )

    announce("Backtesting")
    check_backtest(dataset.held_out, fitted.scorer, dataset.answers)
    backtest = backtest_of(dataset, fitted, rule)
    if refitted:
        announce("Refitting with the held-out rows")
        fitted = fitted.refit(dataset.final)
    model = _package(
        dataset, fitted.scorer, findings_of(dataset, fitted, backtest, rule, keywords.get("names"))
    )
    return msgspec.structs.replace(model, keywords=keywords)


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
    return FittedModel(
        dataset.inputs.trimmed(used),
        final.classes,
        in_either_precision(scorer, final.levels),
        findings.rule,
        {name: final.readings[name] for name in used},
        float(np.average(final.labels == 1, weights=None if final.on_log else final.weights))
        if findings.rule
        else None,
        msgspec.to_builtins(profiles),
        msgspec.to_builtins(findings) | ({} if final.on_log else {FINGERPRINT: fingerprint(final, used)}),
    )
