"""Simulated businesses with nothing wrong in them, to which the tests of stops then do some harm."""

from functools import cache

import numpy as np
import polars as pl
from samples import FEW, START
from scipy.special import expit

import forewarn as fw

TIME = pl.col("timestamp")
CHURN, EXIT = fw.Churn("30d"), fw.Exit("cancel", "30d")
SMALL = FEW | {"measures": ["recency", "active_days"]}
KINDS = ("steady", "growing", "shrinking", "weekly", "seasonal")


def times(days):
    return np.datetime64(START, "us") + (np.asarray(days) * 86_400).astype(int) * 1_000_000


@cache
def business(kind="steady", seed=0, customers=1500, days=400, pace=0.15):
    """A log of visits, orders and cancellations, and a table of honest attributes.

    The plan sets how long customers stay, and the channel changes with the date on which they joined.
    """
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    arrival = rng.random(customers) ** {"growing": 0.4, "shrinking": 2.0}.get(kind, 1.0)
    joined, yearly = (days + 200) * arrival - 200, rng.random(customers) < 0.3
    left = joined + rng.exponential(np.where(yearly, 600, 150))
    start, paces = np.maximum(joined, 0), rng.gamma(2, pace / 2, customers)
    span = np.maximum(np.minimum(left, days) - start, 0)
    owner = np.repeat(np.arange(customers), rng.poisson(paces * span))
    when = start[owner] + rng.random(len(owner)) * span[owner]
    holidays = np.where((when > 300) & (when < 314), 0.4, 1)
    busy = {
        "weekly": np.where(when % 7 >= 5, 0.05, 1),
        "seasonal": holidays * (0.6 + 0.4 * np.sin(when / 40)),
    }
    kept = rng.random(len(when)) < busy.get(kind, 1)
    owner, when = owner[kept], when[kept]
    leavers, ordered = np.flatnonzero((left > 0) & (left < days)), rng.random(len(when)) < 0.4
    owners, blanks = np.append(owner, leavers), np.full(len(leavers), np.nan)
    names = pl.Series([f"c{number:05}" for number in range(customers)])
    log = pl.DataFrame(
        {
            "customer_id": names.gather(owners),
            "timestamp": times(np.append(when, left[leavers])),
            "event_type": np.append(np.where(ordered, "order", "visit"), ["cancel"] * len(leavers)),
            "amount": np.append(np.where(ordered, rng.gamma(2, 20, len(when)).round(2), np.nan), blanks),
            "country": rng.choice(["DE", "FR", "PL"], customers)[owners],
        },
        nan_to_null=True,
    )
    table = pl.DataFrame(
        {
            "customer_id": names,
            "plan": np.where(yearly, "yearly", "monthly"),
            "channel": np.where(rng.random(customers) < arrival, "app", "shop"),
            "seats": np.ceil(paces / pace * rng.lognormal(1, 0.5, customers)),
            "postcode": [f"p{number}" for number in rng.integers(0, customers // 4, customers)],
            "signed_up": times(joined).astype("datetime64[D]"),
        }
    )
    return log.sort("timestamp"), table


def accounts(rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    plan, (usage, size) = rng.choice(["Monthly", "Quarterly", "Yearly"], rows), rng.normal(size=(2, rows))
    chance = expit(-2 + 1.6 * (plan == "Monthly") + 0.6 * usage)
    return pl.DataFrame(
        {
            "account_id": [f"A{number}" for number in range(rows)],
            "plan": plan,
            "usage": usage,
            "size": size,
            "left": (rng.random(rows) < chance).astype(int),
        }
    )


def notes(model):
    return " ".join(model.results.findings.reading.notes)
