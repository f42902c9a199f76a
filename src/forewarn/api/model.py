"""A trained model, as users hold it."""

from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from forewarn.api.data import PathName, check_out, deliver, is_spark, open_table
from forewarn.api.options import Options
from forewarn.api.results import Results
from forewarn.api.scoring import open_scored_log, scores_of, write_scores
from forewarn.findings.summary import Findings
from forewarn.fitted.file import load_model, save_model
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.scoring.predictions import Predictor


class Model:
    """Every model that `train` fitted. `use=` picks one other than the default."""

    def __init__(self, fitted: FittedModel) -> None:
        self.fitted = fitted

    @property
    def features(self) -> list[str]:
        """The features or columns that the default model reads."""
        return self.fitted.scorer.base_columns(self.fitted.scorer.default)

    @property
    def classes(self) -> tuple[str, ...]:
        """Of two, the positive one is last."""
        return self.fitted.classes

    @cached_property
    def results(self) -> Results:
        """The backtest, and how the model was found."""
        return Results(msgspec.convert(self.fitted.findings, Findings))

    def score(
        self,
        data: Any,
        at: Any = None,
        *,
        use: str | None = None,
        reasons: int = 0,
        out: PathName | None = None,
        **keywords: Any,
    ) -> Any:
        """Probabilities for a log's customers at `at`, or for a table's rows.

        With `out`, they are streamed to that file and their counts are returned. The keywords mirror
        the options of `forewarn score`.
        """
        options = Options(keywords | {"at": at})
        check_out(out, data, keywords.get("customers"), keywords.get("exclude"))
        scores = scores_of(data, Predictor(self.fitted, use, reasons), options)
        if is_spark(data):
            return scores
        return deliver(scores, data) if out is None else write_scores(scores, data, out)

    def evaluate(
        self, data: Any, *, by: str | None = None, use: str | None = None, **keywords: Any
    ) -> Results:
        """Judge the model on newer data whose outcomes are known, by segment if `by` names a column."""
        from forewarn.workflows.evaluating import judge_on_log, judge_on_table

        options, fitted, inputs = Options(keywords), self.fitted, self.fitted.inputs
        use = fitted.scorer.resolve(use)
        if isinstance(inputs, LogInputs):
            labelling = [options.pop(name) for name in ("cutoffs", "labels", "positive")]
            log, reader = open_scored_log(data, inputs, list(fitted.readings), [by] if by else [], options)
            return Results(judge_on_log(fitted, use, log, reader, *labelling))
        files = options.file_options(inputs.options)
        options.finish("a model of a table")
        return Results(judge_on_table(fitted, inputs, use, open_table(data, files), files, by))

    def to_sql(
        self,
        dialect: str,
        table: str,
        at: Any = None,
        use: str | None = None,
        features_only: bool = False,
        customers: str | None = None,
    ) -> str:
        """One query from the raw `table`, and the table of `customers`, to each customer's probability."""
        from forewarn.sql.query import to_sql

        return to_sql(
            self.fitted,
            dialect=dialect,
            table=table,
            at=at,
            use=use,
            features_only=features_only,
            customers=customers,
        )

    def save(self, path: PathName) -> None:
        save_model(self.fitted, Path(path))

    def _repr_html_(self) -> str:
        return self.results._repr_html_()

    def __repr__(self) -> str:
        outcome = self.results.findings.subject.outcome
        return f"<forewarn {self.fitted.scorer.default} model of {outcome}, on {len(self.features)} features>"


def load(path: PathName) -> Model:
    """Open a saved model. No code in the file is run."""
    return Model(load_model(Path(path)))
