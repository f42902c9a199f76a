"""Findings on a terminal."""

import sys
from collections import defaultdict
from collections.abc import Iterator

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from forewarn.findings import tables
from forewarn.findings.figures import amount, count, counted, dates_covered, percent
from forewarn.findings.records import Findings, Reading
from forewarn.findings.summary import main_drivers, summary_by_topic
from forewarn.findings.tables import Table
from forewarn.findings.verdict import verdict

_MOST_NAMES, _MOST_SHIFTS = 10, 6
_NARROW = (
    "AUC",
    "Gini",
    "Deviance",
    "Deviance explained",
    "Error in the total",
    "Log loss",
    "Flags",
    "Recall",
    "Precision",
    "Accuracy",
    "Inputs",
)
"""The figures of the models that fit a terminal."""


def print_findings(findings: Findings) -> None:
    """The verdict and the summary come last, so that they stay on the screen."""
    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 120)
    for line in _reading(findings.reading):
        console.print(line, soft_wrap=True)
    for table in _tables(findings):
        console.print()
        console.print(_drawn(table))
    console.print()
    found = verdict(findings)
    topics = {f"{topic}:": sentences for topic, sentences in summary_by_topic(findings).items()}
    for opening, sentences in ({found.headline: found.reason} | topics).items():
        console.print(Text.assemble((f"{opening} ", "bold"), sentences), soft_wrap=not console.is_terminal)
    console.print()


def _reading(reading: Reading) -> Iterator[str]:
    scope = (
        f": {counted(reading.customers, 'customer')}, {dates_covered(reading.start, reading.end)}"
        if reading.customers and reading.start and reading.end
        else ""
    )
    read, used = counted(reading.rows_read, "row"), count(reading.rows_used)
    used = "all" if reading.rows_used == reading.rows_read else used
    yield f"Read {read} from {reading.source}, and used {used}{scope}."
    yield from (f"  left out {count(rows)}: {reason}" for reason, rows in reading.left_out.items())
    by_table = defaultdict[str, defaultdict[str, list[str]]](lambda: defaultdict(list))
    for use in reading.columns:
        by_table[use.table][use.role].append(f"{use.name} ({use.detail})" if use.detail else use.name)
    for table, roles in by_table.items():
        listed = [f"{role}: {_some(names)}" for role, names in roles.items()]
        yield from [f"  {table} table, {'; '.join(listed)}"] if table else (f"  {each}" for each in listed)
    yield from reading.notes


def _some(names: list[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + rest


def _tables(findings: Findings) -> Iterator[Table]:
    found = tables.of(findings)
    models = found["models"].only(*_NARROW)
    rows = [
        [name + " *" * (place == models.marked), *rest] for place, (name, *rest) in enumerate(models.rows)
    ]
    yield Table(["Model (* in use)", *models.headings[1:]], rows, models.marked)
    if drivers := main_drivers(findings):
        rows = [[driver.topic, percent(driver.share), driver.reading] for driver in drivers]
        yield Table(["What drives it", "Share", ""], rows)
    if findings.drift and (moved := [shift for shift in findings.drift.shifts if shift.drifted]):
        rows = [[s.reading, amount(s.mean_before), amount(s.mean_now)] for s in moved[:_MOST_SHIFTS]]
        yield Table(["Drifted feature", "Mean in training", "Mean now"], rows)
    for name in found.keys() & {"segments", "horizons", "rounds", "since"}:
        found[name] = found[name].only("Cases", "AUC", "Gini", "Baseline", "Expected", "Actual")
    yield from (found[name] for name in ("segments", "horizons", "rounds", "since", "lists") if name in found)


def _drawn(table: Table) -> rich.table.Table:
    """A column with no heading holds sentences, and the others after the first hold figures."""
    drawn = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 0, 0, 1)
    )
    for place, heading in enumerate(table.headings):
        drawn.add_column(Text(heading), justify="right" if place and heading else "left", overflow="fold")
    for place, row in enumerate(table.rows):
        drawn.add_row(*map(Text, row), style="bold" if place == table.marked else None)
    return drawn
