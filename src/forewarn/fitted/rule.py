"""The rule that turns probabilities into `flagged`."""

import math

import numpy as np
from msgspec import Struct

from forewarn.errors import InputError


class Economics(Struct, frozen=True):
    """The user's assumptions about contacting one customer."""

    save_rate: float
    gain: float
    cost: float = 0.0
    annoyance: float = 0.0

    def profit(self, chance: np.ndarray) -> np.ndarray:
        """Expected profit given a probability, or realised profit given an outcome of 0 or 1."""
        return chance * self.save_rate * self.gain - self.cost - (1 - chance) * self.annoyance


class Rule(Struct, frozen=True):
    """One of a threshold, a number of customers, a share of them, or positive expected profit."""

    threshold: float | None = None
    top: int | None = None
    share: float | None = None
    economics: Economics | None = None

    def flags(self, probability: np.ndarray, ahead: int = 0, total: int | None = None) -> np.ndarray:
        """For one cutoff's customers, or those that come after the highest `ahead` of its `total`.

        Under `top` and `share`, ties go to the earlier row.
        """
        if self.economics is not None:
            return self.economics.profit(probability) > 0
        if self.threshold is not None:
            return probability >= self.threshold
        count = self.top or math.ceil(round((self.share or 0) * (total or len(probability)), 6))
        flags = np.zeros(len(probability), bool)
        flags[np.argsort(-probability, kind="stable")[: max(count - ahead, 0)]] = True
        return flags

    @property
    def reading(self) -> str:
        if (money := self.economics) is not None:
            return (
                f"a positive expected profit, assuming that a contact costs {money.cost:g}, succeeds "
                f"{100 * money.save_rate:g}% of the time and then gains {money.gain:g}, and that a "
                f"needless one does {money.annoyance:g} of harm"
            )
        if self.threshold is not None:
            return f"a probability of at least {self.threshold:.3g}"
        count = f"{self.top:,}" if self.top else f"{100 * (self.share or 0):g}%"
        return f"a place in the top {count}"


def parse_share(option: str, given: str | float) -> float:
    """A share written `10%` or `0.1`."""
    text = str(given).strip()
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise InputError(f"{option} cannot be {text!r}. Give a share such as 10% or 0.1.")
    return share


def rule_from(
    threshold: float | None = None,
    top: int | str | None = None,
    save_rate: float | str | None = None,
    gain: float | None = None,
    cost: float | None = None,
    annoyance: float | None = None,
) -> Rule | None:
    """The rule that these options ask for, if any."""
    profit = any(figure is not None for figure in (save_rate, gain, cost, annoyance))
    if (threshold is not None) + (top is not None) + profit > 1:
        raise InputError("Give one rule only: --threshold, --top, or --save-rate with --gain.")
    if threshold is not None:
        return Rule(threshold=parse_share("--threshold", threshold))
    if top is not None:
        return _top_rule(str(top).strip())
    if not profit:
        return None
    if save_rate is None or gain is None:
        raise InputError("The profit rule needs both --save-rate and --gain.")
    if not all(0 <= figure < math.inf for figure in (gain, cost or 0, annoyance or 0)):
        raise InputError("--gain, --cost and --annoyance are amounts of zero or more.")
    return Rule(
        economics=Economics(parse_share("--save-rate", save_rate), gain, cost or 0.0, annoyance or 0.0)
    )


def _top_rule(top: str) -> Rule:
    if top.endswith("%"):
        return Rule(share=parse_share("--top", top))
    if not top.isdecimal() or int(top) < 1:
        raise InputError(
            f"--top cannot be {top!r}. Give a number of customers such as 500, or a share such as 5%."
        )
    return Rule(top=int(top))
