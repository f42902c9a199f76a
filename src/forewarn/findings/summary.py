"""Everything that a run found, and the few sentences that sum it up."""

from typing import Literal

from msgspec import Struct

from forewarn.evaluation.backtest import Backtest
from forewarn.evaluation.drift import Drift
from forewarn.findings.figures import count, counted, days, fixed, percent
from forewarn.findings.records import Reading, Search, Subject
from forewarn.fitted.rule import Rule

_FEW_OUTCOMES = 30
_LARGE_ODDS_RATIO, _STANDARD_ERRORS = 1.5, 3


class Findings(Struct, frozen=True):
    command: Literal["train", "evaluate"]
    subject: Subject
    reading: Reading
    backtest: Backtest
    rule: Rule | None
    """None with more than two classes."""
    search: Search | None = None
    drift: Drift | None = None


def summary(findings: Findings) -> list[str]:
    """Plain sentences: what, for whom, how well, how early, what to do and what has changed."""
    return list(summary_by_topic(findings).values())


def summary_by_topic(findings: Findings) -> dict[str, str]:
    backtest = findings.backtest
    topics = {
        "What": _what(findings.subject, backtest),
        "How well": _sentences(
            _quality(backtest), _comparison(backtest), _caution(backtest), _bias(backtest)
        ),
        "How early": _earliness(findings.subject, backtest),
        "What to do": _action(backtest, findings.rule),
        "What has changed": _change(findings.drift),
    }
    return {topic: text for topic, text in topics.items() if text}


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _what(subject: Subject, backtest: Backtest) -> str:
    seen = (
        f"{percent(backtest.base_rate)} of those {count(backtest.rows)} rows "
        f"{'were of the commonest class' if backtest.by_class else 'had the outcome'}"
    )
    verb = "predicts" if backtest.by_class else "estimates the chance of"
    return (
        f"The model {verb} {subject.outcome}, for {subject.population}. "
        f"It was tested on {subject.held_out}; {seen}."
    )


def _quality(backtest: Backtest) -> str:
    model = backtest.model()
    if model.auc is None:
        return "Every held-out row had the same outcome, so the ranking cannot be judged."
    interval = f" (95% interval {' to '.join(map(fixed, model.auc_interval))})" if model.auc_interval else ""
    area = f"{fixed(model.auc)}{interval}, where 0.5 is chance and 1 is perfect."
    doubt = "" if _beats_chance(backtest) else "It has not been shown to beat chance."
    if backtest.by_class:
        named = f"It names the right class for {percent(model.accuracy)} of rows."
        return _sentences(named, f"Its mean AUC is {area}", doubt)
    if doubt:
        return f"Its AUC is {area} {doubt}"
    rate = percent((model.lift or 0) * backtest.base_rate)
    return (
        f"Its AUC is {area} In the tenth that it ranks highest, {rate} had the outcome, "
        f"{fixed(model.lift, 1)} times the average."
    )


def _beats_chance(backtest: Backtest) -> bool:
    model = backtest.model()
    if model.auc_interval:
        return model.auc_interval[0] > 0.5
    # There is no interval for a perfect ranking, or where the rows are too few to name a best model.
    return backtest.best is not None and (model.auc or 0) > 0.5


def _comparison(backtest: Backtest) -> str:
    if backtest.lead_interval is None or backtest.baseline == backtest.chosen:
        return ""
    baseline = backtest.model(backtest.baseline)
    if not baseline.features:
        # Guessing the base rate is chance, which the AUC has been held against already.
        return f"Always naming the commonest gets {percent(backtest.base_rate)}." if backtest.by_class else ""
    low, high = backtest.lead_interval
    rival = f"the simple baseline (AUC {fixed(baseline.auc)})"
    if low > 0:
        return f"It beats {rival}{', though narrowly' if (low + high) / 2 < 0.01 else ''}."
    return f"It does worse than {rival}." if high < 0 else f"It is not measurably better than {rival}."


def _caution(backtest: Backtest) -> str:
    rarer = backtest.rows * min(backtest.base_rate, 1 - backtest.base_rate)
    if backtest.by_class or not 0 < rarer < _FEW_OUTCOMES:
        return ""
    return f"With only {counted(rarer, 'row')} of the rarer outcome, these figures are rough."


def _bias(backtest: Backtest) -> str:
    """A good ranking can hide probabilities that are far too low or too high."""
    expected, actual = backtest.mean_probability, backtest.base_rate
    if expected is None or not 0 < actual < 1:
        return ""
    low, high = sorted((expected, actual))
    noise = (expected * (1 - expected) / backtest.customers) ** 0.5
    if high * (1 - low) < _LARGE_ODDS_RATIO * low * (1 - high) or high - low < _STANDARD_ERRORS * noise:
        return ""
    return (
        f"Its probabilities ran too {'low' if expected < actual else 'high'}: it expected "
        f"{percent(expected)} to have the outcome, and {percent(actual)} did."
    )


def _earliness(subject: Subject, backtest: Backtest) -> str:
    if backtest.timeliness is None:
        return ""
    timing = backtest.timeliness.models[backtest.chosen]
    if timing.median_caught is None:
        return ""
    caught, missed = days(timing.median_caught), days(timing.median_missed)
    if backtest.timeliness.basis == "silent_days":
        text = f"The churners that it flagged had typically been silent for {caught} already"
        return text + ("." if timing.median_missed is None else f"; those that it missed, for {missed}.")
    if subject.kind == "table":
        # A table's time to the event also covers rows whose target is negative.
        text = f"Among rows that reach the event, those that it flagged were typically {caught} from it"
        return text + ("." if timing.median_missed is None else f"; the others, {missed}.")
    text = f"The outcomes that it flagged were typically {caught} away"
    return text + ("." if timing.median_missed is None else f"; those that it missed, {missed}.")


def _action(backtest: Backtest, rule: Rule | None) -> str:
    decision, model = backtest.decision, backtest.model()
    if decision is None or rule is None:
        return ""
    if not decision.flagged:
        return f"The rule, {rule.reading}, would have flagged no one. Try --top or a lower --threshold."
    doubtful = model.auc is not None and not _beats_chance(backtest)
    losing = decision.profit is not None and decision.profit < 0
    opening = "Do not rely on it yet. It flags" if doubtful or losing else "Act on"
    reach = "" if model.recall is None else f", and they made up {percent(model.recall)} of all who did"
    profit = f"On those assumptions the profit would have been {count(decision.profit)}."
    return _sentences(
        f"{opening} those with {rule.reading}.",
        f"That would have flagged {percent(decision.share_flagged)} of rows:",
        f"{percent(model.precision)} of them had the outcome{reach}.",
        "" if decision.profit is None else profit,
    )


def _change(drift: Drift | None) -> str:
    if drift is None:
        return ""
    before, now = drift.base_rate_before, drift.base_rate_now
    known = before is not None and now is not None
    rate = (
        f"The outcome's rate was {percent(before)} in training and is {percent(now)} here." if known else ""
    )
    moved = [shift for shift in drift.shifts if shift.drifted]
    if not moved:
        return _sentences(rate, "No feature has drifted." if drift.shifts else "")
    verb = "has" if len(moved) == 1 else "have"
    return _sentences(
        rate,
        f"Of {counted(len(drift.shifts), 'feature')}, {len(moved)} {verb} drifted; the largest shift is in "
        f"{moved[0].reading}. Consider training again.",
    )
