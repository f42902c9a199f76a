"""The whole job on a simulated app."""

from pathlib import Path

from forewarn.api.data import PathName, check_out
from forewarn.api.model import Model
from forewarn.api.training import train
from forewarn.errors import InputError
from forewarn.io.outputs import write_frames
from forewarn.outcomes.definitions import Exit
from forewarn.progress import announce
from forewarn.simulations.app import simulate_app

FILES = ("events.parquet", "model.forewarn", "model.html", "scores.csv")


def demo(out: PathName = "forewarn-demo", customers: int = 8_000, seed: int = 0) -> Model:
    """Simulate a log, then write it, a model of who exits within a week, its report and its scores."""
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}. Change --out.") from None
    events, saved, report, scores = paths = [Path(out, name) for name in FILES]
    for path in paths:
        check_out(path, {}, table=False)
    announce("Simulating an app")
    write_frames([simulate_app(customers, seed=seed)], events)
    model = train(events, Exit("exit", "7d"), seed=seed)
    model.save(saved)
    announce("Drawing the report")
    model.results.save(report)
    model.score(events, reasons=3, out=scores)
    return model
