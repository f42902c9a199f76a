"""The few sentences that sum up a run, for a reader with no statistics."""

from forewarn.evaluation.backtest import Backtest
from forewarn.findings.figures import (
    amount,
    counted,
    date,
    fixed,
    interval,
    joined,
    moment,
    percent,
    sentences,
)
from forewarn.findings.records import AGAINST, Findings, TopicDriver
from forewarn.findings.shortlist import action, earliness, money, top_amounts
from forewarn.findings.verdict import FEW_OUTCOMES, bias, rarer_outcomes, verdict
from forewarn.findings.words import Words, words_for

__all__ = [
    "Findings",
    "main_drivers",
    "summary",
    "summary_by_topic",
    "words_of",
]

_MOST_NAMED, _MOST_MAIN, _LEAST_MAIN_SHARE, _LEAST_UNCLEAR_SHARE = 3, 6, 0.03, 0.1


def summary(findings: Findings) -> list[str]:
    """The verdict, and then each topic's sentences."""
    found = verdict(findings)
    return [f"{found.headline} {found.reason}", *summary_by_topic(findings).values()]


def summary_by_topic(findings: Findings) -> dict[str, str]:
    backtest, words = findings.backtest, words_of(findings)
    topics = {
        "What": _what(findings, words),
        "Whom to contact" if words.unit == "customer" else "What to flag": action(findings, words),
        "The top of the list": "" if backtest.classes else top_amounts(backtest, words),
        "The money": money(backtest, words),
        "How early": earliness(findings, words),
        "Why": _why(findings),
        "Over time": _over_time(findings),
        "The other model": _against(backtest, words),
        "What has changed": _change(findings),
        "How sure": sentences(_quality(findings, words), _caution(backtest, words)),
    }
    return {topic: text for topic, text in topics.items() if text}


def words_of(findings: Findings) -> Words:
    backtest = findings.backtest
    return words_for(findings.subject, backtest.decision.cutoffs if backtest.decision else backtest.cutoffs)


def main_drivers(findings: Findings) -> list[TopicDriver]:
    """The first, and the next few that are large enough to matter and have a pattern to show."""
    others = findings.drivers[1:_MOST_MAIN]
    return [
        *findings.drivers[:1],
        *(
            d
            for d in others
            if d.share >= (_LEAST_UNCLEAR_SHARE if d.direction == "unclear" else _LEAST_MAIN_SHARE)
        ),
    ]


def _what(findings: Findings, words: Words) -> str:
    subject, backtest = findings.subject, findings.backtest
    if backtest.by_class:
        seen = f"{percent(backtest.base_rate)} were of the commonest class"
    elif backtest.classes:
        seen = f"{percent(backtest.base_rate)} {words.did}"
    else:
        seen = f"the average was {amount(backtest.base_rate)}"
    size = f"{'about ' * bool(words.each_time)}{counted(backtest.each_time(backtest.rows), words.unit)}"
    return (
        f"The model {_predicts(findings)}, for {subject.population}. It was tested on "
        f"{_tested_on(findings, words)}. Of {size}{words.each_time}, {seen}."
    )


def _predicts(findings: Findings) -> str:
    subject = findings.subject
    if len(findings.backtest.classes) != 2:
        return f"predicts {subject.outcome}"
    if subject.kind == "table":
        return f"gives the chance that {subject.outcome}"
    if subject.kind == "churn":
        return f"gives the chance of going quiet, which means {subject.outcome}"
    return f"gives the chance of {subject.outcome}"


def _tested_on(findings: Findings, words: Words) -> str:
    dates = [period.cutoff for period in findings.reading.periods if period.use == "backtest"]
    if not dates:
        return findings.subject.held_out
    first, last = moment(dates[0]), moment(dates[-1])
    when = first if len(dates) == 1 else f"{len(dates):,} dates from {first} to {last}"
    share = findings.backtest.sample_share
    sample = "" if share == 1 else f", with a sample of {percent(share)} of the {words.units}"
    return f"{when}, {'each ' * (len(dates) > 1)}later than all that it had learnt from{sample}"


def _why(findings: Findings) -> str:
    if not findings.drivers:
        return ""
    main = [f"{driver.topic} ({percent(driver.share)})" for driver in main_drivers(findings)[:_MOST_NAMED]]
    return f"It leans most on {joined(main)}."


def _over_time(findings: Findings) -> str:
    judged = [(each.figures.quality, each) for each in findings.rounds if each.figures.quality is not None]
    if len(judged) < 2:
        return ""
    (least, worst), (most, _) = (pick(judged, key=lambda pair: pair[0]) for pick in (min, max))
    rounds, measure = len(findings.rounds), findings.backtest.measure
    opening = f"A new model was trained for each of {rounds:,} rounds. Its {measure}"
    if fixed(least) == fixed(most):
        return f"{opening} was {fixed(most)} in all of them."
    return (
        f"{opening} ranged from {fixed(least)} to {fixed(most)}, "
        f"and was lowest in the round of {date(worst.trained_until)}."
    )


def _against(backtest: Backtest, words: Words) -> str:
    other = next((model for model in backtest.models if model.name == AGAINST), None)
    if other is None or other.lead_interval is None:
        return ""
    low, high = other.lead_interval
    same = f"On the same {words.units}"
    if low > 0 or high < 0:
        found = f"{same}, this model ranks {'better' if low > 0 else 'worse'} than the other one"
    else:
        found = f"{same}, neither model ranks measurably better"
    return (
        f"{found}: {backtest.measure} {fixed(backtest.model().quality)} against {fixed(other.quality)}. "
        f"The 95% interval of the difference is {interval(other.lead_interval)}."
    )


def _change(findings: Findings) -> str:
    drift = findings.drift
    if drift is None or not drift.shifts:
        return ""
    moved = [shift for shift in drift.shifts if shift.drifted]
    if not moved:
        return "No feature has drifted far enough to show."
    harmless = " That has done no harm that shows yet." if verdict(findings).advice == "keep" else ""
    return (
        f"Of {counted(len(drift.shifts), 'feature')}, {len(moved)} {'has' if len(moved) == 1 else 'have'} "
        f"drifted; the largest shift is in {moved[0].reading}.{harmless}"
    )


def _quality(findings: Findings, words: Words) -> str:
    backtest, rival = findings.backtest, findings.backtest.rival
    model = backtest.model()
    if model.quality is None:
        return ""
    spread = f" (95% interval {interval(model.quality_interval)})" if model.quality_interval else ""
    score = (
        f"Its {'mean ' * bool(backtest.by_class)}{backtest.measure} is {fixed(model.quality)}{spread}, where "
        f"{backtest.chance:g} is chance and 1 is perfect"
    ) + (f"; the baseline's is {fixed(rival.quality)}." if rival else ".")
    if backtest.by_class:
        named = f"It names the right class for {percent(model.accuracy)} of {words.units}."
        return f"{named} Always naming the commonest gets {percent(backtest.base_rate)}. {score}"
    off, parts = bias(backtest, words), [score]
    if rival and findings.training:
        parts.append(f"The baseline looks only at {findings.subject.baseline}.")
    if off and off not in verdict(findings).reason:
        parts.append(off)
    elif not off and model.total_error is not None:
        way = "high" if model.total_error > 0 else "low"
        parts.append(f"Its total was {percent(abs(model.total_error))} too {way}.")
    if model.coverage is not None:
        parts.append(f"{percent(model.coverage)} of the amounts fell within their 80% intervals.")
    return sentences(*parts)


def _caution(backtest: Backtest, words: Words) -> str:
    rarer = rarer_outcomes(backtest)
    if len(backtest.classes) != 2 or not 0 < rarer < FEW_OUTCOMES:
        return ""
    return f"With only {counted(rarer, words.unit)} of the rarer outcome, these figures are rough."
