"""Small logs whose events crowd the edges of windows and days."""

from datetime import datetime

import numpy as np
import polars as pl
from features.reference import DAY, HOUR, Row

from forewarn.columns.dates import parse_time
from forewarn.features.candidates import Menu, every_feature
from forewarn.features.measures import ANY, Stream, stream_of
from forewarn.logs.reading import read_events

T = parse_time("2024-03-01")
TYPES = ("buy", "quit", "view")
STEPS = (0, 0, 0, -1, 1, 6 * HOUR, 12 * HOUR)
AMOUNTS = (None, 0.0, 0.1, 0.1, -0.1, 19.99, 250.0, 1e6 + 0.01)
PRODUCTS = (None, "a", "B", "b", "é", "O'Brien")
MENU = Menu(
    [ANY, Stream("activity", ("quit",), excluding=True)],
    [stream_of("buy"), stream_of("absent")],
    ["amount"],
    ["product"],
    "invoice",
    [0, 36 * HOUR, 3 * DAY, 7 * DAY],
    2 * DAY,
    12 * DAY,
)
FEATURES = every_feature([MENU], None)


def random_rows(seed, customers=30, each=15):
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    return [
        Row(
            f"c{int(customers * rng.random() ** 2)}",
            T + int(rng.integers(-18, 6)) * DAY + pick(STEPS),
            *map(pick, (TYPES, AMOUNTS, PRODUCTS, (None, "i1", "i2", "i3"))),
        )
        for _ in range(customers * each)
    ]


def frame_of(rows):
    types = pl.String, pl.Int64, pl.String, pl.Float64, pl.String, pl.String
    frame = pl.DataFrame(list(map(tuple, rows)), dict(zip(Row._fields, types)), orient="row")
    return frame.with_columns(pl.col("time").cast(pl.Datetime("us")))


def log_of(rows):
    """With a bystander who has every type and column, and keeps any one day from looking stray."""
    steady = [Row("steady", T + day * DAY, TYPES[day % 3], 1.5, "a", "i1") for day in range(-20, 10)]
    frame = frame_of([*rows, *steady])
    return read_events(frame, value="amount", order="invoice", until=datetime(2024, 3, 20))
