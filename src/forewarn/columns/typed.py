"""One column of a table, read on purpose as keys, numbers, times or classes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from forewarn.columns import names
from forewarn.columns.dates import NO_TIME, TimeEvidence, check_timezone, parse_times, time_spelling
from forewarn.columns.identifiers import code_column, code_identifiers
from forewarn.columns.numbers import judged_numbers, number_evidence
from forewarn.columns.roles import CATEGORY, find_role
from forewarn.errors import InputError, listing
from forewarn.io.options import NO_OPTIONS, FileOptions
from forewarn.io.raw import RawTable
from forewarn.limits import check_limit

_YES = {"1", "true", "t", "yes", "y", "ja", "oui", "si", "sí", "wahr", "vrai", "positive", "pos"}
_NO = {"0", "-1", "false", "f", "no", "n", "nein", "non", "falsch", "faux", "negative", "neg"}
_LEAVING = (
    "churn",
    "left",
    "leave",
    "lost",
    "exit",
    "attrit",
    "cancel",
    "inactive",
    "default",
    "bad",
    "fraud",
)
_MOST_WHOLE_CLASSES, _MOST_FRACTIONAL_CLASSES, _MOST_NEGATIVE = 20, 10, 0.1
_NO_LABEL = ["nan", "null", "n/a", "#n/a", "<na>", "\\n"]


def recognise(raw: RawTable, kind: str) -> str | None:
    """The column with a usual name for "customer", "time", "event", "cutoff" or "label"."""
    return names.usual_column(raw.frame.columns, kind)


def read_keys(raw: RawTable, name: str) -> pl.Series:
    """Identifiers as canonical text, null where there is none."""
    coded = code_identifiers(raw, raw.find(name))
    return coded.keys.extend_constant(None, 1).gather(coded.codes)


def read_numbers(raw: RawTable, name: str, options: FileOptions = NO_OPTIONS) -> np.ndarray:
    """float64, with NaN for a blank. Infinities are kept."""
    return judged_numbers(raw, name, options).to_numpy()


def read_times(
    raw: RawTable, name: str, options: FileOptions = NO_OPTIONS, timezone: str | None = None, usual: str = ""
) -> np.ndarray:
    """int64 microseconds, with NO_TIME for a blank. `usual` is a spelling that settles ambiguous dates."""
    name = raw.find(name)
    spelling = time_spelling(TimeEvidence().add(raw, name), options, usual)
    return parse_times(raw, name, spelling, check_timezone(timezone)).fill_null(NO_TIME).to_numpy()


def read_classes(
    raw: RawTable,
    name: str,
    positive: object = None,
    classes: Sequence[str] | None = None,
    options: FileOptions = NO_OPTIONS,
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's class (-1 where it has none), and the classes. Of two, the positive one is last.

    Case and padding make no difference. Given `classes`, another file is read the same way. A target
    with no classes at all, `()`, is an amount, and is read as numbers of at least 0.
    """
    name = raw.find(name)
    if classes == ():
        return _read_amounts(raw, name, options), ()
    coded = code_column(raw.frame[name], _NO_LABEL)
    counts = np.bincount(coded.codes[coded.codes >= 0], minlength=len(coded.keys))
    labels = {label: int(count) for label, count in zip(coded.keys, counts) if count}
    if _is_yes_or_no(set(map(str.casefold, classes or labels)) - {"na"}):
        labels = {label: count for label, count in labels.items() if label.casefold() != "na"}
    classes = tuple(classes or _find_classes(labels, name, positive))
    places = [_place(label, classes) if label in labels else -1 for label in coded.keys]
    if None in places:
        cell = raw.cell(name, int((coded.codes == places.index(None)).argmax()))
        raise InputError(
            f"{cell} is not one of the classes {listing(classes)}. Correct it or leave it blank."
        )
    return np.array([*places, -1], np.int64)[coded.codes], classes


def holds_amounts(raw: RawTable, name: str, options: FileOptions) -> bool:
    """Whether a target has too many different numbers for them to be classes."""
    evidence = number_evidence(raw, name)
    most = _MOST_FRACTIONAL_CLASSES if evidence.fractional else _MOST_WHOLE_CLASSES
    return (
        raw.frame[name].n_unique() > most
        and find_role(raw, name, options) != CATEGORY
        and evidence.numeric > 0
    )


def _read_amounts(raw: RawTable, name: str, options: FileOptions) -> np.ndarray:
    """A few negative amounts, such as net refunds, count as 0. A blank is -1."""
    amounts = read_numbers(raw, name, options)
    known = np.isfinite(amounts)
    if (amounts < 0).sum() > _MOST_NEGATIVE * known.sum():
        raise InputError(
            f"{raw.cell(name, int((amounts < 0).argmax()))} is one of many negative values, and an amount is "
            "predicted as zero or more. Predict gains and losses apart, or give --target-type classes."
        )
    return np.where(known, np.maximum(amounts, 0), -1)


def _find_classes(labels: dict[str, int], name: str, positive: object) -> list[str]:
    yes_or_no = _is_yes_or_no(set(map(str.casefold, labels)))
    commonest: dict[object, str] = {}
    for label in sorted(labels, key=lambda label: (-labels[label], label)):
        commonest.setdefault(label.casefold() in _YES if yes_or_no else label.casefold(), label)
    check_limit("classes", len(commonest), f"Check that {name!r} is the column to predict.")
    classes = sorted(commonest.values(), key=_natural)
    if positive is None:
        return _outcome_last(classes, name) if len(classes) == 2 else classes
    place = _place(str(positive).strip().removesuffix(".0"), classes)
    if place is None:
        raise InputError(f"--positive {positive!r} is not in column {name!r}, which has {listing(classes)}.")
    if len(classes) > 2:
        raise InputError(f"--positive needs two classes, and {name!r} has {listing(classes)}. Leave it out.")
    return [*classes[:place], *classes[place + 1 :], classes[place]]


def _is_yes_or_no(labels: set[str]) -> bool:
    """Whether the labels are only spellings of yes and no, which -1, 0 and 1 together are not."""
    return labels <= _YES | _NO and bool(labels & _YES and labels & _NO) and not labels >= {"0", "-1"}


def _place(label: str, classes: Sequence[str]) -> int | None:
    folded, label = [name.casefold() for name in classes], label.casefold()
    if label in folded:
        return folded.index(label)
    if _is_yes_or_no(set(folded)) and label in _YES | _NO:
        return next(place for place, name in enumerate(folded) if (name in _YES) == (label in _YES))
    return None


def _natural(label: str) -> tuple[int, str]:
    return int(label) if label.removeprefix("-").isdecimal() and len(label) < 19 else 2**63, label.casefold()


def _outcome_last(classes: list[str], name: str) -> list[str]:
    """Put the affirmative or the loss last. Of any other two classes, only the user knows which to flag."""
    marked = [label for label in classes if _names_the_outcome(label)]
    denied = [label for label in classes if label.casefold().rstrip(".") in _NO]
    if len(marked) == 1:
        return sorted(classes, key=marked.__contains__)
    if len(denied) == 1:
        return sorted(classes, key=denied.__contains__, reverse=True)
    raise InputError(
        f"Column {name!r} has the classes {listing(classes)}. Say which of them to predict and flag, "
        f"with --positive {classes[0]!r} or --positive {classes[1]!r}."
    )


def _names_the_outcome(label: str) -> bool:
    """Whether a class is a yes or a loss. A 1 is neither by itself, since the other class may be a 2."""
    word = label.casefold().rstrip(".")
    return word in _YES - {"1"} or word.startswith(_LEAVING)
