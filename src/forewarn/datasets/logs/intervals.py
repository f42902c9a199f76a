"""The examples that were known by a time. Several horizons have rows for each interval between them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forewarn.columns.durations import DAY
from forewarn.datasets.logs.cohort import Cohort
from forewarn.fitted.inputs.log import clocks_ahead
from forewarn.outcomes.cutoffs import too_short
from forewarn.outcomes.horizons import INTERVAL, in_interval
from forewarn.training.examples import Examples

_RECENT, _HALF_LIFE, _MOST_HALVINGS = 730 * DAY, 365 * DAY, 3
"""Businesses change, so beyond two years a snapshot's weight halves every year, down to an eighth."""
_LATER_SHARE, _FEW_ROWS = 0.5, 5_000
"""The later intervals together add this share of rows, which bounds their cost. Few rows are all kept."""


def stacked(
    cohort: Cohort, examples: Examples, rows: np.ndarray, known_by: int, values: Sequence[float] = ()
) -> tuple[Examples, tuple[float, ...]]:
    """Each of these snapshots teaches every interval that had ended by the time `known_by`.

    Also returns the value of `INTERVAL` for each interval, which is its base rate's margin less the first's,
    unless `values` gives them.
    """
    target, labelled = cohort.target, cohort.labelled[rows]
    snapshots, by_horizon = labelled.snapshots, [labelled.labels, *labelled.later]
    examples = replace(examples, weights=_by_recency(cohort, rows))
    if not target.later:
        return examples if len(rows) == len(examples) else examples[rows], ()
    # A customer's neighbouring cutoffs share most of a later interval, so they take turns to teach it.
    turns = snapshots.customers + np.unique(snapshots.cutoffs, return_inverse=True)[1]
    every = round(len(target.later) / _LATER_SHARE) if len(rows) > _FEW_ROWS else 1
    places, labels = [np.arange(len(rows))], [labelled.labels]
    for number, horizon in enumerate(target.later):
        undecided, outcome = in_interval(target.kind, *by_horizon[number : number + 2])
        chosen = np.flatnonzero(
            undecided & (snapshots.cutoffs + horizon <= known_by) & (turns % every == number % every)
        )
        if not len(chosen):
            raise too_short(
                cohort.census, horizon, "No training cutoff is early enough for the longest horizon."
            )
        places.append(chosen)
        labels.append(np.maximum(outcome[chosen], 0))
    labels[0] = examples.labels[rows]
    margins = [examples.task.null_margin(np.append(each, 0.5), np.ones(len(each) + 1)) for each in labels]
    values = tuple(
        values or (round(float(margin - margins[0]), 2) + 1e-3 * n for n, margin in enumerate(margins))
    )
    every_place, ends = np.concatenate(places), np.cumsum([len(each) for each in places])
    whole = examples[rows[every_place]]
    for (start, _), chosen, end in list(zip(target.intervals, places, ends))[1:]:
        for name, column in clocks_ahead(cohort.contracts, cohort.history, snapshots[chosen], start).items():
            if name in whole.base:
                whole.base[name][end - len(chosen) : end] = column
    whole = replace(
        whole,
        base=whole.base | {INTERVAL: np.repeat(values, np.diff(ends, prepend=0))},
        candidates=[*whole.candidates, INTERVAL],
        readings=whole.readings | {INTERVAL: "the horizon"},
        labels=np.concatenate(labels),
    )
    return whole, values


def _by_recency(cohort: Cohort, rows: np.ndarray) -> np.ndarray:
    cutoffs = cohort.labelled.snapshots.cutoffs
    ages = cutoffs[rows].max() - cutoffs
    halvings = (ages - _RECENT) / _HALF_LIFE
    if cohort.target.kind == "total":  # spending drifts faster than staying, so even a short log is tilted
        halvings = _MOST_HALVINGS * ages / max(ages.max(), 1)
    weights = 0.5 ** np.clip(halvings, 0, _MOST_HALVINGS)
    return np.asarray(weights / weights[rows].mean())
