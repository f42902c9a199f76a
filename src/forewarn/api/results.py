"""What a run found: as records, as data, in sentences and as a report."""

from typing import Any

import msgspec
import polars as pl

from forewarn.api.data import PathName
from forewarn.findings.summary import Findings, summary
from forewarn.io.outputs import atomic


class Results:
    """`findings` holds every figure, and `backtest` is its part on the held-out rows."""

    def __init__(self, findings: Findings) -> None:
        self.findings, self.backtest = findings, findings.backtest

    @property
    def auc(self) -> float | None:
        return self.backtest.model().auc

    @property
    def models(self) -> pl.DataFrame:
        """A row of held-out figures for each model."""
        return pl.DataFrame(msgspec.to_builtins(self.backtest.models), strict=False)

    def summary(self) -> str:
        return "\n".join(summary(self.findings))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: the chosen model's figures, then all the findings."""
        chosen = msgspec.structs.asdict(self.backtest.model())
        figures = {"model": chosen.pop("name"), **chosen, "summary": summary(self.findings)}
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
