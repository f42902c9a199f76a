"""What training found, as the records that the report is drawn from."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from forewarn.columns.durations import DAY
from forewarn.columns.names import usual_columns
from forewarn.datasets.dataset import Dataset
from forewarn.evaluation.backtest import Backtest, Entry, assess
from forewarn.findings.figures import joined
from forewarn.findings.records import Driver, Findings, Search, Subject
from forewarn.findings.words import words_for
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.predictors import Columns
from forewarn.fitted.rule import Rule
from forewarn.fitted.scorer import BASELINE, Scorer
from forewarn.outcomes.horizons import INTERVAL
from forewarn.scoring.horizons import further
from forewarn.scoring.reasons.own_names import OwnNames, column_readings
from forewarn.scoring.reasons.topics import topics_of
from forewarn.training.fitting import Fit
from forewarn.workflows.drivers import drivers_of


def backtest_of(dataset: Dataset, fitted: Fit, rule: Rule | None) -> Backtest:
    """Judge the models on the held-out examples, which they have not seen."""
    outcomes = replace(dataset.outcomes, amounts=not dataset.held_out.classes)
    return assess(
        outcomes, entries_of(dataset, fitted), chosen=fitted.scorer.default, baseline=BASELINE, rule=rule
    )


def entries_of(dataset: Dataset, fitted: Fit) -> list[Entry]:
    """Every model's predictions for the held-out examples."""
    held_out = dataset.held_out
    return [
        completed(entry, fitted.scorer, held_out.classes, dataset.inputs, held_out.base, dataset.later)
        for entry in fitted.entries(held_out.base, len(held_out))
    ]


def completed(
    entry: Entry,
    scorer: Scorer,
    classes: Sequence[str],
    inputs: LogInputs | TableInputs,
    base: Columns,
    changes: Sequence[Columns],
) -> Entry:
    """Add an amount's 80% interval and, given the `changes` of further horizons, their predictions."""
    first = np.asarray(entry.probabilities)
    if entry.name in scorer.spreads:
        first, low, high = scorer.spreads[entry.name].around(first)
        entry = replace(entry, probabilities=first, low=low, high=high)
    if changes and isinstance(inputs, LogInputs) and entry.name in scorer.blends:
        later = further(scorer, entry.name, classes, inputs.target, first, base, changes)
        entry = replace(entry, later={horizon / DAY: each for horizon, each in later.items()})
    return entry


def findings_of(
    dataset: Dataset,
    fitted: Fit,
    backtest: Backtest,
    rule: Rule | None,
    names: Mapping[str, str] | None = None,
) -> Findings:
    """`fitted` is the fit that will be saved, and `names` has the user's words for events and columns."""
    names = names or {}
    subject = subject_of(dataset, names)
    search = replace(
        _worded(fitted.search(), dataset, names), refitted=dataset.final is not dataset.development
    )
    drivers = drivers_of(fitted.scorer, dataset.final, dataset.inputs, names, words_for(subject))
    return Findings("train", subject, dataset.reading, backtest, rule, search, drivers=drivers)


def subject_of(dataset: Dataset, names: Mapping[str, str]) -> Subject:
    """The dataset's subject in the user's words, with what the baseline looks at."""
    own, subject, inputs = OwnNames(names), dataset.subject, dataset.inputs
    baseline = [name for name in dataset.baseline if name != INTERVAL]
    topics = topics_of(inputs, (), baseline, dataset.final.readings, names)
    named = (
        isinstance(inputs, TableInputs) and not inputs.group and usual_columns(inputs.identifiers, "customer")
    )
    return replace(
        subject,
        outcome=own.text(subject.outcome),
        population=subject.population if subject.kind == "table" else own.text(subject.population),
        event=subject.event and own.text(subject.event),
        baseline=joined([topic.name for topic in topics]),
        of_customers=bool(named),
    )


def _worded(search: Search, dataset: Dataset, names: Mapping[str, str]) -> Search:
    """Give each column its words, and its window as far as the log reaches."""
    inputs, own, windows = dataset.inputs, OwnNames(names), {}
    readings = column_readings(inputs, dataset.final.readings, names)
    if isinstance(inputs, LogInputs):
        span = inputs.end - inputs.start
        windows = {f.name: (min(f.far, span) / DAY, f.near / DAY) for f in inputs.features if f.windowed}

    def worded(driver: Driver) -> Driver:
        plain = dataset.final.readings.get(driver.name)
        # A term's reading may add to its column's, as "is missing" does.
        known = plain and driver.reading.startswith(plain)
        reading = (
            readings[driver.name] + driver.reading[len(plain or "") :] if known else own.text(driver.reading)
        )
        return replace(driver, reading=reading, window_days=windows.get(driver.name))

    for kind in ("stepwise", "additive", "boosted"):
        if account := getattr(search, kind):
            search = replace(search, **{kind: replace(account, drivers=tuple(map(worded, account.drivers)))})
    return search
