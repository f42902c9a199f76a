"""Seeded inputs of any size and shape."""

from datetime import datetime

import numpy as np
import polars as pl

START, DAYS = datetime(2024, 1, 1), 365


def event_log(
    rows: int,
    per_customer: int = 100,
    types: int = 5,
    text: bool = False,
    shuffled: bool = False,
    whale: float = 0,
    first: int = 0,
) -> pl.DataFrame:
    """Customers of varied pace who come and go in a year. One may hold the share `whale` of the events."""
    rng, customers = np.random.default_rng(first), max(rows // per_customer, 100)
    joined = rng.uniform(-0.4, 1, customers)
    begin, end = joined.clip(0, 1), (joined + rng.exponential(0.7, customers)).clip(0.01, 1)
    pace = rng.gamma(1, 1, customers) * (end - begin)
    begin[0], end[0], pace[0] = 0, 1, pace.sum() * whale / (1 - whale) or pace[0]
    owner = np.repeat(np.arange(customers), rng.multinomial(rows, pace / pace.sum()))
    seconds = ((begin[owner] + rng.random(rows) * (end - begin)[owner]) * DAYS * 86_400).astype(np.int64)
    names = [f"type{number}" for number in range(types)]
    log = pl.DataFrame(
        {
            "customer_id": owner + first,
            "timestamp": np.datetime64(START, "us") + seconds * 1_000_000,
            "event_type": pl.Series(names).gather((rng.random(rows) ** 2 * types).astype(np.uint32)),
            "amount": rng.gamma(2, 15, rows).round(2),
        }
    )
    if text:
        log = log.with_columns(customer_id=pl.format("user-{}", pl.col("customer_id") * 7919 + 10**8))
    return log.sample(fraction=1, shuffle=True, seed=0) if shuffled else log.sort("timestamp")


def wide_table(rows: int, numbers: int = 20, categories: int = 6) -> pl.DataFrame:
    """Curved effects, an interaction, and categories of 3 to 3,000 levels."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(numbers, rows))
    log_odds = x[0] + np.abs(x[1]) + 0.6 * x[2] * (x[3] > 0) + rng.normal(0, 0.15, numbers) @ x - 2
    columns = {f"x{place}": values.round(4) for place, values in enumerate(x)}
    for place, count in enumerate(np.geomspace(3, 3000, categories).astype(int)):
        levels = (rng.random(rows) ** 3 * count).astype(int)
        log_odds += rng.normal(0, 0.4, count)[levels]
        columns[f"kind{place}"] = np.char.add("k", levels.astype(str))
    return pl.DataFrame(columns | {"target": (rng.logistic(size=rows) < log_odds).astype(int)})
