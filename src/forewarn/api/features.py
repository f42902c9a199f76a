"""`window_features`."""

from typing import TYPE_CHECKING, Any, cast

from forewarn.api.data import PathName, check_out, deliver, is_spark, open_log
from forewarn.api.options import Options
from forewarn.outcomes.definitions import Outcome, outcome_from
from forewarn.progress import announce
from forewarn.workflows.feature_table import FeatureTable

if TYPE_CHECKING:
    from forewarn.spark.log import SparkLog


def window_features(
    log: Any,
    at: Any = None,
    windows: Any = None,
    measures: Any = None,
    *,
    outcome: Outcome | None = None,
    out: PathName | None = None,
    **keywords: Any,
) -> Any:
    """A row per cutoff in `at` and customer seen before it, and a column per measure and pair of `windows`.

    With an `outcome`, only its population is kept, and `label` and `days_to_outcome` are added. With `out`,
    the table is streamed to that file and its shape is returned. The keywords mirror `forewarn features`.
    """
    options = Options(keywords)
    check_out(out, log, keywords.get("labels"))
    if outcome is None and ("predict" in options or "labels" in options):
        outcome = options.call(outcome_from)
    reading, positive = options.reading(), options.pop("positive")
    options.finish("window features" + ("" if outcome else " without --predict"))
    opened = open_log(log, **reading)
    table = FeatureTable.of(opened, at, outcome, windows, measures, positive)
    if is_spark(log):
        return cast("SparkLog", opened).map_parts(table)
    announce(f"Computing {len(table.features):,} features")
    return deliver(table.over(opened, sliced=out is not None), log, out)
