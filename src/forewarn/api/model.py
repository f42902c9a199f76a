"""A trained model, as users hold it."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import msgspec

from forewarn.api.inputs.data import Data, PathName, check_out, deliver, input_of, is_spark
from forewarn.api.results import Results
from forewarn.api.scoring import campaign_of, scores_of, write_scores
from forewarn.errors import InputError
from forewarn.findings.summary import Findings
from forewarn.fitted.file import load_model, save_model
from forewarn.fitted.model import FittedModel
from forewarn.fitted.rule import parse_share, rule_from
from forewarn.outcomes.horizons import INTERVAL
from forewarn.progress import announce
from forewarn.scoring.predictions import Predictor
from forewarn.spec import campaigns, groups
from forewarn.spec.checking import checked, part
from forewarn.spec.commands import (
    Evaluate,
    Score,
    ScoreKeywords,
    Sql,
    SqlKeywords,
    TrainingInput,
)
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
        scorer = self.fitted.scorer
        return [name for name in scorer.base_columns(scorer.default) if name != INTERVAL]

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
        return deliver(scores, source) if out is None else write_scores(scores, source, out, campaign)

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
        from forewarn.api.evaluating import evaluated

        spec = resolved("evaluate", keywords, data)
        other = spec.pop("against", None)
        check_out(spec.get("out"), spec | {"test": None if isinstance(other, Model) else other}, table=False)
        other = other and (other if isinstance(other, Model) else load(other)).fitted
        results = evaluated(self.fitted, other, spec)
        if "out" in spec:
            announce("Drawing the report")
            results.save(spec["out"])
        return results

    @explained(TrainingInput)
    def training_frame(self, data: Data, **keywords: Unpack[TrainingInput]) -> Any:
        """Return the rows that the models saw, with every feature that any of them reads, and the labels.

        Give it the data that the model was trained on.
        """
        from forewarn.api.evaluating import training_frame

        spec = checked(keywords, TrainingInput, "the training frame") | {"data": data}
        return deliver([training_frame(self.fitted, spec)], data)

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
