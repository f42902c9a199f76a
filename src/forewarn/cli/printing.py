"""Findings on a terminal."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from forewarn.evaluation.backtest import Backtest
from forewarn.findings.figures import amount, count, counted, fixed, percent
from forewarn.findings.records import Reading, Search
from forewarn.findings.summary import Findings, summary_by_topic

_MOST_NAMES, _MOST_DRIVERS = 10, 12


def print_findings(findings: Findings) -> None:
    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 120)
    for line in _reading(findings.reading):
        console.print(line, soft_wrap=True)
    for table in _tables(findings):
        console.print()
        console.print(table)
    console.print()
    for topic, sentences in summary_by_topic(findings).items():
        console.print(Text.assemble((f"{topic}: ", "bold"), sentences), soft_wrap=not console.is_terminal)
    console.print()


def _reading(reading: Reading) -> Iterator[str]:
    scope = (
        f": {counted(reading.customers, 'customer')}, {reading.start} to {reading.end}"
        if reading.customers
        else ""
    )
    read, used = counted(reading.rows_read, "row"), count(reading.rows_used)
    used = "all" if reading.rows_used == reading.rows_read else used
    yield f"Read {read} from {reading.source}, and used {used}{scope}."
    yield from (f"  left out {count(rows)}: {reason}" for reason, rows in reading.left_out.items())
    roles = defaultdict(list)
    for use in reading.columns:
        roles[use.role].append(f"{use.name} ({use.detail})" if use.detail else use.name)
    for role, names in roles.items():
        rest = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        yield f"  {role}: {', '.join(names[:_MOST_NAMES])}{rest}"
    yield from reading.notes


def _tables(findings: Findings) -> Iterator[RenderableType]:
    yield _models(findings.backtest)
    if findings.search:
        yield from _drivers(findings.search)
    if segments := findings.backtest.by_segment:
        rows = ([s.name, count(s.rows), percent(s.base_rate), fixed(s.auc)] for s in segments)
        yield _table(["Segment", "Rows", "Outcome rate", "AUC"], rows)
    if findings.drift and (moved := [shift for shift in findings.drift.shifts if shift.drifted]):
        rows = ([s.reading, amount(s.mean_before), amount(s.mean_now)] for s in moved[:_MOST_DRIVERS])
        yield _table(["Drifted feature", "Mean in training", "Mean now"], rows)


def _models(backtest: Backtest) -> Table:
    rows = (
        [
            model.name + " *" * (model.name == backtest.chosen),
            count(model.features),
            fixed(model.auc),
            fixed(model.deviance, 1),
            fixed(model.log_loss),
            *map(percent, (model.recall, model.precision, model.accuracy)),
        ]
        for model in backtest.models
    )
    headings = [
        "Held out (* in use)",
        "Inputs",
        "AUC",
        "Deviance",
        "Log loss",
        "Recall",
        "Precision",
        "Accuracy",
    ]
    return _table(headings, rows)


def _drivers(search: Search) -> Iterator[Table]:
    if search.stepwise:
        rows = ([driver.reading, f"{driver.effect:+.2f}"] for driver in search.stepwise.drivers)
        yield _table(["Features of the stepwise model", "Log-odds per standard deviation"], rows)
    elif model := search.additive or search.boosted:
        rows = ([driver.reading, f"{driver.effect:.1f}%"] for driver in model.drivers[:_MOST_DRIVERS])
        yield _table(["Main features", "Influence"], rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 0, 0, 1)
    )
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left", no_wrap=bool(place))
    for row in rows:
        table.add_row(*map(Text, row))
    return table
