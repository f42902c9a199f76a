"""What each kind of question costs beside the plainest one: `python -m benchmarks.costs`."""

import warnings
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from time import perf_counter

import polars as pl

import forewarn as fw
from benchmarks.simulated import START, event_log


def seconds(work: Callable[[], object], runs: int = 2) -> float:
    """The best of several runs, so that imports and compilation do not count."""
    times = []
    for _ in range(runs):
        began = perf_counter()
        work()
        times.append(perf_counter() - began)
    return min(times)


def cancelling(accounts: int, horizons: list[str]) -> Callable[[], object]:
    t = fw.simulate_saas(accounts)
    plans = {"notice": "notice_date", "amount": "mrr", "term": "billing", "where": "plan <> 'trial'"}
    tables = {
        "plans": fw.Subscriptions(t["subscriptions"], **plans),
        "usage": fw.Events(t["usage"], via=fw.Link(t["users"], on="user_id")),
        "invoices": fw.Events(t["invoices"], time="issued_at", event="status"),
        "tickets": fw.Events(t["tickets"], time="opened_at", event="priority", known={"rating": "rated_at"}),
    }
    return partial(fw.train, tables, fw.Cancel(horizons), customer="account_id")


def show(work: str, taken: float, beside: str, other: float) -> None:
    print(f"| {work} | {taken:.3g} | {beside} | {other:.3g} | {taken / other:.2f} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Work | Seconds | Beside | Seconds | Ratio |\n|---|--:|---|--:|--:|")
    log, churn = event_log(1_000_000), fw.Churn("30d")
    plain, model = seconds(lambda: fw.train(log, churn)), fw.train(log, churn)
    three = fw.Churn(["30d", "60d", "90d"])
    show("Churn at three horizons", seconds(lambda: fw.train(log, three)), "one", plain)
    show("A total", seconds(lambda: fw.train(log, fw.Total("amount", "30d"))), "churn", plain)
    show(
        "Six rounds of backtest", seconds(lambda: fw.backtest(log, churn, rounds=6), 1), "one training", plain
    )
    small = seconds(cancelling(3_000, ["30d"]))
    show("Cancelling at three horizons", seconds(cancelling(3_000, ["30d", "60d", "90d"])), "one", small)
    show("Cancelling, 30,000 accounts", seconds(cancelling(30_000, ["30d"]), 1), "3,000", small)
    scoring = seconds(lambda: model.score(log), 3)
    show("Scores with three reasons", seconds(lambda: model.score(log, reasons=3), 3), "scores", scoring)
    show("A forecast", seconds(lambda: model.forecast(log, worth="amount"), 3), "scores", scoring)
    at = START + timedelta(300)
    one = log.filter(pl.col("customer_id") == model.score(log, at=at)["customer_id"][-1])
    show("One customer's score", seconds(lambda: model.score(one, at=at), 50), "all 10,000", scoring)
