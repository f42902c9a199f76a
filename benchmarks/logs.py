"""Benchmarks on event logs, through Python."""

from datetime import timedelta
from functools import partial
from pathlib import Path

import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks import log_peers
from benchmarks.case import Case, Quality, Work, timing
from benchmarks.simulated import START, event_log

EDGES = [0, 1, 3, 7, 14, 28, 56, 91, 182]
CUTOFFS = [START + timedelta(days) for days in (280, 310, 340)]
SCHEMA = {
    "customer_id": pl.Int64,
    "timestamp": pl.Datetime("us"),
    "event_type": pl.String,
    "amount": pl.Float64,
}


def forewarn():
    """Imported late, because Featuretools runs in an environment without it."""
    import forewarn

    return forewarn


def windows(log, cutoffs=CUTOFFS, edges=EDGES) -> object:
    return forewarn().window_features(log, at=cutoffs, windows=edges, measures=["count", "sum"])


def _windows_case(name: str, rows: int = 10_000_000, pandas: bool = False, **shape) -> Case:
    load = (lambda path: pl.read_parquet(path).to_pandas()) if pandas else pl.read_parquet

    def peer(log) -> object:
        table = log_peers.polars_windows(pl.from_pandas(log) if pandas else log, CUTOFFS, EDGES)
        return table.to_pandas() if pandas else table

    return Case(
        f"windows, {name}",
        partial(event_log, **shape),
        rows,
        timing(windows, load),
        "Polars",
        timing(peer, load),
    )


def _featuretools_case(rows: int, edges: list[int]) -> Case:
    peer = timing(lambda log: log_peers.featuretools_windows(log, CUTOFFS, edges))
    ours = timing(partial(windows, edges=edges))
    return Case(f"windows, {len(edges)} edges", event_log, rows, ours, "Featuretools", peer)


def _training(path: Path, model: str | None, days: int) -> Work:
    """Both sides learn from all but the last horizon, and are judged on that."""
    log, horizon = pl.read_parquet(path), timedelta(days)
    cutoff = log["timestamp"].dt.truncate("1d").max() - horizon
    past, truth = log.filter(pl.col("timestamp") < cutoff), log_peers.churn_labels(log, cutoff, horizon)

    def ours() -> Quality:
        trained = forewarn().train(past, forewarn().Churn(horizon), model=model, until=cutoff)
        return lambda: roc_auc_score(
            *truth.join(trained.score(log, at=cutoff), on="customer_id")["churned", "probability"]
        )

    def peer() -> Quality:
        script = log_peers.Bespoke(past, cutoff, horizon)
        return lambda: roc_auc_score(
            truth["churned"], script.booster.predict(script.features(log, cutoff, truth))
        )

    return ours if model else peer


def training_cases(name: str, make, rows: int, days: int = 30) -> list[Case]:
    peer = partial(_training, model=None, days=days)
    return [
        Case(
            f"train {model}, {name}",
            make,
            rows,
            partial(_training, model=model, days=days),
            "Polars and LightGBM",
            peer,
            quality="AUC",
        )
        for model in ("auto", "stepwise")
    ]


def _scoring(path: Path) -> Work:
    log = pl.read_parquet(path)
    sample = log.filter(pl.col("customer_id") < 20_000)
    model = forewarn().train(sample, forewarn().Churn("30d", active="all"), model="stepwise")
    return lambda: model.score(log)


CASES = [
    _windows_case("sorted, integer ids"),
    _windows_case("shuffled, text ids", text=True, shuffled=True),
    _windows_case("pandas", pandas=True),
    _windows_case("40 event types", 4_000_000, types=40, per_customer=400),
    _windows_case("1,000 events", 1_000),
    _featuretools_case(300_000, EDGES[::2]),
    _featuretools_case(1_000_000, EDGES),
    Case(
        "read CSV",
        event_log,
        10_000_000,
        timing(lambda path: forewarn().read_events(path), Path),
        "Polars, schema given",
        timing(partial(pl.read_csv, schema=SCHEMA), Path),
        ".csv",
    ),
    Case(
        "score, 20 events a customer",
        partial(event_log, per_customer=18),
        20_000_000,
        _scoring,
        "Polars sort",
        timing(lambda log: log.sort("customer_id", "timestamp")),
    ),
    *training_cases("5 event types", partial(event_log, per_customer=30), 3_000_000),
    *training_cases("60 event types", partial(event_log, types=60, text=True), 1_000_000),
    *training_cases("1,000 events", event_log, 1_000),
]
