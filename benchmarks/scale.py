"""Train and score with defaults on logs larger than memory: `python -m benchmarks.scale [EVENTS]`."""

import os
import subprocess
import sys
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.simulated import event_log

_EVENTS_PER_FILE = 10_000_000


def write_log(folder: Path, events: int, whale: float) -> None:
    """A file per month, so that each customer is spread over the files. Customer 0 may be a whale."""
    import polars as pl

    for number, first in enumerate(range(0, events, _EVENTS_PER_FILE)):
        log = event_log(min(_EVENTS_PER_FILE, events - first), whale=whale, first=first)
        log = log.with_columns(pl.col("customer_id").replace(first, 0), month=pl.col("timestamp").dt.month())
        for (month,), rows in log.partition_by("month", as_dict=True, include_key=False).items():
            rows.write_parquet(folder / f"{month:02}-{number:03}.parquet")


def run(folder: str, command: str) -> str:
    began = perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "forewarn", *command.split()], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"forewarn {command} failed")
    return f"{perf_counter() - began:.0f} s, {usage.ru_maxrss / 1e6:.1f} GB"


if __name__ == "__main__":
    most = int(float(sys.argv[1])) if sys.argv[1:] else 200_000_000
    print("| Events | One customer's share | Train | Score |\n|--:|--:|--:|--:|")
    for events, whale in ((most // 10, 0), (most, 0), (most, 0.1)):
        with TemporaryDirectory() as folder:
            Path(folder, "log").mkdir()
            # In another process, because a child's peak memory starts at its parent's.
            with get_context("spawn").Pool(1) as pool:
                pool.apply(write_log, (Path(folder, "log"), events, whale))
            train = run(folder, "train log --predict churn --horizon 30d")
            score = run(folder, "score model.forewarn log --out scores.parquet")
            print(f"| {events:,} | {whale:.0%} | {train} | {score} |", flush=True)
