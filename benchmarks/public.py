"""forewarn beside its peers on public data: `python -m benchmarks.public FOLDER [NAME]...`.

docs/benchmarks.md says where each data set comes from, and how the folder is laid out.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit

import forewarn as fw
from benchmarks.log_peers import TIME, Bespoke, churn_labels

LOGS = {
    "cdnow": (91, 182, "1997-12-30", "1998-03-31"),
    "online_retail": (30, 90, "2011-09-01", "2011-10-01", "2011-10-31"),
    "oulad_2013": (14, 14, "2014-02-04", "2014-02-18", "2014-03-04"),
    "online_retail_2": (60, 180, "2011-03-01", "2011-06-01", "2011-09-01"),
    "essec_purchases": (365, 1095, "2013-01-01", "2014-01-01"),
}
"""The horizon and the active period in days, and the cutoffs. Training ends at the first."""
TABLES = {
    "telco": ("Telco-Customer-Churn.csv", ",", "Churn", "Yes"),
    "bank_marketing": ("bank-additional-full.csv", ";", "y", "yes"),
    "amazon_access": ("train.csv", ",", "ACTION", "1"),
}

Round = tuple[np.ndarray, np.ndarray, float]
"""Outcomes, predictions, and the seconds that training took."""


def timed(work: Callable[[], object]) -> tuple:
    began = perf_counter()
    return work(), perf_counter() - began


def log_rounds(folder: Path, name: str, model: str | None) -> Iterator[Round]:
    horizon, active = map(timedelta, LOGS[name][:2])
    cutoffs = [datetime.fromisoformat(day) for day in LOGS[name][2:]]
    log = pl.read_parquet(folder / name / "events.parquet").drop_nulls("customer_id")
    log = log.with_columns(TIME.cast(pl.Datetime("us")))
    if model:
        fitted, seconds = timed(
            lambda: fw.train(log.filter(cutoffs[0] > TIME), fw.Churn(horizon, active), model=model)
        )
    else:
        amount = "amount" if "amount" in log.columns else pl.selectors.numeric().exclude("customer_id")
        kind = "event_type" if "event_type" in log.columns else pl.lit("purchase")
        log = log.select("customer_id", "timestamp", amount=amount, event_type=kind)
        fitted, seconds = timed(lambda: Bespoke(log.filter(cutoffs[0] > TIME), cutoffs[0], horizon, active))
    for cutoff in cutoffs:
        rows = churn_labels(log, cutoff, horizon, active)
        if model:
            scores = rows.join(fitted.score(log, at=cutoff), on="customer_id", maintain_order="left")
            chances = scores["probability"].to_numpy()
        else:
            chances = fitted.booster.predict(fitted.features(log, cutoff, rows))
        yield rows["churned"].to_numpy(), chances, seconds


def table_rounds(folder: Path, name: str, model: str | None) -> Iterator[Round]:
    """forewarn gets cells of text. CatBoost is told which columns are numbers and which are codes."""
    file, separator, target, positive = TABLES[name]
    table = pl.read_csv(folder / name / file, separator=separator, infer_schema=False)
    table = table.drop("duration", strict=False)  # a call's length is known only after its outcome
    y = (table[target] == positive).to_numpy()
    for train, test in StratifiedShuffleSplit(3, test_size=0.25, random_state=0).split(y, y):
        if model:
            fitted, seconds = timed(
                partial(fw.train, table[train], target=target, positive=positive, model=model)
            )
            yield y[test], fitted.score(table[test])["probability"].to_numpy(), seconds
        else:
            from catboost import CatBoostClassifier

            x = _typed(table.drop(target, "customerID", strict=False), all_codes=name == "amazon_access")
            texts = x.select(pl.col(pl.String)).columns
            peer = CatBoostClassifier(cat_features=texts, verbose=0, allow_writing_files=False)
            _, seconds = timed(partial(peer.fit, x[train].to_pandas(), y[train]))
            yield y[test], peer.predict_proba(x[test].to_pandas())[:, 1], seconds


def _typed(table: pl.DataFrame, all_codes: bool) -> pl.DataFrame:
    numbers = (column.str.strip_chars().cast(pl.Float64, strict=False) for column in table)
    return table.with_columns(
        column for column in numbers if column.count() > len(table) / 2 and not all_codes
    )


def compare(names: list[str], rounds: Callable[[str, str | None], Iterator[Round]], peer: str) -> None:
    print(f"| Data | `auto`: AUC, log loss, seconds | `stepwise` | {peer} |\n|---|---|---|---|")
    for name in names:
        cells = []
        for model in ("auto", "stepwise", None):
            figures = [
                (roc_auc_score(y, p), log_loss(y, p), seconds) for y, p, seconds in rounds(name, model)
            ]
            cells.append("{:.4f}, {:.4f}, {:.1f}".format(*np.mean(figures, axis=0)))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data, only = Path(sys.argv[1]), sys.argv[2:]
    fw.train(fw.simulate_app(800), fw.Exit("exit", "7d"))  # imports and compilation are not timed
    for known, kind, rival in ((LOGS, log_rounds, "Polars and LightGBM"), (TABLES, table_rounds, "CatBoost")):
        if present := [name for name in known if (data / name).is_dir() and name in (only or known)]:
            compare(present, partial(kind, data), rival)
