"""What a careful analyst would write for a log, without forewarn."""

from datetime import datetime, timedelta
from itertools import combinations

import numpy as np
import polars as pl

TIME = pl.col("timestamp")


def polars_windows(log: pl.DataFrame, cutoffs: list[datetime], edges: list[int]) -> pl.DataFrame:
    """Counts and sums by type, binned once for each cutoff and then added up over every pair of edges."""
    types, bins = log["event_type"].unique().sort().to_list(), len(edges) - 1
    log = log.with_columns(kind=pl.col("event_type").cast(pl.Enum(types)).to_physical().cast(pl.Int32))

    def at(cutoff: datetime) -> pl.DataFrame:
        days = ((cutoff - TIME).dt.total_microseconds() - 1) // 86_400_000_000
        bin_of_day = pl.Series(np.searchsorted(edges, np.arange(edges[-1]), "right") - 1)
        recent = log.lazy().filter(TIME.is_between(cutoff - timedelta(edges[-1]), cutoff, "left"))
        cells = recent.group_by("customer_id", cell=pl.col("kind") * bins + pl.lit(bin_of_day).gather(days))
        wide = (
            cells.agg(n=pl.len(), total=pl.sum("amount"))
            .collect()
            .pivot("cell", index="customer_id")
            .fill_null(0)
        )
        present = set(wide.columns)

        def window(measure: str, kind: int, near: int, far: int) -> pl.Expr:
            names = [f"{measure}_{kind * bins + place}" for place in range(near, far)]
            total = pl.sum_horizontal([name for name in names if name in present] or [0])
            return total.alias(f"{measure}_{kind}_{near}_{far}")

        spans = list(combinations(range(len(edges)), 2))
        windows = (
            window(m, kind, *span) for kind in range(len(types)) for m in ("n", "total") for span in spans
        )
        return wide.lazy().select("customer_id", *windows).collect()

    return pl.concat(map(at, cutoffs), how="vertical_relaxed")


def featuretools_windows(log: pl.DataFrame, cutoffs: list[datetime], edges: list[int]) -> object:
    """Only the windows that end at the cutoff, since Featuretools has no others."""
    import featuretools as ft
    import pandas as pd

    events = log.to_pandas().astype({"event_type": "category"})
    entities = ft.EntitySet().add_dataframe(events, "events", "row", make_index=True, time_index="timestamp")
    entities.normalize_dataframe("events", "customers", "customer_id")
    entities.add_last_time_indexes()
    entities.add_interesting_values(
        dataframe_name="events", values={"event_type": list(events["event_type"].cat.categories)}
    )
    times = pd.merge(entities["customers"][["customer_id"]], pd.DataFrame({"time": cutoffs}), how="cross")
    measures = {
        "agg_primitives": ["count", "sum"],
        "where_primitives": ["count", "sum"],
        "trans_primitives": [],
    }
    return [
        ft.dfs(
            entityset=entities,
            target_dataframe_name="customers",
            cutoff_time=times,
            training_window=f"{far} days",
            **measures,
        )
        for far in edges[1:]
    ]


def churn_labels(
    log: pl.DataFrame, cutoff: datetime, horizon: timedelta, active: timedelta | None = None
) -> pl.DataFrame:
    near = log.filter(TIME.is_between(cutoff - (active or 3 * horizon), cutoff + horizon, "left"))
    rows = near.group_by("customer_id").agg(active=TIME.min() < cutoff, churned=TIME.max() < cutoff)
    return rows.filter("active").select("customer_id", "churned").sort("customer_id")


class Bespoke:
    """Polars features at up to eight cutoffs, and LightGBM stopped early on the latest and then refitted."""

    def __init__(
        self, log: pl.DataFrame, end: datetime, horizon: timedelta, active: timedelta | None = None
    ) -> None:
        import lightgbm

        self.horizon, self.types = horizon, log["event_type"].unique().sort().to_list()
        cutoffs = [
            cutoff
            for back in range(8, 0, -1)
            if (cutoff := end - back * horizon) > log["timestamp"].min() + horizon
        ]
        labels = [churn_labels(log, cutoff, horizon, active) for cutoff in cutoffs]
        xs = [self.features(log, cutoff, rows) for cutoff, rows in zip(cutoffs, labels)]
        ys = [rows["churned"].to_numpy() for rows in labels]
        settings = {
            "objective": "binary",
            "learning_rate": 0.03,
            "num_leaves": 15,
            "feature_fraction": 0.5,
            "verbosity": -1,
        }
        earlier, latest = (
            lightgbm.Dataset(np.vstack(xs[:-1]), np.concatenate(ys[:-1])),
            lightgbm.Dataset(xs[-1], ys[-1]),
        )
        stop = [lightgbm.early_stopping(50, verbose=False)]
        trees = lightgbm.train(settings, earlier, 2000, [latest], callbacks=stop).best_iteration
        self.booster = lightgbm.train(settings, lightgbm.Dataset(np.vstack(xs), np.concatenate(ys)), trees)

    def features(self, log: pl.DataFrame, cutoff: datetime, rows: pl.DataFrame) -> np.ndarray:
        age, days = pl.col("age"), self.horizon / timedelta(1)
        past = log.lazy().filter(cutoff > TIME).with_columns(age=(cutoff - TIME).dt.total_seconds() / 86_400)
        daily = past.group_by("customer_id", "event_type", day=age.floor()).agg(
            age.min(), pl.sum("amount"), n=pl.len()
        )
        streams = [pl.lit(True), *(pl.col("event_type") == name for name in self.types)]
        spans = [age <= days * multiple for multiple in (0.25, 0.5, 1, 2, 4, 8)]
        columns = [
            (pl.col(name) * (stream & span)).sum()
            for stream in streams
            for span in spans
            for name in ("n", "amount")
        ]
        columns += [pl.when(stream).then(age).min() for stream in streams] + [age.max(), pl.n_unique("day")]
        table = daily.group_by("customer_id").agg(
            column.alias(str(place)) for place, column in enumerate(columns)
        )
        joined = rows.select("customer_id").join(
            table.collect(), on="customer_id", how="left", maintain_order="left"
        )
        return joined.drop("customer_id").cast(pl.Float32).to_numpy()
