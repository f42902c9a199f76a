"""Benchmarks of the command line, start-up included, each beside a process that does the least possible."""

import subprocess
import sys
from pathlib import Path

from benchmarks.case import Case, Side, Work
from benchmarks.simulated import event_log, wide_table

_TRAIN = "train {input} --predict churn --horizon 30d --model stepwise --until 2024-09-01 --out m.forewarn"
_READ = "import polars as pl; pl.read_csv('{input}', try_parse_dates=True)"


def _process(*arguments: str, before: str | None = None) -> Side:
    def side(path: Path) -> Work:
        def run(words: list[str]) -> None:
            command = [sys.executable, *(word.format(input=path.name) for word in words)]
            subprocess.run(command, cwd=path.parent, check=True, stdout=subprocess.DEVNULL)

        if before:
            run(["-m", "forewarn", *before.split()])
        return lambda: run(list(arguments))

    return side


def _case(
    command: str, make=event_log, rows: int = 2_000_000, trained: bool = False, reads: bool = True
) -> Case:
    ours = _process("-m", "forewarn", *command.split(), before=_TRAIN if trained else None)
    peer_name, code = ("Polars reads the file", _READ) if reads else ("importing Polars", "import polars")
    return Case(
        f"forewarn {command.split()[0]}",
        make,
        rows if reads else 10_000,
        ours,
        peer_name,
        _process("-c", code),
        ".csv",
    )


CASES = [
    _case("--help", reads=False),
    _case("demo", reads=False),
    _case(_TRAIN),
    _case("score m.forewarn {input} --out scores.csv", trained=True),
    _case("evaluate m.forewarn {input}", trained=True),
    _case("features {input} --out features.parquet"),
    _case("encode {input} --target target --out coded.csv", wide_table, 200_000),
    _case("sql m.forewarn --dialect duckdb --table events", trained=True, reads=False),
]
