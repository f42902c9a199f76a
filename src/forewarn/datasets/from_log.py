"""From a log and an outcome to a dataset: snapshots, their features, and the backtest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forewarn.columns.durations import Duration
from forewarn.datasets.cohort import Cohort
from forewarn.datasets.customer_table import CustomerTable
from forewarn.datasets.dataset import Dataset
from forewarn.datasets.descriptions import activity_note, log_reading, log_subject
from forewarn.datasets.seasons import capped, levelled
from forewarn.datasets.window_source import narrowed
from forewarn.errors import InputError
from forewarn.features.candidates import Menu, every_feature, likeliest_features, menu_for
from forewarn.features.compute import fill
from forewarn.features.measures import Feature
from forewarn.findings.figures import counted
from forewarn.fitted.log_inputs import LogInputs
from forewarn.io.sources import RawTable
from forewarn.logs.reading import Log, memory_cap
from forewarn.outcomes.cutoffs import Schedule, schedule, too_short
from forewarn.outcomes.definitions import Outcome
from forewarn.progress import announce
from forewarn.scoring.predictions import check_free
from forewarn.scoring.rates import daily_rates, recent_counts
from forewarn.training.examples import Examples

_MOST_CANDIDATES = 256
_FEWEST_ROWS, _MOST_ROWS, _RARER_OUTCOMES_WANTED = 150_000, 400_000, 6_000
_BYTES_PER_CELL = 40
"""A feature's value is held several times over: as it is, transformed, and in the running folds."""
_FEWEST_OF_A_CLASS = 5
_HABITS = ("decayed", "decayed_days", "periods", "day_share", "clumpiness")


@dataclass(frozen=True)
class LogChoices:
    cutoffs: Any = None
    windows: Sequence[Duration] | str | None = None
    measures: Sequence[str] | str | None = None
    positive: object = None
    as_of: str | None = None
    keep: Sequence[str] = ()
    roles: dict[str, str] | None = None


def log_dataset(
    log: Log,
    outcome: Outcome,
    choices: LogChoices,
    customers: RawTable | None = None,
    drop: Sequence[str] = (),
) -> Dataset:
    """`drop` names columns of the customer table."""
    if customers is None and (choices.as_of or choices.roles):
        raise InputError("On a log, --as-of and --role are for the columns of --customers FILE.")
    check_free(log.schema.customer, "cutoff")
    cohort = Cohort(log, outcome, choices.cutoffs, positive=choices.positive)
    rarer = np.bincount(cohort.labelled.labels, minlength=2).min() / max(len(cohort.labelled.labels), 1)
    cohort.keep_at_most(int(np.clip(_RARER_OUTCOMES_WANTED / max(rarer, 1e-9), _FEWEST_ROWS, _MOST_ROWS)))
    plan, target = _plan(cohort), cohort.target
    cohort.notes += activity_note(cohort)
    training, backtest = cohort.rows_at(plan.training), cohort.rows_at(plan.backtest)
    menu = menu_for(log, target.horizon, choices.windows, target.activity, repeats=False)
    candidates, baseline = _candidates(cohort, menu, choices, training), _baseline(menu)
    features = list(dict.fromkeys(candidates + baseline))
    examples, levels = _examples(cohort, menu, features, candidates)
    table = None
    if customers is not None:
        table = CustomerTable(customers, cohort, choices.as_of, choices.roles, drop)
        examples = table.added_to(examples, choices.keep)
    census = log.census
    rates = daily_rates([recent_counts(cohort.history.log, census.end, target)], census, census.end, target)
    rates = {name: rate * census.events / len(cohort.history.times) for name, rate in rates.items()}
    inputs = LogInputs(
        log.origin.options.layout,
        log.schema,
        target,
        tuple(features),
        levels,
        table.schema if table else None,
        census.start,
        census.end,
        rates,
    )
    uses = {"training": plan.training, "refit only": plan.between, "backtest": plan.backtest}
    by_cutoff = {cutoff: use for use, cutoffs in uses.items() for cutoff in cutoffs}
    latest = "the latest cutoff" if len(plan.backtest) == 1 else f"the {len(plan.backtest):,} latest cutoffs"
    habits = [
        f.name for f in features if f in baseline or (f.stream == menu.streams[0] and f.measure in _HABITS)
    ]
    growing = [f.name for f in features if f.measure == "tenure" or f.measure.startswith("gap_")]
    cutoffs = cohort.labelled.snapshots.cutoffs

    def steadied(rows: Examples, at: np.ndarray) -> Examples:
        return levelled(capped(rows, growing), at, habits, target.horizon, census.start)

    return Dataset(
        steadied(examples[training], cutoffs[training]),
        examples[backtest],
        steadied(examples, cutoffs),
        cohort.held_out(backtest),
        inputs,
        log_subject(cohort, f"{latest}, which no choice has seen"),
        log_reading(cohort, by_cutoff, table.uses if table else ()),
        [feature.name for feature in baseline],
        backtest,
    )


def _plan(cohort: Cohort) -> Schedule:
    census, target, labelled = cohort.log.census, cohort.target, cohort.labelled
    plan = schedule(np.unique(labelled.snapshots.cutoffs).tolist(), target.horizon)
    if plan is None and cohort.labeller.given:
        raise InputError(
            "No backtest fits: the labels need customers of the log at two cutoffs that are at least a "
            "horizon apart. Add earlier labels, or give a shorter --horizon."
        )
    if plan is None:
        problem = "No backtest fits, since it needs two labelled cutoffs a horizon apart."
        raise too_short(census, target.horizon, problem)
    training = labelled[cohort.rows_at(plan.training)]
    counts = [len(np.unique(training.snapshots.customers[training.labels == label])) for label in (0, 1)]
    if min(counts) < _FEWEST_OF_A_CLASS:
        problem = (
            "There are too few of one outcome to learn from: before the backtest, "
            f"{counted(counts[1], 'customer')} had {target.reading} and {counts[0]:,} did not, and "
            f"{_FEWEST_OF_A_CLASS} of each are needed."
        )
        raise too_short(
            census, target.horizon, problem, longer=(counts[1] < counts[0]) != (target.kind == "churn")
        )
    return plan


def _candidates(cohort: Cohort, menu: Menu, choices: LogChoices, training: np.ndarray) -> list[Feature]:
    cells = max(memory_cap(cohort.log.origin.memory), 10**8) // _BYTES_PER_CELL
    room = max(cells // len(cohort.labelled.labels), 60)
    if choices.windows is None and choices.measures is None:
        return likeliest_features(menu, min(room, _MOST_CANDIDATES), repeats=False)
    features = every_feature(menu, choices.measures)
    if len(features) <= room:
        return features
    cohort.notes.append(
        f"The {len(features):,} candidate features do not fit in memory together, so a stepwise search made "
        f"them block by block, and passed {room:,} on to the models."
    )
    return narrowed(cohort.history, cohort.labelled[training], features, room)


def _baseline(menu: Menu) -> list[Feature]:
    """Recency, frequency and monetary value, with tenure to put the frequency in proportion."""
    whole = [(0, menu.lookback)]
    measures = ("recency", "tenure", "active_days", "sum")
    return [
        feature
        for measure in measures
        for feature in list(menu.features(menu.streams[0], measure, whole))[:3]
    ]


def _examples(
    cohort: Cohort, menu: Menu, features: list[Feature], candidates: list[Feature]
) -> tuple[Examples, dict[str, tuple[str, ...]]]:
    """With the levels that occur, by text column."""
    history, labelled = cohort.history, cohort.labelled
    announce(f"Computing {len(features):,} features of {len(labelled.labels):,} snapshots")
    block = np.empty((len(features), len(labelled.labels)), np.float32)
    fill(history, labelled.snapshots, features, list(block))
    base, levels = {feature.name: values for feature, values in zip(features, block)}, {}
    texts = {feature.name: feature.column for feature in features if feature.is_level and feature.column}
    for column in set(texts.values()):
        places = [base[name] for name in texts if texts[name] == column]
        known = np.unique(np.concatenate([values[~np.isnan(values)] for values in places]))
        every = history.log.text(column)[1]
        levels[column] = tuple(every[int(place)] for place in known)
        for values in places:
            values[:] = np.where(np.isnan(values), np.nan, np.searchsorted(known, values))
    examples = Examples(
        base,
        [feature.name for feature in candidates],
        {name: levels[column] for name, column in texts.items()},
        {feature.name: feature.reading for feature in features},
        labelled.labels,
        ("0", "1"),
        np.ones(len(labelled.labels)),
        labelled.snapshots.customers,
        on_log=True,
        by_type=frozenset(feature.name for feature in features if feature.stream != menu.streams[0]),
    )
    return examples, dict(sorted(levels.items()))
