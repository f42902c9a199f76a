"""Small simulated inputs, and models of them that many tests share."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

import forewarn as fw

START = datetime(2024, 1, 1)
QUICK = {"trials": 0, "folds": 2}
FEW = {"model": "stepwise", "folds": 2, "max_features": 4}


def day(number):
    return START + timedelta(days=number)


@cache
def shop(customers=500, days=240, seed=0):
    """Each customer buys at their own pace until they lose interest. Everyone gets the newsletter."""
    rng = np.random.default_rng(seed)
    joined, stay = rng.uniform(0, days, customers), rng.exponential(150, customers)
    span = np.minimum(stay, days - joined)
    owner = np.repeat(np.arange(customers), 1 + rng.poisson(rng.gamma(2, 0.06, customers) * span))
    ages = joined[owner] + rng.random(len(owner)) * span[owner]
    return pl.DataFrame(
        {
            "customer_id": [f"c{number:04}" for number in owner],
            "timestamp": np.datetime64(START, "us") + (ages * 86_400).astype(int) * 1_000_000,
            "event_type": rng.choice(["purchase", "visit"], len(owner)),
            "amount": rng.gamma(2, 20, len(owner)).round(2),
            "device": rng.choice(["phone", "laptop", "tablet"], len(owner)),
        }
    ).sort("timestamp", "customer_id")


@cache
def accounts(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    plan, age = rng.choice(["basic", "plus", "pro"], rows), rng.integers(18, 80, rows)
    city, spend = rng.integers(0, 30, rows), rng.lognormal(3, 1, rows).round(2)
    log_odds = 1.5 * (plan == "basic") - (age - 45) / 15 + 1.5 * (city % 3 == 0) - 1.5
    return pl.DataFrame(
        {
            "account_id": [f"a{number:05}" for number in range(rows)],
            "plan": plan,
            "age": age,
            "city": [f"city {number}" for number in city],
            "spend": pl.Series(np.where(rng.random(rows) < 0.1, np.nan, spend), nan_to_null=True),
            "joined": np.datetime64("2020-01-01") + rng.integers(0, 1000, rows),
            "churned": np.where(rng.random(rows) < 1 / (1 + np.exp(-log_odds)), "Yes", "No"),
        }
    )


@cache
def log_model():
    """Of the shop's first 180 days."""
    early = shop().filter(pl.col("timestamp") < day(180))
    return fw.train(early, fw.Churn("14d"), until=day(180), **QUICK)


@cache
def table_model():
    return fw.train(accounts(), target="churned", **QUICK)


def same_scores(first, second, key="customer_id"):
    first, second = (frame.sort(pl.col(key).cast(pl.String)) for frame in (first, second))
    assert first[key].cast(pl.String).to_list() == second[key].cast(pl.String).to_list()
    assert first["probability"].std() > 0.01
    np.testing.assert_allclose(first["probability"], second["probability"], atol=1e-6, rtol=0)
