"""The rule that turns scores into `flagged`. A score is a probability, or an expected amount."""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from forewarn.errors import InputError


class Economics(Struct, frozen=True):
    """The user's assumptions about contacting one customer."""

    save_rate: float
    gain: float | None = None
    """What a success gains. With none, it gains that customer's worth."""
    cost: float = 0.0
    annoyance: float = 0.0

    def profit(self, chance: np.ndarray, worth: np.ndarray | None = None) -> np.ndarray:
        """Expected profit given a probability, or realised profit given an outcome of 0 or 1."""
        if self.gain is None and worth is None:
            raise InputError(_NO_GAIN)
        gain = np.nan_to_num(np.asarray(worth)) if self.gain is None else self.gain
        return chance * self.save_rate * gain - self.cost - (1 - chance) * self.annoyance


class Rule(Struct, frozen=True):
    """One of a threshold, a number of customers, a share of them, or positive expected profit."""

    threshold: float | None = None
    top: int | None = None
    share: float | None = None
    economics: Economics | None = None
    cap: float | None = None
    """The largest share that is flagged at one cutoff, however many reach the threshold."""

    @property
    def ranks(self) -> bool:
        """Whether a customer's flag depends on the other customers at the same cutoff."""
        return any(limit is not None for limit in (self.top, self.share, self.cap))

    def qualifies(self, scores: np.ndarray, worth: np.ndarray | None = None) -> np.ndarray:
        """Who is flagged if there is room for them."""
        if self.economics is not None:
            return self.economics.profit(scores, worth) > 0
        return scores >= (-math.inf if self.threshold is None else self.threshold)

    def room(self, customers: ArrayLike) -> np.ndarray:
        """The most that are flagged among so many customers. A cap always leaves room for one."""
        count = np.asarray(customers)
        if self.share is not None:
            return np.ceil(np.round(self.share * count, 6))
        if self.cap is not None:
            return np.maximum(np.floor(np.round(self.cap * count, 6)), 1)
        return count if self.top is None else np.minimum(count, self.top)

    def flags(self, scores: np.ndarray, worth: np.ndarray | None = None) -> np.ndarray:
        """Flag one cutoff's customers. The room goes by score times worth, and then to the earlier row."""
        flags = self.qualifies(scores, worth)
        if self.ranks:
            stakes = scores if worth is None else np.nan_to_num(scores * worth, nan=-1.0)
            order = np.lexsort((-scores, -stakes))
            flags[order] &= np.cumsum(flags[order]) <= self.room(len(scores))
        return flags

    def check_fits(self, classes: int, has_worth: bool) -> None:
        """Refuse a rule that a model of so many classes cannot follow. An amount has no classes."""
        if classes > 2:
            raise InputError(f"A flagging rule needs two classes, and this model has {classes}.")
        if self.economics and not classes:
            raise InputError(
                "--save-rate needs a yes-or-no outcome. For an amount, give --top or --threshold."
            )
        if self.economics and self.economics.gain is None and not has_worth:
            raise InputError(_NO_GAIN)
        if classes and (self.threshold or 0) > 1:
            raise InputError(f"--threshold cannot be '{self.threshold:g}'. Give a share such as 10% or 0.1.")

    @property
    def reading(self) -> str:
        """Who is flagged by a model of two classes, as words that follow "those with"."""
        if (money := self.economics) is not None:
            gain = "the customer's worth" if money.gain is None else f"{money.gain:g}"
            return (
                f"a positive expected profit, assuming that a contact costs {money.cost:g}, succeeds "
                f"{100 * money.save_rate:g}% of the time and then gains {gain}, and that a "
                f"needless one does {money.annoyance:g} of harm"
            )
        if self.threshold is not None:
            cap = "" if self.cap is None else f", up to {100 * self.cap:g}% of the customers"
            return f"a probability of at least {100 * self.threshold:.3g}%{cap}"
        count = f"{self.top:,}" if self.top else f"{100 * (self.share or 0):g}%"
        return f"a place in the top {count}"


_NO_GAIN = "The profit rule needs both --save-rate and --gain, or --worth in place of --gain."


def parse_share(option: str, given: str | float, most: float = 1.0) -> float:
    """Read a share that is written `10%` or `0.1`."""
    text = str(given).strip()
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= most:
        raise InputError(f"{option} cannot be {text!r}. Give a share such as 10% or 0.1.")
    return share


def rule_from(
    threshold: float | str | None = None,
    top: int | str | None = None,
    save_rate: float | str | None = None,
    gain: float | None = None,
    cost: float | None = None,
    annoyance: float | None = None,
) -> Rule | None:
    """The rule that these options ask for, if any. `Rule.check_fits` then holds it against a model."""
    profit = any(figure is not None for figure in (save_rate, gain, cost, annoyance))
    if (threshold is not None) + (top is not None) + profit > 1:
        raise InputError("Give one rule only: --threshold, --top, or --save-rate with --gain.")
    if threshold is not None:
        return Rule(threshold=parse_share("--threshold", threshold, most=1e300))
    if top is not None:
        return _top_rule(str(top).strip())
    if not profit:
        return None
    if save_rate is None:
        raise InputError(_NO_GAIN)
    if not all(0 <= (figure or 0) < math.inf for figure in (gain, cost, annoyance)):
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
