"""A simulated subscription business, as the six tables that it would export."""

from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

_PLANS, _PRICES = np.array(["basic", "plus", "enterprise"]), np.array([12.0, 24.0, 45.0])
_ACTIONS = np.array(["sign_in", "edit", "share", "export"])
_TRIAL_WEEKS, _MOST_USERS = 2, 100
_START = datetime(2024, 1, 1)


def simulate_saas(accounts: int = 3_000, weeks: int = 104, seed: int = 0) -> dict[str, pl.DataFrame]:
    """Return the tables accounts, users, subscriptions, usage, invoices and tickets, by name.

    An account starts with a trial, and may then pay monthly or yearly, change its seats, give notice and
    come back. Three things make it likelier to give notice: low engagement, which shows as little usage for
    its seats; a payment that failed in the last two months; and an urgent ticket in that time. A yearly
    account gives notice only in the ten weeks before it renews. Its region makes no difference.
    """
    rng = np.random.default_rng(seed)
    business = _Business(accounts, weeks, rng)
    for week in range(weeks):
        business.live_through(week)
    tables = {name: pl.concat(frames) for name, frames in business.records.items()}
    ends = business.ends()
    tables["subscriptions"] = tables["subscriptions"].with_columns(notice_date=ends[0], end_date=ends[1])
    tables["users"] = (
        tables["usage"]
        .select("user_id")
        .unique()
        .sort("user_id")
        .with_columns(account_id=pl.col("user_id") // _MOST_USERS)
    )
    tables["accounts"] = pl.DataFrame(
        {
            "account_id": np.arange(accounts),
            "region": rng.choice(["north", "south", "east", "west"], accounts),
        }
    )
    return {name: _exported(table, 7 * weeks) for name, table in sorted(tables.items())}


class _Business:
    """Every account's state, a week at a time. Times are days since the start."""

    def __init__(self, accounts: int, weeks: int, rng: np.random.Generator) -> None:
        self.rng, self.count = rng, accounts
        self.joins = np.where(rng.random(accounts) < 0.25, 0, rng.integers(0, weeks - _TRIAL_WEEKS, accounts))
        self.seats = np.minimum(1 + rng.negative_binomial(2, 0.22, accounts), 60)
        self.plan = np.minimum(rng.poisson(self.seats / 10), 2)
        self.yearly = rng.random(accounts) < 0.25 + 0.15 * self.plan
        self.engagement = rng.normal(0, 1, accounts)
        self.paying, self.leaving = np.zeros((2, accounts), bool)
        self.row, self.since = np.full(accounts, -1), np.zeros(accounts, int)
        self.failed_at, self.urgent_at = np.full((2, accounts), -99)
        self.records: dict[str, list[pl.DataFrame]] = {
            name: [] for name in ("subscriptions", "usage", "invoices", "tickets")
        }
        self._rows, self._notices, self._ends = 0, dict[int, float](), dict[int, float]()

    def live_through(self, week: int) -> None:
        self.engagement = 0.975 * self.engagement + self.rng.normal(0, 0.22, self.count)
        self._open(self.joins == week, week, trial=True)
        converts = (self.joins + _TRIAL_WEEKS == week) & self._chance(0.8)
        returns = (self.joins + _TRIAL_WEEKS < week) & ~self.paying & self._chance(0.001)
        resizes = self.paying & ~self.leaving & self._chance(0.006)
        self._close(resizes, 7.0 * week)
        self.seats = np.where(
            resizes, np.clip(self.seats + self.rng.integers(-2, 4, self.count), 1, 60), self.seats
        )
        self.since[converts | returns] = week
        self.paying |= converts | returns
        self._open(converts | returns | resizes, week)
        term = np.where(self.yearly, 52, 4)
        to_renewal = -(week - self.since) % term
        gone = self.leaving & (to_renewal == 0)
        self.paying, self.leaving = self.paying & ~gone, self.leaving & ~gone
        self._bill(self.paying & (to_renewal == 0), week)
        self._give_notice(week, np.where(to_renewal == 0, term, to_renewal))
        self._use(self.paying | ((week >= self.joins) & (week < self.joins + _TRIAL_WEEKS)), week)

    def ends(self) -> list[np.ndarray]:
        return [
            np.array([known.get(row, np.nan) for row in range(self._rows)])
            for known in (self._notices, self._ends)
        ]

    def _chance(self, chance: float | np.ndarray) -> np.ndarray:
        return np.asarray(self.rng.random(self.count) < chance)

    def _record(self, table: str, who: np.ndarray, **columns: Any) -> None:
        self.records[table].append(pl.DataFrame({"account_id": who}).with_columns(**columns))

    def _open(self, chosen: np.ndarray, week: int, trial: bool = False) -> None:
        who = np.flatnonzero(chosen)
        self.row[who], self._rows = self._rows + np.arange(len(who)), self._rows + len(who)
        self._record(
            "subscriptions",
            who,
            plan=np.full(len(who), "trial") if trial else _PLANS[self.plan[who]],
            billing=np.where(self.yearly[who], "52 weeks", "4 weeks"),
            seats=self.seats[who],
            mrr=self.seats[who] * _PRICES[self.plan[who]] * (not trial),
            start_date=7.0 * week,
        )
        if trial:
            self._close(chosen, 7.0 * (week + _TRIAL_WEEKS))

    def _close(self, chosen: np.ndarray, day: float | np.ndarray) -> None:
        self._ends |= zip(self.row[chosen].tolist(), np.broadcast_to(day, self.count)[chosen].tolist())

    def _bill(self, due: np.ndarray, week: int) -> None:
        failed, who = due & self._chance(0.05), np.flatnonzero(due)
        self.failed_at[failed] = week
        amount = self.seats * _PRICES[self.plan] * np.where(self.yearly, 13, 1)
        self._record(
            "invoices",
            who,
            issued_at=7.0 * week,
            status=np.where(failed[who], "failed", "paid"),
            amount=amount[who],
        )

    def _give_notice(self, week: int, to_renewal: np.ndarray) -> None:
        risk = -1.0 * self.engagement + 1.3 * (week - self.failed_at > 0) * (week - self.failed_at < 9)
        risk += 1.0 * (week - self.urgent_at < 9)
        chance = np.exp(risk) * np.where(self.yearly, 0.012 * (to_renewal <= 10), 0.003)
        notice = self.paying & ~self.leaving & self._chance(chance)
        days = 7.0 * week + self.rng.uniform(0.1, 7, self.count)
        self._notices |= zip(self.row[notice].tolist(), days[notice].tolist())
        self._close(notice, 7.0 * (week + to_renewal))
        self.leaving |= notice

    def _use(self, present: np.ndarray, week: int) -> None:
        rng = self.rng
        who = np.repeat(
            np.arange(self.count),
            rng.poisson(present * 1.2 * self.seats**0.7 * np.exp(0.5 * self.engagement)),
        )
        times = 7.0 * week + rng.choice(7, len(who), p=[0.18] * 5 + [0.05] * 2) + rng.beta(6, 5, len(who))
        users = who * _MOST_USERS + rng.integers(0, self.seats[who])
        actions = _ACTIONS[rng.choice(4, len(who), p=[0.45, 0.35, 0.15, 0.05])]
        self.records["usage"].append(pl.DataFrame({"user_id": users, "timestamp": times, "action": actions}))
        who = np.flatnonzero(present & self._chance(0.06))
        urgent, opened = rng.random(len(who)) < 0.2, 7.0 * week + rng.uniform(0, 7, len(who))
        self.urgent_at[who[urgent]] = week
        rating = np.clip(np.round(3.8 + 0.5 * self.engagement[who] + rng.normal(0, 0.9, len(who))), 1, 5)
        priority = np.where(urgent, "urgent", "normal")
        self._record(
            "tickets",
            who,
            opened_at=opened,
            priority=priority,
            rating=rating,
            rated_at=opened + rng.uniform(1, 14, len(who)),
        )


def _exported(table: pl.DataFrame, days: int) -> pl.DataFrame:
    """With days as times, and without the ratings that are still to come."""
    if "rating" in table.columns:
        table = table.with_columns(pl.when(pl.col("rated_at") < days).then(pl.col("rating", "rated_at")))
    times = pl.col("^(timestamp|.*_at|.*_date)$").fill_nan(None)
    seconds = (times * 86_400).cast(pl.Int64) + int((_START - datetime(1970, 1, 1)).total_seconds())
    return table.with_columns((seconds * 1_000_000).cast(pl.Datetime("us")))
