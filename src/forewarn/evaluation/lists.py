"""What lists of several sizes would have caught, beside the baseline's lists and random ones."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from forewarn.evaluation.arrays import ratio
from forewarn.evaluation.held_out import Rows
from forewarn.evaluation.ranking import Ranking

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
    worth_by_probability: float | None = None
    worth_by_money: float | None = None
    """Of the worth of all outcomes, the share on a list this long, by probability and by that times worth."""
    worth_flagged: float | None = None
    """The same share on the rule's own list."""
    of_rule: bool = False
    """Whether these are the flags of the rule."""


def shortlists(
    rows: Rows, predictions: np.ndarray, baseline: np.ndarray | None, flags: np.ndarray | None
) -> tuple[Shortlist, ...]:
    """One for each round size that suits the number of customers, and one for the flags, shortest first."""
    parts, weights = rows.at_each_cutoff, rows.weights
    sampled = len(parts) * rows.sample_share

    def ranked(values: np.ndarray, scores: np.ndarray) -> list[Ranking]:
        return [Ranking(values[part], scores[part], weights[part]) for part in parts]

    def reach(rankings: list[Ranking], sizes: Sequence[float]) -> float:
        return sum(ranking.within(size) for ranking, size in zip(rankings, sizes))

    own = ranked(rows.labels, predictions)
    rival = None if baseline is None else ranked(rows.labels, baseline)
    at_stake, by_worth = None, []
    if rows.worth is not None and rows.binary:
        at_stake = rows.labels * rows.worth
        by_worth = [ranked(at_stake, scores) for scores in (predictions, predictions * rows.worth)]

    def shortlist(sizes: Sequence[float], caught: float) -> Shortlist:
        held = [(min(size, float(each.taken[-1])), each) for size, each in zip(sizes, own) if each.taken[-1]]
        money = [ratio(reach(rankings, sizes), weights @ at_stake) for rankings in by_worth] or [None, None]
        return Shortlist(
            size=sum(size for size, _ in held) / sampled,
            caught=caught / sampled,
            baseline_caught=None if rival is None else reach(rival, sizes) / sampled,
            random_caught=sum(size * float(each.hits[-1] / each.taken[-1]) for size, each in held) / sampled,
            share_caught=ratio(caught, weights @ rows.labels),
            worth_by_probability=money[0],
            worth_by_money=money[1],
        )

    customers = weights.sum() / sampled
    least = max(_FEWEST_SAMPLED / rows.sample_share, _LEAST_SHARE * customers)
    fitting = (size * rows.sample_share for size in _ROUND_SIZES if least <= size <= _MOST_SHARE * customers)
    found = [shortlist(sizes, reach(own, sizes)) for sizes in ([size] * len(parts) for size in fitting)]
    if flags is not None and flags.any():
        taken = weights * flags
        ruled = shortlist([float(taken[part].sum()) for part in parts], float(taken @ rows.labels))
        money = None if at_stake is None else ratio(taken @ at_stake, weights @ at_stake)
        found = [each for each in found if round(each.size) != round(ruled.size)]
        found.append(replace(ruled, worth_flagged=money, of_rule=True))
    return tuple(sorted(found, key=lambda each: each.size))
