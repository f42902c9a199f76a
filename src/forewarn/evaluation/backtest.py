"""Judge several models' predictions on the same held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from forewarn.errors import InputError, check_choice, listing
from forewarn.evaluation import slices
from forewarn.evaluation.arrays import as_probabilities, class_count, column
from forewarn.evaluation.curves import Curves, curves
from forewarn.evaluation.held_out import Entry, HeldOut, Rows
from forewarn.evaluation.metrics import Confusion, log_loss
from forewarn.evaluation.ranking import class_rankings, macro_auc
from forewarn.evaluation.slices import Slice
from forewarn.evaluation.timeliness import Timeliness, timeliness
from forewarn.evaluation.uncertainty import Estimate, Interval, estimate_auc
from forewarn.fitted.rule import Rule

__all__ = ["Backtest", "ClassResult", "Decision", "Entry", "HeldOut", "ModelResult", "assess"]


class ModelResult(Struct, frozen=True):
    """The figures from `average_precision` to `flagged` are for two classes only."""

    name: str
    features: int
    deviance: float
    log_loss: float
    auc: float | None
    auc_interval: Interval | None
    accuracy: float | None
    average_precision: float | None = None
    recall: float | None = None
    precision: float | None = None
    lift: float | None = None
    flagged: float | None = None
    tied: bool = False
    """Whether these rows cannot tell its AUC from the best. True of the best itself."""


class ClassResult(Struct, frozen=True):
    name: str
    share: float
    auc: float | None
    recall: float | None
    precision: float | None


class Decision(Struct, frozen=True):
    """What the rule would have done with the chosen model, summed over the cutoffs."""

    cutoffs: int
    flagged: float
    share_flagged: float
    caught: float
    needless: float
    missed: float
    profit: float | None = None
    """Realised, under the rule's own assumptions."""
    profit_contacting_all: float | None = None


class Backtest(Struct, frozen=True):
    """All but `models`, `curves` and `timeliness` describe the chosen model. Counts are weighted."""

    models: tuple[ModelResult, ...]
    chosen: str
    baseline: str | None
    best: str | None
    """The model with the highest AUC."""
    lead_interval: Interval | None
    """The 95% interval of the chosen model's AUC less the baseline's."""
    rows: int
    customers: int
    classes: tuple[str, ...]
    base_rate: float
    """The share of positives or, with several classes, of the commonest class."""
    mean_probability: float | None
    confusion: tuple[tuple[float, ...], ...]
    """A row per actual class and a column per predicted class."""
    curves: dict[str, Curves]
    """For the chosen model and the baseline."""
    by_class: tuple[ClassResult, ...]
    by_cutoff: tuple[Slice, ...]
    by_segment: tuple[Slice, ...]
    timeliness: Timeliness | None
    decision: Decision | None

    def model(self, name: str | None = None) -> ModelResult:
        """The row of that name, or the chosen model's."""
        rows = {row.name: row for row in self.models}
        name = self.chosen if name is None else name
        check_choice("name", name, rows)
        return rows[name]


class _Judged(NamedTuple):
    result: ModelResult
    estimate: Estimate | None
    predicted: np.ndarray
    confusion: Confusion
    curves: Curves | None
    class_aucs: list[float | None]


def assess(
    held_out: HeldOut,
    entries: Sequence[Entry],
    *,
    chosen: str,
    baseline: str | None = None,
    rule: Rule | None = None,
) -> Backtest:
    """Without a rule, a probability of a half or more is flagged. Several classes need none."""
    _check_names(entries, chosen, baseline)
    chances = {e.name: as_probabilities(e.probabilities, f"probabilities of {e.name!r}") for e in entries}
    rows = Rows(held_out, class_count(chances[chosen]))
    judged = {entry.name: _judge(entry, chances[entry.name], rows, rule) for entry in entries}
    estimates = {name: each.estimate for name, each in judged.items() if each.estimate}
    best = max(estimates, key=lambda name: (estimates[name].value, name == chosen), default=None)
    main, shown = judged[chosen], [name for name in judged if name in (chosen, baseline)]
    shares = main.confusion.counts.sum(axis=1) / rows.weights.sum()
    compared = (rows, chances[chosen], main.predicted, None if baseline is None else chances[baseline])
    flags = {name: each.predicted for name, each in judged.items()}
    return Backtest(
        models=tuple(_mark_tie(each, estimates, best) for each in judged.values()),
        chosen=chosen,
        baseline=baseline,
        best=best,
        lead_interval=estimates[chosen].lead_over(estimates[baseline]) if baseline in estimates else None,
        rows=len(rows.labels),
        customers=int(rows.customers.max()) + 1,
        classes=rows.classes,
        base_rate=float(shares[1] if rows.binary else shares.max()),
        mean_probability=float(np.average(chances[chosen], weights=rows.weights)) if rows.binary else None,
        confusion=tuple(map(tuple, main.confusion.counts.tolist())),
        curves={name: drawn for name in shown if (drawn := judged[name].curves)},
        by_class=() if rows.binary else _by_class(main, rows.classes, shares),
        by_cutoff=slices.measure(slices.cutoff_groups(rows), *compared),
        by_segment=slices.measure(slices.segment_groups(rows), *compared),
        timeliness=timeliness(rows, flags) if rows.binary else None,
        decision=_decision(main, rows, rule) if rows.binary else None,
    )


def _check_names(entries: Sequence[Entry], chosen: str, baseline: str | None) -> None:
    names = [entry.name for entry in entries]
    if not names:
        raise InputError("There are no models to assess. Give at least one Entry.")
    if len(set(names)) < len(names):
        raise InputError(f"Two models share a name among {listing(names)}. Give each its own.")
    check_choice("chosen", chosen, names)
    if baseline is not None:
        check_choice("baseline", baseline, names)


def _judge(entry: Entry, chances: np.ndarray, rows: Rows, rule: Rule | None) -> _Judged:
    column(f"probabilities of {entry.name!r}", chances, len(rows.labels), matrix=True)
    if class_count(chances) != len(rows.classes):
        raise InputError(
            f"{entry.name!r} predicts {class_count(chances)} classes, not {len(rows.classes)}. "
            "Give every model a column per class."
        )
    rankings = class_rankings(rows.labels, chances, rows.weights)
    estimate = estimate_auc(rankings, rows.customers)
    predicted = rows.predicted(chances, rule)
    confusion = Confusion(rows.labels, predicted, rows.weights, len(rows.classes))
    loss = log_loss(rows.labels, chances, rows.weights)
    result = ModelResult(
        name=entry.name,
        features=int(entry.features),
        deviance=2 * loss * float(rows.weights.sum()),
        log_loss=loss,
        auc=macro_auc(rankings),
        auc_interval=estimate.interval if estimate else None,
        accuracy=confusion.accuracy,
    )
    if rows.binary:
        result = structs.replace(
            result,
            average_precision=rankings[0].average_precision,
            recall=confusion.recall(),
            precision=confusion.precision(),
            lift=rankings[0].lift(),
            flagged=float(confusion.counts[:, 1].sum()),
        )
    drawn = curves(rankings[0]) if rows.binary and result.auc is not None else None
    return _Judged(result, estimate, predicted, confusion, drawn, [ranking.auc for ranking in rankings])


def _mark_tie(judged: _Judged, estimates: dict[str, Estimate], best: str | None) -> ModelResult:
    if best is None or judged.estimate is None:
        return judged.result
    return structs.replace(judged.result, tied=estimates[best].lead_over(judged.estimate)[0] <= 0)


def _by_class(judged: _Judged, classes: tuple[str, ...], shares: np.ndarray) -> tuple[ClassResult, ...]:
    confusion = judged.confusion
    return tuple(
        ClassResult(name, float(shares[place]), area, confusion.recall(place), confusion.precision(place))
        for place, (name, area) in enumerate(zip(classes, judged.class_aucs))
    )


def _decision(judged: _Judged, rows: Rows, rule: Rule | None) -> Decision:
    (_, needless), (missed, caught) = judged.confusion.counts.tolist()
    flagged = caught + needless
    share = flagged / float(rows.weights.sum())
    decision = Decision(len(rows.at_each_cutoff), flagged, share, caught, needless, missed)
    if rule is None or rule.economics is None:
        return decision
    profit = rule.economics.profit(rows.labels) * rows.weights
    return structs.replace(
        decision, profit=float(profit[judged.predicted].sum()), profit_contacting_all=float(profit.sum())
    )
