"""The tables that both the terminal and the report show, with every cell already in words."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from forewarn.evaluation.backtest import Backtest, ModelResult
from forewarn.evaluation.lists import Shortlist
from forewarn.evaluation.slices import Slice
from forewarn.findings.figures import (
    UNDEFINED,
    amount,
    count,
    days,
    fixed,
    interval,
    moment,
    percent,
    signed_percent,
    tally,
)
from forewarn.findings.records import Findings
from forewarn.findings.shortlist import featured_list
from forewarn.findings.summary import words_of
from forewarn.findings.words import Words

_Item = TypeVar("_Item")


class Table(NamedTuple):
    """The first cell of a row names it. A column with no figure in any row is left out."""

    headings: list[str]
    rows: list[list[str]]
    marked: int | None = None
    """The place of the row to draw the eye to."""

    def only(self, *headings: str) -> "Table":
        """The first column, and those of the named ones that it has."""
        kept = [place for place, heading in enumerate(self.headings) if not place or heading in headings]
        headings_kept, *rows = ([row[place] for place in kept] for row in (self.headings, *self.rows))
        return Table(headings_kept, rows, self.marked)


def of(findings: Findings) -> dict[str, Table]:
    """The tables that have rows, by name."""
    backtest, words = findings.backtest, words_of(findings)
    tables = {
        "lists": _lists(backtest, words),
        "models": _models(backtest),
        "since": _since(findings.training, backtest, findings.lately) if findings.training else Table([], []),
        "rounds": _slices(
            "Trained until", [(moment(r.trained_until), r.figures) for r in findings.rounds], backtest
        ),
        "horizons": _slices("Within", [(days(h.days), h.figures) for h in backtest.horizons], backtest),
        "dates": _slices("Date", [(part.name, part) for part in backtest.by_cutoff], backtest),
        "segments": _slices("Segment", [(part.name, part) for part in backtest.by_segment], backtest),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _table(
    items: Iterable[_Item], cells: Callable[[_Item], dict[str, str]], marked: int | None = None
) -> Table:
    rows = list(map(cells, items))
    headings = [name for name in (rows[0] if rows else ()) if any(row[name] != UNDEFINED for row in rows)]
    return Table(headings, [[row[name] for name in headings] for row in rows], marked)


def _lists(backtest: Backtest, words: Words) -> Table:
    figure, featured = tally if backtest.classes else amount, featured_list(backtest)

    def cells(each: Shortlist) -> dict[str, str]:
        return {
            "A list of": tally(each.size) + " (flagged)" * each.of_rule,
            f"How many {words.did}" if backtest.classes else "Their total": figure(each.caught),
            "On the baseline's list": figure(each.baseline_caught if backtest.rival else None),
            "On a random list": figure(each.random_caught),
            "Hit rate": percent(each.caught / each.size if backtest.classes else None),
            f"Of all who {words.did}" if backtest.classes else "Share of the total": percent(
                each.share_caught
            ),
            "Worth reached": percent(each.worth_caught),
            "Baseline's worth reached": percent(each.baseline_worth if backtest.rival else None),
        }

    return _table(backtest.lists, cells, backtest.lists.index(featured) if featured else None)


def _models(backtest: Backtest) -> Table:
    def cells(model: ModelResult) -> dict[str, str]:
        return {
            "Model": model.name,
            backtest.measure: fixed(model.quality),
            "95% interval": interval(model.quality_interval if model.features else None),
            "Beside the one in use": _standing(model) if model.name != backtest.chosen else UNDEFINED,
            "Log loss": fixed(model.log_loss, 4),
            "Deviance explained": _explained(model.explained),
            "Error in the total": signed_percent(model.total_error),
            "Within the 80% interval": percent(model.coverage),
            "Deviance": amount(model.deviance),
            "Average precision": fixed(model.average_precision),
            "Flags": count(model.flagged),
            "Recall": percent(model.recall),
            "Precision": percent(model.precision),
            "Lift": fixed(model.lift, 2),
            "Accuracy": percent(model.accuracy),
            "Inputs": count(model.features),
        }

    return _table(backtest.models, cells, backtest.models.index(backtest.model()))


def _standing(model: ModelResult) -> str:
    if model.lead_interval is None:
        return UNDEFINED
    low, high = model.lead_interval
    return "worse" if low > 0 else "better" if high < 0 else "no clear gap"


def _explained(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:z.1%}"


def _since(then: Backtest, now: Backtest, lately: Backtest | None) -> Table:
    figure = percent if now.classes else amount

    def cells(pair: tuple[str, Backtest]) -> dict[str, str]:
        name, backtest = pair
        model, single = backtest.model(now.chosen), not backtest.by_class
        return {
            "When": name,
            "Cases": count(backtest.rows),
            now.measure: fixed(model.quality),
            "95% interval": interval(model.quality_interval),
            "Baseline": fixed(backtest.rival.quality if backtest.rival else None),
            "Log loss": fixed(model.log_loss, 4),
            "Deviance explained": _explained(model.explained),
            "Expected": figure(backtest.mean_probability if backtest.chosen == now.chosen else None),
            "Actual": figure(backtest.base_rate if single else None),
            "Accuracy": percent(None if single else model.accuracy),
        }

    latest = [(f"The latest {lately.cutoffs:,} dates", lately)] if lately else []
    return _table([("In training", then), ("Now", now), *latest], cells, 1)


def _slices(heading: str, named: Sequence[tuple[str, Slice]], backtest: Backtest) -> Table:
    figure = percent if backtest.classes else amount

    def cells(pair: tuple[str, Slice]) -> dict[str, str]:
        name, part = pair
        return {
            heading: name,
            "Cases": count(part.rows),
            backtest.measure: fixed(part.quality),
            "Baseline": fixed(part.baseline_quality if backtest.rival else None),
            "Log loss": fixed(part.log_loss, 4),
            "Deviance explained": _explained(part.explained),
            "Expected": figure(part.mean_probability),
            "Actual": figure(part.base_rate),
            "Flags": count(part.flagged),
            "Recall": percent(part.recall),
            "Precision": percent(part.precision),
            "Accuracy": percent(part.accuracy if backtest.by_class else None),
        }

    return _table(named, cells)
