"""`window_features`."""

from collections.abc import Iterable
from typing import Any, Unpack

from forewarn.api.inputs.data import Data, check_out, deliver, input_of, is_spark
from forewarn.api.inputs.datasets import open_log_and_beside, outcome_of
from forewarn.datasets.logs.assembly import LogChoices
from forewarn.outcomes.definitions import Outcome
from forewarn.progress import announce
from forewarn.spec import groups
from forewarn.spec.checking import check_only, part
from forewarn.spec.commands import FeatureKeywords, Features
from forewarn.spec.help import explained
from forewarn.spec.project import resolved
from forewarn.spec.types import Length, Moments, Names
from forewarn.workflows.feature_table import FeatureTable

_WITHOUT_OUTCOME = (
    groups.LogReading,
    groups.LogColumns,
    groups.Customers,
    groups.Roles,
    groups.At,
    groups.Windows,
    groups.Output,
)


@explained(Features)
def window_features(
    log: Data | None = None,
    at: Moments | None = None,
    windows: str | Iterable[Length] | None = None,
    measures: Names | None = None,
    *,
    outcome: Outcome | None = None,
    **keywords: Unpack[FeatureKeywords],
) -> Any:
    """Return a row for each cutoff and each customer seen before it, with a column for each feature.

    With an `outcome`, only its population is kept, and `label` and `days_to_outcome` are added. With `out`,
    the table is streamed to that file and its shape is returned.
    """
    spec = resolved("features", {**keywords, "at": at, "windows": windows, "measures": measures}, log)
    data, out = input_of(spec), spec.get("out")
    check_out(out, spec)
    if outcome is not None or "predict" in spec or "labels" in spec:
        outcome = outcome_of(outcome, spec)
    else:
        check_only(spec, "window features without --predict", *_WITHOUT_OUTCOME)
    opened, beside = open_log_and_beside(data, spec, outcome)
    table = FeatureTable.of(
        opened, outcome, LogChoices(cutoffs=spec.get("at"), **part(spec, LogChoices)), beside
    )
    if is_spark(data):
        return opened.map_parts(table)  # type: ignore[attr-defined]
    announce(f"Computing {len(table.features):,} features")
    return deliver(table.over(opened, sliced=out is not None), data, out)
