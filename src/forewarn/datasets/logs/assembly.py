"""From a log and an outcome to a dataset: snapshots, their features, and the backtest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from forewarn.checks.answers import Answers
from forewarn.checks.broken_logs import usual_log
from forewarn.datasets.dataset import Dataset
from forewarn.datasets.descriptions import activity_note, log_reading, log_subject
from forewarn.datasets.logs.checks import check_attributes, check_cohort, labelled_share
from forewarn.datasets.logs.cohort import Cohort
from forewarn.datasets.logs.customer_table import CustomerTable
from forewarn.datasets.logs.examples import LogExamples
from forewarn.datasets.logs.intervals import stacked
from forewarn.errors import InputError, listing
from forewarn.features.candidates import Edges
from forewarn.findings.figures import counted
from forewarn.findings.records import ColumnUse
from forewarn.fitted.inputs.log import LogInputs
from forewarn.io.matching import plain
from forewarn.io.sources import RawTable
from forewarn.logs.history import Snapshots
from forewarn.logs.reading import Log
from forewarn.outcomes.cutoffs import Schedule, schedule, too_short
from forewarn.outcomes.definitions import Outcome
from forewarn.outcomes.horizons import INTERVAL
from forewarn.scoring.predictions import check_free
from forewarn.scoring.rates import daily_rates, recent_counts
from forewarn.scoring.worth import default_worth, log_worth
from forewarn.spec.types import Moments, Names
from forewarn.subscriptions.contracts import Contracts
from forewarn.training.examples import Examples

_FEWEST_ROWS, _MOST_ROWS, _RARER_OUTCOMES_WANTED = 150_000, 400_000, 6_000
_FEWEST_OF_A_CLASS = 5


@dataclass(frozen=True)
class LogChoices:
    cutoffs: Moments | None = None
    windows: Edges | None = None
    measures: Names | None = None
    positive: object = None
    as_of: str | None = None
    keep: Sequence[str] = ()
    roles: dict[str, str] | None = None
    force: bool = False
    worth: str | None = None


@dataclass(frozen=True)
class Beside:
    """The tables that come with a log. `drop` names columns of the customer table."""

    customers: RawTable | None = None
    drop: Sequence[str] = ()
    contracts: Contracts | None = None
    uses: Sequence[ColumnUse] = ()
    """What became of each column of the subscriptions."""


def log_dataset(log: Log, outcome: Outcome, choices: LogChoices, beside: Beside) -> Dataset:
    if beside.customers is None and (choices.as_of or (choices.roles and not beside.contracts)):
        raise InputError("On a log, --as-of and --role are for the columns of --customers FILE.")
    _check_kept(choices.keep, log, beside)
    check_free(log.schema.customer, "cutoff")
    cohort = Cohort(log, outcome, choices.cutoffs, positive=choices.positive, contracts=beside.contracts)
    rarer = np.bincount(cohort.labelled.labels > 0, minlength=2).min() / max(len(cohort.labelled.labels), 1)
    cohort.keep_at_most(int(np.clip(_RARER_OUTCOMES_WANTED / max(rarer, 1e-9), _FEWEST_ROWS, _MOST_ROWS)))
    plan = _plan(cohort)
    check_cohort(cohort, Answers(choices.keep, choices.force))
    cohort.notes += activity_note(cohort)
    made, table = LogExamples(cohort, plan, choices.windows, choices.measures), None
    sources = {feature.name: feature.column for feature in made.features if feature.column}
    if beside.contracts:
        sources |= _checked_subscriptions(cohort, beside.contracts, made.examples, choices.keep)
    if beside.customers is not None:
        table = CustomerTable(beside.customers, cohort, choices.as_of, choices.roles, beside.drop)
        made.examples = table.added_to(made.examples, choices.keep)
        sources |= table.sources
    if worth := choices.worth or default_worth(cohort.target, cohort.contracts):
        cohort.worth = log_worth(
            worth, log, cohort.target, beside.customers, table.schema if table else None, cohort.contracts
        )
    answers = Answers(choices.keep, choices.force, sources)
    cutoffs = cohort.labelled.snapshots.cutoffs
    final, intervals = stacked(cohort, made.examples, np.arange(len(cutoffs)), cohort.census.labelled_until)
    inputs = _inputs(cohort, made, table, intervals)
    uses = {"training": plan.training, "refit only": plan.between, "backtest": plan.backtest}
    by_cutoff = {cutoff: use for use, cutoffs in uses.items() for cutoff in cutoffs}
    latest = "the latest cutoff" if len(plan.backtest) == 1 else f"the {len(plan.backtest):,} latest cutoffs"
    subject = log_subject(cohort, f"{latest}, which no choice has seen")
    reading = log_reading(cohort, by_cutoff, [*beside.uses, *(table.uses if table else ())])
    baseline = made.baseline + [INTERVAL] * bool(inputs.intervals)

    def as_of(first: int, last: int) -> Dataset:
        rows = np.flatnonzero((cutoffs >= first) & (cutoffs <= last))
        past = np.flatnonzero(cutoffs + cohort.target.horizon <= first)
        known, tested = stacked(cohort, made.examples, past, first, intervals)[0], made.examples[rows]
        if inputs.intervals:
            tested.base[INTERVAL] = np.full(len(rows), inputs.intervals[0])
        later = inputs.changes(cohort.history, cohort.labelled.snapshots[rows], cohort.contracts)
        return Dataset(
            known,
            tested,
            known,
            cohort.held_out(rows),
            inputs,
            subject,
            reading,
            baseline,
            answers=answers,
            later=later,
            development_cutoffs=cutoffs[past],
            worth=worth,
        )

    return replace(
        as_of(plan.backtest[0], plan.backtest[-1]),
        final=final,
        latest=cohort.rows_at(plan.backtest),
        cutoffs=tuple(sorted(by_cutoff)),
        as_of=as_of,
    )


def _checked_subscriptions(
    cohort: Cohort, contracts: Contracts, examples: Examples, keep: Sequence[str]
) -> dict[str, str]:
    """The source of each base column that is one of the live row's own, none of which may be a leak."""
    schema = contracts.schema
    own = {column.name: column.source for column in schema.columns} | {
        schema.feature("amount"): schema.amount
    }
    sources = {name: source for name, source in own.items() if source and name in examples.base}

    def values_at(snapshots: Snapshots) -> dict[str, np.ndarray]:
        return contracts.at(cohort.history.keys(snapshots), snapshots.cutoffs)

    kept = [contracts.column(name) or name for name in keep]
    check_attributes(cohort, examples, Answers(kept, sources=sources), values_at, dated=True)
    return sources


def _inputs(
    cohort: Cohort, made: LogExamples, table: CustomerTable | None, intervals: tuple[float, ...]
) -> LogInputs:
    log, census, target = cohort.log, cohort.log.census, cohort.target
    rates = daily_rates([recent_counts(cohort.history.log, census.end, target)], census, census.end, target)
    return LogInputs(
        log.origin.options.layout,
        log.schema,
        target,
        tuple(made.features),
        made.levels,
        table.schema if table else None,
        census.start,
        census.end,
        {name: rate * census.events / len(cohort.history.times) for name, rate in rates.items()},
        usual_log(
            cohort.history.log,
            table.raw if table else None,
            table.schema if table else None,
            labelled_share(cohort),
            cohort.contracts,
        ),
        cohort.contracts.schema if cohort.contracts else None,
        intervals,
    )


def _plan(cohort: Cohort) -> Schedule:
    census, target, labelled = cohort.census, cohort.target, cohort.labelled
    plan = schedule(np.unique(labelled.snapshots.cutoffs).tolist(), target.horizon, target.horizons[-1])
    if plan is None and cohort.labeller.given:
        raise InputError(
            "No backtest fits: the labels need customers of the log at two cutoffs that are at least a "
            "horizon apart. Add earlier labels, or give a shorter --horizon."
        )
    if plan is None:
        problem = "No backtest fits, since it needs two labelled cutoffs a horizon apart."
        raise too_short(census, target.horizon, problem)
    training = labelled[cohort.rows_at(plan.training)]
    counts = [
        len(np.unique(training.snapshots.customers[(training.labels > 0) == label])) for label in (0, 1)
    ]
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


def _check_kept(keep: Sequence[str], log: Log, beside: Beside) -> None:
    schema, contracts = log.schema, beside.contracts
    known = [
        *schema.values,
        *schema.labels,
        *schema.ignored,
        *(beside.customers.frame.columns if beside.customers else ()),
    ]
    known += [name.partition(".")[2] for name in known if schema.tables]
    for name in keep:
        if plain(name) not in map(plain, known) and not (contracts and contracts.column(name)):
            raise InputError(
                f"--keep {name!r} is not a usable column. Those are {listing(filter(None, known))}."
            )
