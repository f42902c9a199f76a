"""Run the benchmarks, and print a Markdown table."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.case import Case
from benchmarks.worker import every_case

_SMALLEST_TO_SHRINK = 20_000


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern that the benchmarks' names must hold")
    parser.add_argument("--log", help="your own event log, in place of the simulated data")
    parser.add_argument("--horizon", default="30", help="its churn horizon, in days")
    parser.add_argument("--table", help="your own table")
    parser.add_argument("--target", default="target", help="its column of two classes")
    parser.add_argument("--featuretools", metavar="PYTHON", help="an interpreter that has Featuretools")
    options = parser.parse_args()
    own = {name: value for name, value in vars(options).items() if value}
    print(
        "| Work | Rows | Seconds | Peer | Peer's seconds | Speed-up | GB (peer's) | Growth | Quality "
        "(peer's) |"
    )
    print("|---|--:|--:|---|--:|--:|--:|--:|---|")
    for case in every_case(own):
        python = options.featuretools if case.peer_name == "Featuretools" else sys.executable
        if re.search(options.only, case.name) and python:
            print(_row(case, python, own), flush=True)


def _row(case: Case, peer_python: str, own: dict[str, str]) -> str:
    with TemporaryDirectory() as folder:

        def run(side: object, python: str = sys.executable) -> dict:
            arguments = [case.name, str(side), str(Path(folder, f"input{case.suffix}")), json.dumps(own)]
            printed = subprocess.check_output([python, "-m", "benchmarks.worker", *arguments], text=True)
            return json.loads(printed.splitlines()[-1])

        run(case.rows)
        ours, peer, growth = run("ours"), run("peer", peer_python), ""
        if case.rows >= _SMALLEST_TO_SHRINK:
            run(case.rows // 10)
            growth = f"{ours['seconds'] / run('ours')['seconds']:.1f}x"
    cells = (
        case.name,
        f"{case.rows:,}",
        f"{ours['seconds']:.3g}",
        case.peer_name,
        f"{peer['seconds']:.3g}",
        f"{peer['seconds'] / ours['seconds']:.3g}x",
        f"{ours['memory']:.1f} ({peer['memory']:.1f})",
        growth,
        case.quality and f"{case.quality} {ours['quality']:.4f} ({peer['quality']:.4f})",
    )
    return f"| {' | '.join(cells)} |"


main()
