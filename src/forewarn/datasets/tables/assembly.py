"""From a wide table and its target to a dataset: roles, leaks and an honest split."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from msgspec.structs import replace

from forewarn.checks.answers import Answers, leak_error
from forewarn.checks.broken_columns import column_profiles
from forewarn.checks.leaks import table_leaks
from forewarn.columns.names import usual_columns
from forewarn.columns.roles import CATEGORY, CODE, IDENTIFIER, find_role
from forewarn.columns.tables import infer_columns, read_classes, read_keys
from forewarn.columns.typed import holds_amounts
from forewarn.datasets.dataset import Dataset
from forewarn.datasets.descriptions import column_uses, file_name, table_reading, table_subject
from forewarn.datasets.tables.dates import counted_back
from forewarn.datasets.tables.overlap import fingerprint, overlap_caveat
from forewarn.datasets.tables.rows import TableRows, chosen_rows, labelled_rows, with_labels
from forewarn.datasets.tables.split import HELD_OUT_ONE_IN, row_times, split_rows
from forewarn.errors import InputError
from forewarn.findings.figures import counted
from forewarn.findings.records import ColumnUse
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.inputs.usual import Usual
from forewarn.io.matching import matching
from forewarn.io.sources import FileOptions, RawTable
from forewarn.progress import announce
from forewarn.scoring.predictions import check_free
from forewarn.training.examples import Examples

_FEWEST_ROWS, _FEWEST_OF_A_CLASS, _FEWEST_GROUPS = 20, 5, 20
_UNSEEN = "which the model had not seen"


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
    target_type: str | None = None
    as_of: str | date | None = None
    where: str | None = None
    worth: str | None = None
    force: bool = False


def table_dataset(
    whole: RawTable, test: RawTable | None, choices: TableChoices, options: FileOptions, seed: int
) -> Dataset:
    announce("Working out the columns")
    chosen = chosen_rows(whole, choices.where, options)
    labels, classes, notes = _read_target(chosen, choices, options)
    raw, labels = with_labels(chosen, labels)
    _check_classes(labels, classes, choices.target)
    customer = _customer(raw, choices, options)
    special = _special_columns(raw, choices, customer)
    named = {role: name for name, role in special.items()}
    described = infer_columns(raw, [n for n in raw.frame.columns if n not in special], choices.roles, options)
    usable = [column for column in described if column.has_values]
    if not usable:
        raise InputError(
            f"{raw.source} has no column to learn from: the others are constants or identifiers."
        )
    columns, export, dated = counted_back(raw, usable, named.get("as of", choices.as_of), options)
    passed = {customer, named.get("group"), *(c.source for c in described if c.role == IDENTIFIER)}
    identifiers = sorted((name for name in raw.frame.columns if name in passed), key=lambda n: n != customer)
    check_free(*identifiers)
    inputs = TableInputs(
        options.layout,
        columns,
        named["target"],
        tuple(identifiers),
        named.get("weight"),
        named.get("group"),
        named.get("time to event"),
        choices.where,
        export,
        Usual(column_profiles(raw, columns, options)),
    )
    day = export.day if export and not export.by_row else None
    rows = TableRows(raw, labels, classes, inputs, options, day, choices.worth if test is None else None)
    answers = Answers([*map(raw.find, choices.keep)], choices.force, {c.name: c.source for c in columns})
    _check_weights_and_groups(rows.examples, inputs)
    _check_leaks(rows.examples, inputs, answers)
    if rows.copies:
        notes.append(
            f"{rows.copies:,} rows are copies of others, so each stays with its original in every split. If "
            "they were added to balance the classes, leave them out: they inflate the probabilities."
        )
    if test is not None:
        tested = TableRows(
            *labelled_rows(test, inputs, classes, options), classes, inputs, options, worth=choices.worth
        )
        development, held_out, outcomes = rows.examples, tested.examples, tested.held_out()
        names = development.candidates
        caveat = overlap_caveat(fingerprint(development, names), held_out, names)
        judged_on = f"the rows of {file_name(test.source)}, {caveat or _UNSEEN}"
    else:
        time = choices.time and raw.find(choices.time)
        train, held = split_rows(
            rows.examples, row_times(raw, time, options)[rows.order] if time else None, seed
        )
        development, held_out, outcomes = rows.examples[train], rows.examples[held], rows.held_out(held)
        _check_classes(development.labels, classes, choices.target, 2)
        judged_on = f"{_held_out_rows(inputs.group, bool(time))}, {_UNSEEN}"
    details = {"not used": "dropped with --drop", "target": "" if classes else "an amount"}
    uses = [ColumnUse(name, role, details.get(role, "")) for name, role in special.items()]
    reading = table_reading(chosen, len(labels), uses + column_uses(described))
    unmet = {"not meeting --where": n} if (n := whole.frame.height - chosen.frame.height) else {}
    reading = replace(
        reading, rows_read=whole.frame.height, left_out=unmet | reading.left_out, notes=(*notes, *dated)
    )
    subject = table_subject(inputs.target, classes, raw.source, judged_on)
    return Dataset(development, held_out, rows.examples, outcomes, inputs, subject, reading, answers=answers)


def _held_out_rows(group: str | None, timed: bool) -> str:
    if timed:
        return f"the latest rows of other values of {group}" if group else "the latest fifth of the rows"
    return f"a fifth of the values of {group}" if group else "a fifth of the rows"


def _read_target(
    raw: RawTable, choices: TableChoices, options: FileOptions
) -> tuple[np.ndarray, tuple[str, ...], list[str]]:
    """The labels, the classes (none for an amount), and a note wherever the kind of target was a guess."""
    name, kind = raw.find(choices.target), choices.target_type
    if kind == "amount" and choices.positive is not None:
        raise InputError("--positive names a class, and an amount has none. Leave it out.")
    if kind == "amount" or (kind is None and choices.positive is None and holds_amounts(raw, name, options)):
        labels, classes = read_classes(raw, name, classes=(), options=options)
        guess = f"{name!r} is taken for an amount. If its numbers are classes, give --target-type classes."
    else:
        labels, classes = read_classes(raw, name, choices.positive)
        numbered = len(classes) > 2 and all(label.replace(".", "", 1).isdecimal() for label in classes)
        guess = numbered * (
            f"{name!r} is taken for {len(classes)} classes. If it is an amount, give --target-type amount."
        )
    return labels, classes, [guess] if guess and kind is None else []


def _check_classes(
    labels: np.ndarray, classes: tuple[str, ...], target: str, least: int = _FEWEST_OF_A_CLASS
) -> None:
    if not classes:
        if len(labels) < 4 * least or (labels != np.median(labels)).sum() < least:
            raise InputError(
                f"There is too little to learn from: {target!r} has {counted(len(labels), 'amount')} "
                f"to train on. Give at least {_FEWEST_ROWS} rows, of which {_FEWEST_OF_A_CLASS} "
                "differ from the rest."
            )
        return
    counts = np.bincount(labels, minlength=len(classes))
    if (counts >= least).sum() < 2 or (least == _FEWEST_OF_A_CLASS and len(labels) < _FEWEST_ROWS):
        found = ", ".join(f"{count:,} of {name!r}" for name, count in list(zip(classes, counts))[:8])
        raise InputError(
            f"There is too little to learn from: {target!r} has {found or 'no values'} to train on. Give at "
            f"least {_FEWEST_ROWS} rows, with {_FEWEST_OF_A_CLASS} each of two classes."
        )


def _check_weights_and_groups(examples: Examples, inputs: TableInputs) -> None:
    if len(weighed := np.unique(examples.labels[examples.weights > 0])) < 2:
        only = examples.classes[weighed[0]] if examples.classes else float(weighed[0])
        raise InputError(
            f"The weight {inputs.weight!r} is zero wherever {inputs.target!r} is not {only!r}. Give two "
            "outcomes some weight."
        )
    if examples.units < HELD_OUT_ONE_IN:
        raise InputError(
            f"--group {inputs.group!r} has only {counted(examples.units, 'value')}, too few to split. "
            f"Give a column with at least {HELD_OUT_ONE_IN}, such as the customer."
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
    if isinstance(choices.as_of, str) and (dating := matching(choices.as_of, raw.frame.columns)):
        special[dating] = "as of"  # it may be the --time too
    if customer is not None and customer not in special:
        repeats = choices.group is None and read_keys(raw, customer).drop_nulls().is_duplicated().any()
        special[customer] = "group" if repeats else IDENTIFIER
    return {raw.find(name): "not used" for name in choices.drop} | special


def _check_leaks(examples: Examples, inputs: TableInputs, answers: Answers) -> None:
    doubted, dates = answers.doubted, {column.name for column in inputs.columns if column.part == "age"}
    if suspects := {doubted[name]: why for name, why in table_leaks(examples, list(doubted), dates)}:
        raise leak_error(suspects)
