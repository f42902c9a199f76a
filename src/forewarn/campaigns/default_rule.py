"""The flagging rule for a user who has not chosen one."""

import math
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from forewarn.evaluation.arrays import aligned, as_probabilities
from forewarn.evaluation.backtest import Backtest
from forewarn.evaluation.ranking import class_rankings
from forewarn.fitted.rule import Rule

_EVEN_ODDS, _LEAST_SHARE = 0.5, 0.02
_MOST_ON_A_LOG, _HEADROOM, _SHARE_OF_AMOUNTS = 0.25, 1.1, 0.1
_THREE_DIGITS_DOWN = Context(prec=3, rounding=ROUND_FLOOR)


def usual_rule(
    classes: int,
    on_log: bool,
    labels: ArrayLike,
    predictions: ArrayLike,
    weights: ArrayLike | None = None,
    has_worth: bool = False,
) -> Rule | None:
    """The rule that a model is saved with, from its out-of-fold predictions. An amount has no classes.

    A log's customers grow older and its model is refitted, so a threshold alone lets its list grow.
    Given a worth, the list is as long as the threshold's, but goes by money at risk.
    """
    if classes != 2:
        return None if classes else Rule(share=_SHARE_OF_AMOUNTS)
    rule = default_rule(labels, predictions, weights)
    if has_worth:
        flagged = float(np.mean(rule.qualifies(np.asarray(predictions))))
        return Rule(share=min(_whole_percent(flagged), _MOST_ON_A_LOG if on_log else 1.0))
    return replace(rule, cap=_MOST_ON_A_LOG) if on_log else rule


def held_to(rule: Rule | None, backtest: Backtest) -> Rule | None:
    """The rule, with its cap lowered to just above the largest share that the backtest flagged at a cutoff.

    That changes none of the backtest's flags, and the saved model's lists stay as long as the report says.
    """
    if rule is None or rule.cap is None or backtest.decision is None:
        return rule
    shares = [(each.flagged or 0) / each.rows for each in backtest.by_cutoff]
    largest = _HEADROOM * max([*shares, backtest.decision.share_flagged])
    return replace(rule, cap=min(rule.cap, _whole_percent(largest)))


def refitted_to(rule: Rule, backtest: Backtest, predictions: np.ndarray) -> Rule:
    """The rule, with its threshold lowered if the refitted model would flag fewer than the backtest did.

    `predictions` are that model's, for the backtest's rows.
    """
    share = backtest.decision.share_flagged if backtest.decision else 0.0
    if rule.threshold is None or _HEADROOM * np.mean(predictions >= rule.threshold) >= share:
        return rule
    return replace(rule, threshold=_rounded_down(np.quantile(predictions, 1 - share, method="lower")))


def default_rule(labels: ArrayLike, probabilities: ArrayLike, weights: ArrayLike | None = None) -> Rule:
    """A threshold of a half, lowered if need be until as many rows are flagged as have the outcome.

    So few rows may have a rare outcome that no new row would reach theirs. The threshold then falls further,
    to take in 2% of the rows, but not below twice the base rate.
    """
    classes, chances, weight = aligned(labels, as_probabilities(probabilities), weights)
    if chances.ndim == 2:
        return Rule(threshold=_EVEN_ODDS)
    (ranking,) = class_rankings(classes, chances, weight)
    edge = ranking.scores[np.searchsorted(ranking.taken[1:], ranking.hits[-1])]
    if edge < _EVEN_ODDS:
        wider = ranking.scores[np.searchsorted(ranking.taken[1:], _LEAST_SHARE * ranking.taken[-1])]
        edge = min(edge, max(wider, 2 * ranking.hits[-1] / ranking.taken[-1]))
    # A threshold of zero would flag everyone.
    edge = edge or ranking.scores[ranking.scores > 0].min(initial=_EVEN_ODDS)
    return Rule(threshold=min(_EVEN_ODDS, _rounded_down(edge)))


def _whole_percent(share: float) -> float:
    return max(math.ceil(100 * share) / 100, _LEAST_SHARE)


def _rounded_down(edge: float) -> float:
    """To three digits. Rounding down keeps the row at the edge flagged."""
    return float(_THREE_DIGITS_DOWN.plus(Decimal(str(edge))))
