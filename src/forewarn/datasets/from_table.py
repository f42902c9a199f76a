"""From a wide table and its target to a dataset: roles, leaks and an honest split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.checks.leaks import GIVES_AWAY, leak_error, lone_aucs
from forewarn.columns.dates import NO_TIME
from forewarn.columns.names import usual_columns
from forewarn.columns.roles import CATEGORY, CODE, DATE, IDENTIFIER, find_role
from forewarn.columns.tables import infer_columns, read_classes, read_keys, read_numbers, read_times
from forewarn.datasets.dataset import Dataset
from forewarn.datasets.descriptions import column_uses, file_name, table_reading, table_subject
from forewarn.datasets.overlap import fingerprint, overlap_caveat
from forewarn.datasets.table_rows import TableRows, with_labels
from forewarn.errors import InputError
from forewarn.findings.figures import counted
from forewarn.findings.records import ColumnUse
from forewarn.fitted.table_inputs import TableInputs
from forewarn.io.sources import FileOptions, RawTable
from forewarn.learners.splits import dealt_splits
from forewarn.progress import announce
from forewarn.scoring.predictions import check_free
from forewarn.training.examples import Examples

_HELD_OUT_ONE_IN = 5
_FEWEST_ROWS, _FEWEST_OF_A_CLASS, _FEWEST_GROUPS = 20, 5, 20


@dataclass(frozen=True)
class TableChoices:
    target: str
    positive: object = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    time_to_event: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    roles: dict[str, str] | None = None


def table_dataset(
    whole: RawTable, test: RawTable | None, choices: TableChoices, options: FileOptions, seed: int
) -> Dataset:
    announce("Working out the columns")
    labels, classes = read_classes(whole, choices.target, choices.positive)
    raw, labels = with_labels(whole, labels)
    _check_classes(labels, classes, choices.target)
    customer = _customer(raw, choices, options)
    special = _special_columns(raw, choices, customer)
    named = {role: name for name, role in special.items()}
    columns = infer_columns(raw, [n for n in raw.frame.columns if n not in special], choices.roles, options)
    passed = {
        customer,
        named.get("group"),
        *(column.source for column in columns if column.role == IDENTIFIER),
    }
    identifiers = sorted((name for name in raw.frame.columns if name in passed), key=lambda n: n != customer)
    check_free(*identifiers)
    inputs = TableInputs(
        options.layout,
        tuple(column for column in columns if column.has_values),
        named["target"],
        tuple(identifiers),
        named.get("weight"),
        named.get("group"),
        named.get("time to event"),
    )
    if not inputs.columns:
        raise InputError(
            f"{raw.source} has no column to learn from: the others are constants or identifiers."
        )
    rows = TableRows(raw, labels, classes, inputs, options)
    _check_weights_and_groups(rows.examples, inputs)
    _check_leaks(rows.examples, inputs, [raw.find(name) for name in choices.keep])
    if test is not None:
        tested = TableRows(
            *with_labels(test, read_classes(test, inputs.target, classes=classes)[0]),
            classes,
            inputs,
            options,
        )
        development, held_out, outcomes = rows.examples, tested.examples, tested.held_out()
        names = development.candidates
        caveat = overlap_caveat(fingerprint(development, names), held_out, names)
        judged_on = f"the rows of {file_name(test.source)}, {caveat or 'which no choice has seen'}"
    else:
        times = None if "time" not in named else _times(raw, named["time"], options)[rows.order]
        train, held = _split(rows.examples, times, seed)
        development, held_out, outcomes = rows.examples[train], rows.examples[held], rows.held_out(held)
        _check_classes(development.labels, classes, choices.target, 2)
        kind = "rows" if inputs.group is None else f"values of {inputs.group}"
        which = f"a fifth of the {kind}" if times is None else "the latest fifth of the rows"
        judged_on = f"{which}, which no choice has seen"
    uses = [ColumnUse(name, role) for name, role in special.items()] + column_uses(columns)
    reading = table_reading(whole, len(labels), uses)
    subject = table_subject(inputs.target, classes, raw.source, judged_on)
    return Dataset(development, held_out, rows.examples, outcomes, inputs, subject, reading)


def _check_classes(
    labels: np.ndarray, classes: tuple[str, ...], target: str, least: int = _FEWEST_OF_A_CLASS
) -> None:
    counts = np.bincount(labels, minlength=len(classes))
    if (counts >= least).sum() < 2 or (least == _FEWEST_OF_A_CLASS and len(labels) < _FEWEST_ROWS):
        found = ", ".join(f"{count:,} of {name!r}" for name, count in list(zip(classes, counts))[:8])
        raise InputError(
            f"There is too little to learn from: {target!r} has {found or 'no values'} to train on. Give at "
            f"least {_FEWEST_ROWS} rows, with {_FEWEST_OF_A_CLASS} each of two classes."
        )


def _check_weights_and_groups(examples: Examples, inputs: TableInputs) -> None:
    if len(weighed := np.unique(examples.labels[examples.weights > 0])) < 2:
        raise InputError(
            f"The weight {inputs.weight!r} is zero wherever {inputs.target!r} is not "
            f"{examples.classes[weighed[0]]!r}. Give two classes some weight."
        )
    if examples.units < _HELD_OUT_ONE_IN:
        raise InputError(
            f"--group {inputs.group!r} has only {counted(examples.units, 'value')}, too few to split. "
            f"Give a column with at least {_HELD_OUT_ONE_IN}, such as the customer."
        )


def _customer(raw: RawTable, choices: TableChoices, options: FileOptions) -> str | None:
    """A column that is named as customers are, and has the values to match."""
    stated = [choices.target, choices.weight, choices.time, *choices.keep, *(choices.roles or ())]
    taken = {raw.find(name) for name in stated if name}
    for name in sorted(usual_columns([n for n in raw.frame.columns if n not in taken], "customer")):
        coded = find_role(raw, name, options) in (IDENTIFIER, CODE, CATEGORY)
        if coded and read_keys(raw, name).n_unique() >= _FEWEST_GROUPS:
            return name
    return None


def _special_columns(raw: RawTable, choices: TableChoices, customer: str | None) -> dict[str, str]:
    """The role of each column that is never a feature."""
    stated = {
        "target": choices.target,
        "group": choices.group,
        "time": choices.time,
        "weight": choices.weight,
        "time to event": choices.time_to_event,
    }
    special: dict[str, str] = {}
    for role, name in stated.items():
        if name is not None and special.setdefault(raw.find(name), role) != role:
            raise InputError(f"The column {name!r} is given two roles. Name it in one option only.")
    if customer is not None and customer not in special:
        repeats = choices.group is None and read_keys(raw, customer).drop_nulls().is_duplicated().any()
        special[customer] = "group" if repeats else IDENTIFIER
    return {raw.find(name): "not used" for name in choices.drop} | special


def _check_leaks(examples: Examples, inputs: TableInputs, keep: list[str]) -> None:
    sources = {column.name: column.source for column in inputs.columns if column.source not in keep}
    areas = {name: area for name, area in lone_aucs(examples, list(sources)).items() if area >= GIVES_AWAY}
    if areas:
        raise leak_error(
            {sources[name]: f"alone gives the outcome away (AUC {area:.3f})" for name, area in areas.items()}
        )


def _times(raw: RawTable, name: str, options: FileOptions) -> np.ndarray:
    """Dates, or numbers that put the rows in order, such as a year or a week."""
    if find_role(raw, name, options) in (DATE, CATEGORY):
        stamps = read_times(raw, name, options)
        times = np.where(stamps == NO_TIME, np.nan, stamps)
    else:
        times = read_numbers(raw, name, options)
    if np.isnan(times).any():
        raise InputError(
            f"--time {name!r} is blank at {raw.where(int(np.isnan(times).argmax()))}. Fill it in."
        )
    if times.min() == times.max():
        raise InputError(f"--time {name!r} has only one value, so no later rows can be held out.")
    return times


def _split(examples: Examples, times: np.ndarray | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    if times is None:
        return dealt_splits(_HELD_OUT_ONE_IN, examples.labels, examples.groups, seed + 1000)[0]
    edge = max(np.quantile(times, 1 - 1 / _HELD_OUT_ONE_IN, method="higher"), np.unique(times)[1])
    return np.flatnonzero(times < edge), np.flatnonzero(times >= edge)
