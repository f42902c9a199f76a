"""What lists of several sizes would have caught, beside the baseline's lists and random ones."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from forewarn.evaluation.arrays import ratio
from forewarn.evaluation.held_out import Rows
from forewarn.evaluation.ranking import Ranking
from forewarn.fitted.rule import Rule

_ROUND_SIZES = tuple(step * 10**power for power in range(1, 9) for step in (1, 2, 5))
_FEWEST_SAMPLED, _LEAST_SHARE, _MOST_SHARE = 10, 0.004, 0.5


class Shortlist(Struct, frozen=True):
    """A list that is drawn up afresh at each cutoff. Counts are means per cutoff, among all customers."""

    size: float
    caught: float
    """The outcomes on the list or, for amounts, the list's total."""
    baseline_caught: float | None
    random_caught: float
    share_caught: float | None
    worth_caught: float | None = None
    baseline_worth: float | None = None
    random_worth: float | None = None
    """Of the worth of all outcomes, the share on this list, on the baseline's and on a random one."""
    worth_by_probability: float | None = None
    worth_by_money: float | None = None
    """The same share on a list this long that goes by probability alone, or by money at risk alone."""
    of_rule: bool = False
    """Whether these are the flags of the rule."""


def shortlists(
    rows: Rows, predictions: np.ndarray, baseline: np.ndarray | None, rule: Rule | None
) -> tuple[Shortlist, ...]:
    """One for each round size that suits the number of customers, and one for the rule, shortest first.

    Given a worth, the round sizes go by money at risk, as `--top` does. The baseline's list is always drawn
    up in the same way as the model's.
    """
    parts, weights, worth = rows.at_each_cutoff, rows.weights, rows.worth if rows.binary else None
    sampled = len(parts) * rows.sample_share
    lost = None if worth is None else rows.labels * worth

    def ranked(scores: np.ndarray) -> _Reach:
        return _Reach(rows, scores, lost)

    def by_stakes(chances: np.ndarray) -> _Reach:
        return ranked(chances if worth is None else chances * worth)

    by_money, at_random = by_stakes(predictions), ranked(np.zeros(len(weights)))
    by_probability = by_money if worth is None else ranked(predictions)

    def shortlist(sizes: Sequence[float], own: _Reach, rival: _Reach | None, of_rule: bool) -> Shortlist:
        caught = own.outcomes(sizes)
        return Shortlist(
            size=sum(min(size, float(weights[part].sum())) for size, part in zip(sizes, parts)) / sampled,
            caught=caught / sampled,
            baseline_caught=rival.outcomes(sizes) / sampled if rival else None,
            random_caught=at_random.outcomes(sizes) / sampled,
            share_caught=ratio(caught, weights @ rows.labels),
            worth_caught=own.worth(sizes),
            baseline_worth=rival.worth(sizes) if rival else None,
            random_worth=at_random.worth(sizes),
            worth_by_probability=by_probability.worth(sizes),
            worth_by_money=by_money.worth(sizes),
            of_rule=of_rule,
        )

    customers = weights.sum() / sampled
    least = max(_FEWEST_SAMPLED / rows.sample_share, _LEAST_SHARE * customers)
    fitting = (size * rows.sample_share for size in _ROUND_SIZES if least <= size <= _MOST_SHARE * customers)
    rival = None if baseline is None else by_stakes(baseline)
    found = [shortlist([size] * len(parts), by_money, rival, False) for size in fitting]
    if rule and (flags := rows.flags(predictions, rule)).any():
        if baseline is not None and worth is not None:
            rival = ranked(_places_under(rule, baseline, worth, rule.qualifies(predictions, worth), parts))
        sizes = [float(weights[part] @ flags[part]) for part in parts]
        ruled = shortlist(sizes, ranked(flags.astype(float)), rival, True)
        found = [*(each for each in found if round(each.size) != round(ruled.size)), ruled]
    return tuple(sorted(found, key=lambda each: each.size))


class _Reach:
    """What the highest of these scores hold, given how many are taken at each cutoff."""

    def __init__(self, rows: Rows, scores: np.ndarray, lost: np.ndarray | None) -> None:
        def rankings(values: np.ndarray) -> list[Ranking]:
            return [Ranking(values[part], scores[part], rows.weights[part]) for part in rows.at_each_cutoff]

        self._outcomes, self._lost = rankings(rows.labels), [] if lost is None else rankings(lost)

    def outcomes(self, sizes: Sequence[float]) -> float:
        return sum(map(Ranking.within, self._outcomes, sizes))

    def worth(self, sizes: Sequence[float]) -> float | None:
        """As a share of the worth of all outcomes."""
        return ratio(sum(map(Ranking.within, self._lost, sizes)), sum(each.hits[-1] for each in self._lost))


def _places_under(
    rule: Rule, chances: np.ndarray, worth: np.ndarray, qualified: np.ndarray, parts: list[np.ndarray]
) -> np.ndarray:
    """Scores that order customers as the rule would, if as many reached its bar as are `qualified`."""
    merits = rule.economics.profit(chances, worth) if rule.economics else chances
    if not rule.ranks:
        return merits
    places = np.full(len(chances), -np.inf)
    for part in parts:
        bar = np.sort(merits[part])[-qualified[part].sum()]
        places[part] = np.where(merits[part] >= bar, chances[part] * worth[part], -np.inf)
    return places
