"""One side of one benchmark, in a process of its own so that its peak memory is its own."""

import json
import resource
import sys
import warnings
from pathlib import Path
from time import perf_counter

from benchmarks import commands, logs, sql, tables
from benchmarks.case import Case

_REPEAT_UNDER_SECONDS = 4


def every_case(own: dict[str, str]) -> list[Case]:
    """The simulated ones, or else those on the user's own log or table."""
    if "log" in own:
        from benchmarks.own_data import log_cases

        return log_cases(own["log"], int(own["horizon"]))
    if "table" in own:
        from benchmarks.own_data import table_cases

        return table_cases(own["table"], own["target"])
    return logs.CASES + tables.CASES + commands.CASES + sql.CASES


def peak_gigabytes() -> float:
    """Of this process or its largest child. On Linux the figure for a process starts at its parent's."""
    return (
        max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        / 1e6
    )


def measure(case: Case, side: str, path: Path) -> dict[str, float | None]:
    """The best of up to three runs, so that imports and compilation count only against slow work."""
    work, times = getattr(case, side)(path), []
    while len(times) < 3 and sum(times[1:] or times) < (
        _REPEAT_UNDER_SECONDS if times[1:] else 3 * _REPEAT_UNDER_SECONDS
    ):
        result, began = None, perf_counter()
        result = work()
        times.append(perf_counter() - began)
    return {"seconds": min(times), "memory": peak_gigabytes(), "quality": result() if case.quality else None}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, side, path, own = sys.argv[1:]
    chosen = next(case for case in every_case(json.loads(own)) if case.name == name)
    if side.isdecimal():
        frame = chosen.make(int(side))
        (frame.write_csv if chosen.suffix == ".csv" else frame.write_parquet)(path)
    print(json.dumps({} if side.isdecimal() else measure(chosen, side, Path(path))))
