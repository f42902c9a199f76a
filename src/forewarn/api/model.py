"""A trained model, as users hold it."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import msgspec

from forewarn.api.data import Data, PathName, check_out, deliver, file_options, input_of, is_spark, open_table
from forewarn.api.results import Results
from forewarn.api.scoring import campaign_of, open_scored_log, scores_of, write_scores
from forewarn.errors import InputError
from forewarn.findings.summary import Findings
from forewarn.fitted.file import load_model, save_model
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.rule import parse_share, rule_from
from forewarn.progress import announce
from forewarn.scoring.predictions import Predictor
from forewarn.spec import campaigns, groups
from forewarn.spec.checking import check_only, part
from forewarn.spec.commands import Evaluate, Evaluating, Score, ScoreKeywords, Sql, SqlKeywords, TableInput
from forewarn.spec.help import explained
from forewarn.spec.project import resolved
from forewarn.spec.types import Moment, Moments, Tables

if TYPE_CHECKING:
    from forewarn.campaigns.effect import Effect
    from forewarn.campaigns.forecast import Forecast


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

    @explained(Score)
    def score(
        self, data: Data | None = None, at: Moments | None = None, **keywords: Unpack[ScoreKeywords]
    ) -> Any:
        """Return the scores of a log's customers at the cutoff `at`, or of a table's rows.

        With `out`, they are streamed to that file, and their counts are returned instead.
        """
        spec = resolved("score", {**keywords, "at": at}, data)
        source, out = input_of(spec), spec.get("out")
        check_out(out, spec)
        predictor = Predictor(self.fitted, spec.get("use"), spec.get("reasons", 0))
        scores = scores_of(source, predictor, campaign := campaign_of(self.fitted, spec), spec)
        if is_spark(source):
            return scores
        return deliver(scores, source) if out is None else write_scores(scores, source, out) | campaign.counts

    @explained(campaigns.Forecast)
    def forecast(self, data: Data | None = None, **keywords: Unpack[campaigns.Forecast]) -> "Forecast":
        """Return the coming horizon's total, as `.expected`, with an 80% interval from `.low` to `.high`."""
        from forewarn.api.forecast import forecast_of

        return forecast_of(self.fitted, resolved("forecast", keywords, data))

    @explained(campaigns.ModelEffect)
    def effect(
        self,
        data: Data | None = None,
        scores: Tables | None = None,
        **keywords: Unpack[campaigns.ModelEffectKeywords],
    ) -> "Effect":
        """Compare the flagged who were contacted with those held back, by their outcomes in `data`."""
        from forewarn.api.effect import model_effect

        return model_effect(self.fitted, resolved("effect", {**keywords, "scores": scores}, data))

    @explained(Evaluate)
    def evaluate(self, data: Data | None = None, **keywords: Unpack[Evaluate]) -> Results:
        """Judge the model on newer data whose outcomes are known."""
        from forewarn.workflows.evaluating import OtherOnLog, check_comparable, judge_on_log, judge_on_table

        spec = resolved("evaluate", keywords, data)
        check_out(spec.get("out"), spec, table=False)
        source, by, inputs = input_of(spec), spec.get("by"), self.fitted.inputs
        fitted = msgspec.structs.replace(
            self.fitted, rule=rule_from(**part(spec, groups.Flagging)) or self.fitted.rule
        )
        use, worth = fitted.scorer.resolve(spec.get("use")), fitted.worth_for(spec.get("worth"))
        other = None
        if given := spec.pop("against", None):
            other = (given if isinstance(given, Model) else load(given)).fitted
            check_out(spec.get("out"), {"data": None if isinstance(given, Model) else given}, table=False)
            check_comparable(fitted, other)
        if isinstance(inputs, LogInputs):
            labelling = spec.get("cutoffs", spec.get("at")), spec.get("labels"), spec.get("positive")
            log, reader = open_scored_log(
                source, inputs, list(fitted.readings), [by] if by else [], spec, worth
            )
            against = None
            if other and isinstance(other.inputs, LogInputs):
                opened = open_scored_log(source, other.inputs, list(other.readings), [], spec)
                against = OtherOnLog(other, *opened)
            results = Results(judge_on_log(fitted, use, log, reader, *labelling, against=against))
        else:
            check_only(spec, "a model of a table", TableInput, Evaluating)
            files = file_options(spec, inputs.options)
            table, day = open_table(source, files), (spec.get("at"), spec.get("force", False))
            results = Results(judge_on_table(fitted, inputs, use, table, files, by, other, *day, worth))
        if "out" in spec:
            announce("Drawing the report")
            results.save(spec["out"])
        return results

    @explained(Sql)
    def to_sql(
        self,
        dialect: str | None = None,
        table: str | dict[str, str] | None = None,
        at: Moment | None = None,
        use: str | None = None,
        features_only: bool | None = None,
        customers: str | None = None,
        **keywords: Unpack[SqlKeywords],
    ) -> str:
        """Return one query that goes from the raw tables to each customer's score.

        With `dbt`, it is also written to that file as a dbt model, with its docs and tests beside it.
        """
        from forewarn.sql.dbt import write_dbt
        from forewarn.sql.query import to_sql

        given = {
            "dialect": dialect,
            "table": table,
            "at": at,
            "use": use,
            "features_only": features_only,
            "customers": customers,
        }
        spec = resolved("sql", {**keywords, **given})
        if not {"dialect", "table"} <= spec.keys():
            raise InputError("Give --dialect, and --table with the name of the table that the query reads.")
        options = {name: spec[name] for name in (*given, "worth", "reasons", "seed", "force") if name in spec}
        options["rule"] = rule_from(**part(spec, groups.Flagging))
        if "control" in spec:
            options["control"] = parse_share("--control", spec["control"])
        return (
            write_dbt(self.fitted, Path(spec["dbt"]), **options)
            if "dbt" in spec
            else to_sql(self.fitted, **options)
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
