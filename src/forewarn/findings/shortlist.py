"""The sentences about the list to act on: whom it holds, what it caught, and how early."""

from forewarn.evaluation.backtest import Backtest
from forewarn.evaluation.lists import Shortlist
from forewarn.findings.figures import (
    amount,
    count,
    counted,
    days,
    percent,
    sentences,
    tally,
)
from forewarn.findings.records import Findings
from forewarn.findings.verdict import verdict
from forewarn.findings.words import Words
from forewarn.fitted.rule import Rule

_NOTABLE_SHARE = 0.02


def featured_list(backtest: Backtest) -> Shortlist | None:
    """The rule's list or, for amounts with none, the one that is nearest to a tenth of the customers."""
    ruled = next((each for each in backtest.lists if each.of_rule), None)
    if ruled or backtest.decision:
        return ruled
    tenth = backtest.each_time(backtest.rows) / 10
    return min(backtest.lists, key=lambda each: abs(each.size - tenth), default=None)


def flagged_by(rule: Rule, backtest: Backtest) -> str:
    """Who the rule flags, as a noun phrase."""
    by_money = _by_money(backtest)
    if not rule.top and rule.share is None:
        return f"those with {rule.reading}" + ", taking the most money at risk first" * (
            by_money and rule.ranks
        )
    top = count(rule.top) if rule.top else f"{100 * (rule.share or 0):g}%"
    return f"the top {top}" + " by money at risk" * by_money


def _by_money(backtest: Backtest) -> bool:
    return any(each.worth_caught is not None for each in backtest.lists)


def action(findings: Findings, words: Words) -> str:
    backtest, rule = findings.backtest, findings.rule
    decision, model, shortlist = backtest.decision, backtest.model(), featured_list(backtest)
    if decision is None or rule is None:
        return ""
    if not decision.flagged:
        return f"The rule, {rule.reading}, would have flagged no one. Try --top or a lower --threshold."
    size, caught = backtest.each_time(decision.flagged), backtest.each_time(decision.caught)
    advised = verdict(findings).advice in ("use", "keep")
    opening = ("Contact" if words.unit == "customer" else "Flag") if advised else "It flags"
    reach = "" if model.recall is None else f", which is {percent(model.recall)} of all who did"
    random = shortlist.random_caught if shortlist else size * backtest.base_rate
    others = f"A random list as long would have held {tally(random)}"
    if shortlist and backtest.rival:
        others += f", and the simple baseline's {tally(shortlist.baseline_caught)}"
    profit = (
        f"On those assumptions the profit would have been {count(backtest.each_time(decision.profit or 0))}"
    )
    return sentences(
        f"{opening} {flagged_by(rule, backtest)}.",
        f"In the test that was {tally(size)} {words.unit}{'s' * (size != 1)}{words.each_time}, and "
        f"{tally(caught)} of them {words.did}{reach}.",
        f"{others}.",
        "It holds fewer than a random list because it goes by money."
        if rule.ranks and _by_money(backtest) and caught < random and tally(caught) != tally(random)
        else "",
        "" if decision.profit is None else f"{profit}{words.each_time}.",
    )


def top_amounts(backtest: Backtest, words: Words) -> str:
    shortlist = featured_list(backtest)
    if shortlist is None or shortlist.share_caught is None:
        return ""
    others = f"A random list as long would have come to {amount(shortlist.random_caught)}"
    if backtest.rival:
        others += f", and the simple baseline's to {amount(shortlist.baseline_caught)}"
    return (
        f"The {counted(shortlist.size, words.unit)} that it ranked highest came to {amount(shortlist.caught)}"
        f"{words.each_time}, which is {percent(shortlist.share_caught)} of the total. {others}."
    )


def money(backtest: Backtest, words: Words) -> str:
    shortlist = featured_list(backtest)
    if shortlist is None or shortlist.worth_caught is None:
        return ""
    held, size = shortlist.worth_caught, count(shortlist.size)
    others = f"A random list as long would have held {percent(shortlist.random_worth)}"
    if backtest.rival:
        others += f", and the simple baseline's {percent(shortlist.baseline_worth)}"
    by_money, by_probability = shortlist.worth_by_money or 0, shortlist.worth_by_probability or 0
    if by_money > held + _NOTABLE_SHARE:
        other_way = f"The top {size} by money at risk alone would have held {percent(by_money)}."
    elif abs(by_probability - held) > _NOTABLE_SHARE:
        other_way = f"The {size} likeliest, whatever their worth, would have held {percent(by_probability)}."
    else:
        other_way = ""
    return sentences(
        f"The flagged list held {percent(held)} of the worth of all who {words.did}.", f"{others}.", other_way
    )


def earliness(findings: Findings, words: Words) -> str:
    backtest = findings.backtest
    timing = backtest.timeliness.models[backtest.chosen] if backtest.timeliness else None
    if backtest.timeliness is None or timing is None or timing.median_caught is None:
        return ""
    caught, missed = days(timing.median_caught), days(timing.median_missed)
    if backtest.timeliness.basis == "silent_days":
        text, rest = f"Those that it caught had typically been silent for {caught} already", f"for {missed}"
    elif findings.subject.kind == "table":
        # A table's time to the event also covers rows whose target is negative.
        text = (
            f"Among {words.units} that reach the event, those that it flagged were typically {caught} from it"
        )
        rest = missed
    else:
        text, rest = (
            f"Those that it caught typically {words.did} {caught} after being scored",
            f"after {missed}",
        )
    return text + ("." if timing.median_missed is None else f"; those that it missed, {rest}.")
