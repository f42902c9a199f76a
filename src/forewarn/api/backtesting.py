"""`backtest`, which walks forward through a log."""

from typing import Unpack

from forewarn.api.inputs.data import Data, check_out, input_of
from forewarn.api.inputs.datasets import dataset_of
from forewarn.api.results import Results
from forewarn.api.training import effort_of
from forewarn.outcomes.definitions import Outcome
from forewarn.progress import announce
from forewarn.spec.commands import Backtest
from forewarn.spec.help import explained
from forewarn.spec.project import resolved
from forewarn.workflows.backtesting import walked


@explained(Backtest)
def backtest(
    data: Data | None = None, outcome: Outcome | None = None, **keywords: Unpack[Backtest]
) -> Results:
    """Show how a model of `outcome` would have done if it had been trained afresh at several past times.

    Each round learns only from what was known at its start. The result's `rounds` has a row for each.
    """
    spec = resolved("backtest", keywords, data)
    effort, rounds, out = effort_of(spec), spec.get("rounds"), spec.get("out")
    check_out(out, spec, table=False)
    training = {name: value for name, value in spec.items() if name != "rounds"}
    dataset = dataset_of(input_of(spec), outcome, training, effort.seed)
    results = Results(walked(dataset, effort, rounds, spec.get("names", {})))
    if out is not None:
        announce("Drawing the report")
        results.save(out)
    return results
