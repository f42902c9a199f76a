"""Judge several models' predictions on the same held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from forewarn.errors import InputError, check_choice, listing
from forewarn.evaluation import amounts, slices
from forewarn.evaluation.arrays import as_amounts, as_probabilities, class_count, column, numbers
from forewarn.evaluation.held_out import EVEN_ODDS, Entry, HeldOut, Rows
from forewarn.evaluation.lists import shortlists
from forewarn.evaluation.metrics import Confusion, log_loss
from forewarn.evaluation.ranking import Ranking, class_rankings, curves, macro_auc
from forewarn.evaluation.results import Backtest, ClassResult, Decision, ModelResult
from forewarn.evaluation.timeliness import timeliness
from forewarn.evaluation.uncertainty import Estimate, estimate_auc, margin
from forewarn.fitted.rule import Rule

__all__ = ["Backtest", "ClassResult", "Decision", "Entry", "HeldOut", "ModelResult", "assess"]


class _Judged(NamedTuple):
    result: ModelResult
    estimate: Estimate | None
    rankings: list[Ranking]
    predicted: np.ndarray | None = None
    confusion: Confusion | None = None


def assess(
    held_out: HeldOut,
    entries: Sequence[Entry],
    *,
    chosen: str,
    baseline: str | None = None,
    rule: Rule | None = None,
) -> Backtest:
    """Without a rule, a probability of a half or more is flagged. Several classes and amounts need none."""
    _check_names(entries, chosen, baseline)
    named = {entry.name: entry for entry in entries}
    chances = {name: _checked(name, entry.probabilities, held_out) for name, entry in named.items()}
    rows = Rows(held_out, 0 if held_out.amounts else class_count(chances[chosen]))
    judged = {name: _judge(entry, chances[name], rows, rule) for name, entry in named.items()}
    estimates = {name: each.estimate for name, each in judged.items() if each.estimate}
    best = max(estimates, key=lambda name: (estimates[name].value, name == chosen), default=None)
    models = {name: _compared(each, estimates, best, chosen) for name, each in judged.items()}
    main, own, rival = judged[chosen], chances[chosen], None if baseline is None else chances[baseline]
    single, weights = own.ndim == 1, rows.weights / rows.weights.sum()
    drawn = [name for name in named if name in (chosen, baseline) and models[name].quality is not None]
    flags = {name: each.predicted for name, each in judged.items() if each.predicted is not None}
    errors = own - rows.labels if single else np.zeros(len(weights))
    return Backtest(
        models=tuple(models.values()),
        chosen=chosen,
        baseline=baseline,
        best=best,
        lead_interval=None if baseline is None else models[baseline].lead_interval,
        rows=len(rows.labels),
        customers=int(rows.customers.max()) + 1,
        classes=rows.classes,
        base_rate=float(
            np.average(rows.labels, weights=rows.weights)
            if single
            else np.bincount(rows.labels, weights).max()
        ),
        mean_probability=float(weights @ own) if single else None,
        confusion=tuple(map(tuple, main.confusion.counts.tolist())) if main.confusion else (),
        curves={name: curves(judged[name].rankings[0]) for name in drawn if single},
        by_class=() if single else _by_class(main, rows),
        by_cutoff=slices.measure(slices.cutoff_groups(rows), rows, own, main.predicted, rival),
        by_segment=slices.measure(slices.segment_groups(rows), rows, own, main.predicted, rival),
        timeliness=timeliness(rows, flags) if rows.binary else None,
        decision=_decision(main.confusion, flags[chosen], rows, rule)
        if rows.binary and main.confusion
        else None,
        lists=shortlists(rows, own, rival, rule or (EVEN_ODDS if rows.binary else None)) if single else (),
        horizons=_horizons(held_out, rows, named[chosen], named.get(baseline or "")),
        cutoffs=len(rows.at_each_cutoff),
        sample_share=rows.sample_share,
        bias_margin=margin(np.bincount(rows.customers, weights * (errors - weights @ errors)))
        if single
        else None,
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


def _checked(name: str, predictions: ArrayLike, held_out: HeldOut) -> np.ndarray:
    if held_out.amounts:
        return as_amounts(predictions, f"amounts of {name!r}")
    return as_probabilities(predictions, f"probabilities of {name!r}")


def _judge(entry: Entry, chances: np.ndarray, rows: Rows, rule: Rule | None) -> _Judged:
    noun = "probabilities" if rows.classes else "amounts"
    column(f"{noun} of {entry.name!r}", chances, len(rows.labels), matrix=True)
    return (
        _judge_classes(entry, chances, rows, rule) if rows.classes else _judge_amounts(entry, chances, rows)
    )


def _judge_classes(entry: Entry, chances: np.ndarray, rows: Rows, rule: Rule | None) -> _Judged:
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
        result = replace(
            result,
            average_precision=rankings[0].average_precision,
            recall=confusion.recall(),
            precision=confusion.precision(),
            lift=rankings[0].lift(),
            flagged=float(confusion.counts[:, 1].sum()),
        )
    return _Judged(result, estimate, rankings, predicted, confusion)


def _judge_amounts(entry: Entry, expected: np.ndarray, rows: Rows) -> _Judged:
    actual, weights = rows.labels, rows.weights
    estimate = amounts.estimate_concordance(actual, expected, weights, rows.customers)
    interval = estimate.interval if estimate and rows.customers.any() else None
    coverage = None
    if entry.low is not None and entry.high is not None:
        low, high = (numbers("ends of intervals", end, len(actual)) for end in (entry.low, entry.high))
        coverage = float(np.average((low <= actual) & (actual <= high), weights=weights))
    result = ModelResult(
        name=entry.name,
        features=int(entry.features),
        deviance=amounts.tweedie_deviance(actual, expected, weights),
        gini=None if estimate is None else 2 * estimate.value - 1,
        gini_interval=None if interval is None else (2 * interval[0] - 1, 2 * interval[1] - 1),
        explained=amounts.deviance_explained(actual, expected, weights),
        total_error=amounts.total_error(actual, expected, weights),
        coverage=coverage,
    )
    ranking = Ranking(np.maximum(actual, 0), expected, weights)
    return _Judged(result, estimate if rows.customers.any() else None, [ranking])


def _compared(judged: _Judged, estimates: dict[str, Estimate], best: str | None, chosen: str) -> ModelResult:
    if best is None or judged.estimate is None:
        return judged.result
    # A Gini runs from 0 to 1 where an AUC runs from 0.5 to 1.
    scale = 1 if judged.result.gini is None else 2
    low, high = estimates[chosen].lead_over(judged.estimate)
    tied = estimates[best].lead_over(judged.estimate)[0] <= 0
    return replace(judged.result, tied=tied, lead_interval=(scale * low, scale * high))


def _by_class(judged: _Judged, rows: Rows) -> tuple[ClassResult, ...]:
    confusion = judged.confusion
    if confusion is None:
        return ()
    shares = (confusion.counts.sum(axis=1) / rows.weights.sum()).tolist()
    return tuple(
        ClassResult(name, shares[place], ranking.auc, confusion.recall(place), confusion.precision(place))
        for place, (name, ranking) in enumerate(zip(rows.classes, judged.rankings))
    )


def _horizons(
    held_out: HeldOut, rows: Rows, chosen: Entry, baseline: Entry | None
) -> tuple[slices.Horizon, ...]:
    if not rows.later:
        return ()
    first = rows.horizon_days
    if first is None or first >= min(rows.later) or set(rows.later) - set(chosen.later):
        raise InputError(
            "With `later` labels, give a shorter horizon_days, and the chosen model's `later` predictions."
        )

    def by_days(entry: Entry) -> dict[float, np.ndarray]:
        given = {first: entry.probabilities} | {d: entry.later[d] for d in rows.later if d in entry.later}
        return {float(days): _checked(entry.name, values, held_out) for days, values in given.items()}

    return slices.by_horizon(rows, by_days(chosen), by_days(baseline) if baseline else {})


def _decision(confusion: Confusion, flags: np.ndarray, rows: Rows, rule: Rule | None) -> Decision:
    (_, needless), (missed, caught) = confusion.counts.tolist()
    flagged = caught + needless
    share = flagged / float(rows.weights.sum())
    decision = Decision(len(rows.at_each_cutoff), flagged, share, caught, needless, missed)
    if rule is None or rule.economics is None:
        return decision
    profit = rule.economics.profit(rows.labels, rows.worth) * rows.weights
    return replace(decision, profit=float(profit[flags].sum()), profit_contacting_all=float(profit.sum()))
