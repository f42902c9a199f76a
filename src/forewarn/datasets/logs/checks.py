"""The checks of a training log, each given what it needs of the cohort."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from forewarn.checks.answers import Answers, leak_error
from forewarn.checks.attributes import AttributeChecks, LogAttributes
from forewarn.checks.returns import check_leavers_stay_gone, check_schedule
from forewarn.checks.today import Today
from forewarn.datasets.logs.cohort import Cohort
from forewarn.errors import InputError
from forewarn.findings.figures import percent
from forewarn.logs.history import Snapshots
from forewarn.logs.idle_rows import hidden_leavers
from forewarn.training.examples import Examples

_MOST_TODAY, _CUTOFFS_TO_COMPARE = 50_000, 6
_NEARLY_EVERYONE = 0.8


def check_cohort(cohort: Cohort, answers: Answers) -> None:
    """Stop if the outcome does not mean what it seems to, or a log's column was written at the export."""
    history, target, labelled = cohort.history, cohort.target, cohort.labelled
    if not answers.force and target.kind == "exit":
        check_leavers_stay_gone(history, target)
    if not answers.force and target.kind == "churn":
        check_schedule(history, target)
    if not answers.force and target.kind in ("churn", "event"):
        counted = list(filter(target.stream.holds, history.log.types))
        if hidden := hidden_leavers(history.log, counted, target.horizon, answers.keep):
            raise InputError(hidden)
    attributes = LogAttributes(history, labelled.snapshots)
    if not (features := attributes.features):
        return
    examples = Examples(
        attributes.at(labelled.snapshots),
        [],
        {feature.name: () for feature in features if feature.is_level},
        {},
        labelled.labels,
        () if target.kind == "total" else ("0", "1"),
        np.ones(len(labelled.labels)),
        labelled.snapshots.customers,
    )
    sources = {feature.name: str(feature.column) for feature in features}
    check_attributes(cohort, examples, replace(answers, sources=sources), attributes.at)


def check_attributes(
    cohort: Cohort,
    examples: Examples,
    answers: Answers,
    values_at: Callable[[Snapshots], Mapping[str, np.ndarray]],
    dated: bool = False,
    remedy: str = "",
) -> None:
    """Stop if one of the base columns in `answers.sources` was written after the cutoffs.

    `examples` are the cohort's labelled snapshots, and `values_at` gives those columns for any others.
    `dated` columns claim to be as they were at each cutoff, so a strong one is not suspect in itself.
    """
    if not answers.doubted:
        return
    today = None
    if not cohort.labeller.given:  # the user's labels may be of quite other customers than today's
        snapshots = cohort.population([cohort.log.census.end])[:_MOST_TODAY]
        today = Today(snapshots, values_at(snapshots)) if len(snapshots) else None
    checks = AttributeChecks(cohort.history, cohort.target, cohort.labelled.snapshots, examples, today)
    if suspects := checks.suspects(answers.doubted, dated):
        raise leak_error(suspects, remedy)


def labelled_share(cohort: Cohort) -> float:
    """The share of the population that the user's own labels cover, or 1 if they cover nearly all of it."""
    snapshots = cohort.labelled.snapshots
    if not cohort.labeller.given or not len(snapshots):
        return 1.0
    times = np.unique(snapshots.cutoffs)
    times = times[np.unique(np.linspace(0, len(times) - 1, _CUTOFFS_TO_COMPARE).astype(int))]
    everyone = cohort.population(times.tolist())
    everyone = everyone[everyone.customers <= snapshots.customers[-1]] if cohort.share < 1 else everyone
    if cohort.scattered:
        share = np.isin(everyone.customers, snapshots.customers).mean()
    else:
        share = np.isin(snapshots.cutoffs, times).sum() / max(len(everyone), 1)
    return float(share) if share < _NEARLY_EVERYONE else 1.0


def tested_on(cohort: Cohort) -> str:
    """The population in words or, if the user's labels cover only part of it, that part."""
    share, everyone = labelled_share(cohort), cohort.target.population
    return (
        everyone if share == 1 else f"the labelled customers only, who are {percent(share)} of the {everyone}"
    )
