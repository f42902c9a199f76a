"""What a run found: as records, as data, in sentences and as a report."""

from collections.abc import Iterable
from typing import Any

import msgspec
import polars as pl

from forewarn.api.inputs.data import PathName
from forewarn.evaluation.slices import Slice
from forewarn.findings.figures import local_time
from forewarn.findings.summary import Findings, summary
from forewarn.findings.verdict import verdict
from forewarn.io.outputs import atomic


class Results:
    """`findings` holds every figure, and `backtest` is its part on the held-out rows."""

    def __init__(self, findings: Findings) -> None:
        self.findings, self.backtest = findings, findings.backtest

    @property
    def auc(self) -> float | None:
        """The AUC of the model in use. An amount has none."""
        return self.backtest.model().auc

    @property
    def verdict(self) -> str | None:
        """After `evaluate`, "keep", "retrain" or "unclear". Otherwise None."""
        return None if self.findings.training is None else verdict(self.findings).advice

    @property
    def metrics(self) -> dict[str, float]:
        """The figures of the model in use by name, as flat numbers for an experiment tracker."""
        figures = msgspec.structs.asdict(self.backtest.model())
        figures |= {"expected": self.backtest.mean_probability, "actual": self.backtest.base_rate}
        return {name: float(value) for name, value in figures.items() if type(value) in (int, float)}

    @property
    def models(self) -> pl.DataFrame:
        """A row of held-out figures for each model."""
        return pl.DataFrame(msgspec.to_builtins(self.backtest.models), strict=False)

    @property
    def lists(self) -> pl.DataFrame:
        """What lists of several sizes would have caught at each cutoff, beside baseline and random lists."""
        return pl.DataFrame(msgspec.to_builtins(self.backtest.lists), strict=False)

    @property
    def drivers(self) -> pl.DataFrame:
        """What moves the model in use, by topic, with the largest share first."""
        schema = {"topic": pl.String, "share": pl.Float64, "direction": pl.String, "reading": pl.String}
        return pl.DataFrame({key: [getattr(d, key) for d in self.findings.drivers] for key in schema}, schema)

    @property
    def rounds(self) -> pl.DataFrame:
        """After `backtest`, a row for each round. `expected` and `actual` are rates, or mean amounts."""
        rounds = self.findings.rounds
        times = pl.Series("trained_until", [local_time(each.trained_until) for each in rounds], pl.Datetime)
        return self._frame(times, (each.figures for each in rounds))

    @property
    def horizons(self) -> pl.DataFrame:
        """With several horizons, a row for each, from the rows whose outcome is known that far ahead."""
        horizons = self.backtest.horizons
        days = pl.Series("days", [each.days for each in horizons], pl.Float64)
        return self._frame(days, (each.figures for each in horizons))

    def _frame(self, first: pl.Series, slices: Iterable[Slice]) -> pl.DataFrame:
        ranking = (
            ("auc", "log_loss", "baseline_auc")
            if self.backtest.classes
            else ("gini", "explained", "baseline_gini")
        )
        fields = dict(zip(ranking, ranking)) | {"expected": "mean_probability", "actual": "base_rate"}
        rows = [[*(getattr(each, field) for field in fields.values()), each.rows] for each in slices]
        schema = {**dict.fromkeys(fields, pl.Float64), "rows": pl.Int64}
        return pl.DataFrame(rows, schema, orient="row").insert_column(0, first)

    def summary(self) -> str:
        return "\n".join(summary(self.findings))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: the chosen model's figures, then all the findings."""
        chosen = msgspec.structs.asdict(self.backtest.model())
        figures = {
            "model": chosen.pop("name"),
            **chosen,
            "verdict": self.verdict,
            "summary": summary(self.findings),
        }
        return dict(msgspec.json.decode(msgspec.json.encode(figures | msgspec.structs.asdict(self.findings))))

    def to_html(self) -> str:
        from forewarn.report.page import render

        return render(self.findings)

    def save(self, path: PathName) -> None:
        """Write the report: one HTML file that opens offline."""
        page = self.to_html()
        with atomic(path) as draft:
            draft.write_text(page, encoding="utf-8")

    def _repr_html_(self) -> str:
        from forewarn.report.page import notebook_html

        return notebook_html(self.findings)

    def __repr__(self) -> str:
        return self.summary()
