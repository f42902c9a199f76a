"""A simulated app: customers do free and paid actions, turn at-risk, and then exit."""

from datetime import datetime

import numpy as np
import polars as pl

_DAY_IN_SECONDS = 86_400
_EVENTS = pl.Enum(["free", "paid", "exit"])


def simulate_app(
    customers: int = 12_000,
    days: int = 90,
    seed: int = 0,
    turns: float = 0.1,
    exits: float = 0.2,
    start: datetime = datetime(2024, 1, 1),
) -> pl.DataFrame:
    """An event log in time order, of customers who join evenly over `days`.

    A customer does about 11 actions a day. A safe one pays for 1 in 11, and turns at-risk with chance
    `turns` a day. An at-risk one pays for 5 in 11, never recovers, and exits with chance `exits` a day.
    """
    rng = np.random.default_rng(seed)
    joined, safe_days = rng.integers(0, days, customers), rng.geometric(turns, customers)
    lifetime = safe_days + rng.geometric(exits, customers)
    seen = np.minimum(lifetime, days - joined)
    owner = np.repeat(np.arange(customers), seen)
    age = np.arange(len(owner)) - np.repeat(np.cumsum(seen) - seen, seen)
    actions = rng.poisson(rng.gamma(10, 1.1, customers)[owner])
    owner, age = np.repeat(owner, actions), np.repeat(age, actions)
    paid = rng.random(len(owner)) < np.where(age < safe_days[owner], 1 / 11, 5 / 11)
    seconds = (joined[owner] + age) * _DAY_IN_SECONDS + rng.integers(0, _DAY_IN_SECONDS - 1, len(owner))
    leavers = np.flatnonzero(seen == lifetime)
    seconds = np.concatenate([seconds, (joined + lifetime)[leavers] * _DAY_IN_SECONDS - 1])
    kinds = np.concatenate([paid, np.full(len(leavers), 2)])
    return pl.DataFrame(
        {
            "customer_id": np.concatenate([owner, leavers]) + 1,
            "timestamp": np.datetime64(start, "us") + seconds * 1_000_000,
            "event_type": pl.Series(_EVENTS.categories, dtype=_EVENTS).gather(kinds),
        }
    ).sort("timestamp", "customer_id", "event_type")
