"""The derived columns that are worth a try, by kind."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from forewarn.errors import InputError
from forewarn.factorize import factorize
from forewarn.fitted.derived import Derived
from forewarn.fitted.row_summaries import STATISTICS
from forewarn.parallel import in_threads
from forewarn.training.examples import Examples

CODES, COUNTS = "response codes", ("value counts", "recurring numbers")
_MOST_INDICATORS, _FEWEST_ROWS, _MOST_PAIRED, _SMALLEST_BLOCK = 16, 5, 10, 5


def indicators(examples: Examples) -> list[Derived]:
    """One for each common level of each category. Two levels need only one."""
    made = []
    for name in _categories(examples):
        levels, values = examples.levels[name], examples.base[name]
        counts = np.bincount(values[values >= 0].astype(int), minlength=len(levels))
        least = _FEWEST_ROWS if len(levels) <= _MOST_INDICATORS else len(examples) / 50
        common = [
            place for place in np.argsort(-counts, kind="stable")[:_MOST_INDICATORS] if counts[place] >= least
        ]
        for place in sorted(common)[int(len(common) == 2 and counts[common].sum() == len(examples)) :]:
            level = levels[place] or "missing"
            reading = f"{examples.readings[name]} is {level}"
            made.append(Derived(f"{name}={levels[place]}", reading, "is", (name,), int(place)))
    return _unused(made, examples)


def proposals(examples: Examples) -> dict[str, list[Derived]]:
    sizes = {name: len(examples.levels[name]) for name in _categories(examples)}
    large = [name for name in sorted(sizes, key=sizes.__getitem__) if sizes[name] > _MOST_INDICATORS]
    pairs = [] if examples.on_log else list(combinations(sorted(large[:_MOST_PAIRED]), 2))
    # Rows of one group repeat each other's values, which a new group's rows would not.
    countable = examples.groups is None
    recurring = _recurring_numbers(examples) if countable else []
    kinds = {
        CODES: [code for name, size in sizes.items() if size > 2 for code in _codes(examples, (name,))],
        "value counts": [_count(examples, (name,)) for name in large if countable],
        "pairs of categories": [
            column
            for pair in pairs
            for column in [*_codes(examples, pair), *[_count(examples, pair)] * countable]
        ],
        "recurring numbers": [column for name in recurring for column in _recurrences(examples, name)],
        "response codes of numbers": [code for name in recurring for code in _codes(examples, (name,))],
        "row statistics": [] if examples.on_log else list(_row_statistics(examples)),
    }
    return {kind: _unused(columns, examples) for kind, columns in kinds.items() if columns}


def _categories(examples: Examples) -> list[str]:
    return [name for name in examples.candidates if name in examples.levels]


def _numbers(examples: Examples) -> list[str]:
    return [name for name in examples.candidates if name not in examples.levels]


def _subject(examples: Examples, sources: tuple[str, ...]) -> str:
    return " and ".join(examples.readings[name] for name in sources)


def _codes(examples: Examples, sources: tuple[str, ...]) -> Iterator[Derived]:
    if not examples.classes:
        reading = f"usual amount for the same {_subject(examples, sources)}"
        yield Derived(f"{' x '.join(sources)} (r)", reading, "code", sources)
    for place, name in enumerate(examples.classes[1:]):
        suffix, outcome = ("r", "the outcome") if len(examples.classes) == 2 else (f"r_{name}", name)
        reading = f"rate of {outcome} for the same {_subject(examples, sources)}"
        yield Derived(f"{' x '.join(sources)} ({suffix})", reading, "code", sources, place)


def _count(examples: Examples, sources: tuple[str, ...]) -> Derived:
    reading = f"training rows with the same {_subject(examples, sources)}"
    return Derived(f"{' x '.join(sources)} (count)", reading, "count", sources)


def _recurrences(examples: Examples, name: str) -> list[Derived]:
    reading = f"{examples.readings[name]}, where that value recurs"
    return [_count(examples, (name,)), Derived(f"{name} (recurring)", reading, "recurring", (name,), 2)]


def _recurring_numbers(examples: Examples) -> list[str]:
    """Those with more values than a tree can tell apart, of which a good part recur."""

    def recurs(name: str) -> bool:
        counts = np.bincount(factorize(examples.base[name])[0])
        return bool(np.count_nonzero(counts > 2) > 255 and counts[counts > 2].sum() > len(examples) / 10)

    names = _numbers(examples)
    return [name for name, chosen in zip(names, in_threads(recurs, names)) if chosen]


def _row_statistics(examples: Examples) -> Iterator[Derived]:
    """Over each block of columns whose names differ only in their digits."""
    blocks = defaultdict(list)
    for name in _numbers(examples):
        blocks[re.sub(r"\d+", "*", name)].append(name)
    for pattern, names in blocks.items():
        if len(names) >= _SMALLEST_BLOCK:
            for statistic in STATISTICS:
                yield Derived(
                    f"{pattern} ({statistic})",
                    f"{statistic} of the {pattern} columns",
                    statistic,
                    tuple(names),
                )


def _unused(columns: list[Derived], examples: Examples) -> list[Derived]:
    for column in columns:
        if column.name in examples.base:
            raise InputError(
                f"The column {column.name!r} has the name of one that is derived. Rename or --drop it."
            )
    return columns
