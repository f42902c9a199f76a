"""What training found, as the records that the report is drawn from."""

from msgspec.structs import replace

from forewarn.columns.durations import DAY
from forewarn.datasets.dataset import Dataset
from forewarn.evaluation.backtest import Backtest, assess
from forewarn.findings.records import Search
from forewarn.findings.summary import Findings
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.rule import Rule
from forewarn.fitted.scorer import BASELINE
from forewarn.training.fitting import Fit


def backtest_of(dataset: Dataset, fitted: Fit, rule: Rule | None) -> Backtest:
    """Judge the models on the held-out examples, which they have not seen."""
    entries = fitted.entries(dataset.held_out.base, len(dataset.held_out))
    outcomes = replace(dataset.outcomes, amounts=not dataset.held_out.classes)
    return assess(outcomes, entries, chosen=fitted.scorer.default, baseline=BASELINE, rule=rule)


def findings_of(dataset: Dataset, fitted: Fit, backtest: Backtest, rule: Rule | None) -> Findings:
    """`fitted` is the fit that will be saved."""
    search = replace(
        _with_windows(fitted.search(), dataset), refitted=dataset.final is not dataset.development
    )
    return Findings("train", dataset.subject, dataset.reading, backtest, rule, search)


def _with_windows(search: Search, dataset: Dataset) -> Search:
    features = dataset.inputs.features if isinstance(dataset.inputs, LogInputs) else ()
    windows = {f.name: (f.far / DAY, f.near / DAY) for f in features if f.windowed}
    for kind in ("stepwise", "additive", "boosted"):
        if account := getattr(search, kind):
            drivers = tuple(
                replace(driver, window_days=windows.get(driver.name)) for driver in account.drivers
            )
            search = replace(search, **{kind: replace(account, drivers=drivers)})
    return search
