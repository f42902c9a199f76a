"""`train`, for a log or a table."""

from typing import Any

from forewarn.api.data import open_beside, open_log, open_table
from forewarn.api.model import Model
from forewarn.api.options import Options
from forewarn.datasets.dataset import Dataset
from forewarn.datasets.from_log import LogChoices, log_dataset
from forewarn.datasets.from_table import TableChoices, table_dataset
from forewarn.errors import InputError
from forewarn.fitted.rule import rule_from
from forewarn.io.matching import matching
from forewarn.logs.reading import Log
from forewarn.outcomes.definitions import Outcome, outcome_from
from forewarn.training.effort import Effort, parse_seconds
from forewarn.workflows.training import trained


def train(data: Any, outcome: Outcome | None = None, **keywords: Any) -> Model:
    """Fit and backtest a model of `outcome` on a log, or of `target=` on a table.

    `data` is a path, glob, folder, database URL, frame, or the result of `read_events`. The keywords
    mirror the options of `forewarn train`.
    """
    options = Options(keywords)
    effort = options.call(Effort, rule=options.call(rule_from), budget=parse_seconds(options.pop("budget")))
    if "target" in options and outcome is None:
        return Model(trained(_table(data, options, effort), effort))
    return Model(trained(_log(data, _outcome(outcome, options), options), effort))


def _outcome(outcome: Outcome | None, options: Options) -> Outcome:
    if isinstance(outcome, Outcome):
        return outcome
    if outcome is not None:
        raise InputError(f"The outcome cannot be {outcome!r}. Give Churn, Exit, Event or Labels, or target=.")
    return options.call(outcome_from)


def _table(data: Any, options: Options, effort: Effort) -> Dataset:
    if isinstance(data, Log):
        raise InputError("--target is for a table with a row per customer. For a log, give an outcome.")
    files, test = options.file_options(), options.pop("test")
    if "customer" in options and "group" not in options:
        choices = options.call(TableChoices, group=options.pop("customer"))
    else:
        choices = options.call(TableChoices)
    options.finish("a table")
    raw = open_table(data, files)
    return table_dataset(raw, None if test is None else open_table(test, files), choices, files, effort.seed)


def _log(data: Any, outcome: Outcome, options: Options) -> Dataset:
    drop, files, table = options.pop("drop", []), options.file_options(), options.pop("customers")
    reading, choices = options.reading(files), options.call(LogChoices)
    options.finish("a log with this outcome")
    customers = open_beside(table, files)
    attributes = [name for name in drop if customers and matching(name, customers.frame.columns)]
    log = open_log(data, drop=[name for name in drop if name not in attributes], **reading)
    in_log = log.schema.values + log.schema.labels
    if in_both := [name for name in attributes if matching(name, in_log)]:
        log = open_log(data, drop=[name for name in drop if name not in attributes] + in_both, **reading)
    return log_dataset(log, outcome, choices, customers, attributes)
