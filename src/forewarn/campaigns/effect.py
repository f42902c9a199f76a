"""Whether a campaign worked: its figures, and the sentences that say what they mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from forewarn.campaigns.arms import Experiment, by_band, compared
from forewarn.findings.figures import amount, count, counted, percent


class Effect:
    """`arms` has a row for each group, and `bands` the same for each third of the scores, where it can."""

    def __init__(self, experiment: Experiment, outcome: str, money: str | None, notes: Sequence[str]) -> None:
        self.arms, self.bands = compared(experiment), by_band(experiment)
        self._outcome, self._money, self._notes = outcome, money, notes
        self._yes_no = bool(np.isin(experiment.outcomes, (0, 1)).all())
        self._adjusted = experiment.scores is not None

    def summary(self) -> str:
        control, *others = self.arms.to_dicts()
        measure, level = ("share with", percent) if self._yes_no else ("average of", amount)
        lines = [
            f"In the control group ({counted(control['rows'], 'customer')}), the {measure} {self._outcome} "
            f"was {level(control['rate'])}."
        ]
        for arm in others:
            group = f"In the {arm['arm']} group ({counted(arm['rows'], 'customer')})"
            lines.append(f"{group}, it was {level(arm['rate'])}. {self._verdict(arm, control)}")
            if self._money:
                lines.append(self._in_money(arm))
        adjusted = ["The differences allow for each customer's score beforehand."] * self._adjusted
        return "\n".join([*lines, *adjusted, *self._notes])

    def bands_in_words(self) -> pl.DataFrame | None:
        """The columns of `bands` that fit a terminal, with a share as a percentage."""
        if self.bands is None:
            return None
        level, unit = (percent, ", in points") if self._yes_no else (amount, "")

        def cells(band: dict[str, Any]) -> dict[str, str]:
            change, low, high = (self._change(band[name] or 0) for name in ("difference", "low", "high"))
            compared = band["difference"] is not None
            return {
                "Scores": f"{amount(band['score_from'])} to {amount(band['score_to'])}",
                "Group": band["arm"],
                "Customers": count(band["rows"]),
                "Share" if self._yes_no else "Average": level(band["rate"]),
                f"Effect{unit}": change * compared,
                "95% interval": f"{low} to {high}" * compared,
            }

        return pl.DataFrame(list(map(cells, self.bands.to_dicts())))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        bands = [] if self.bands is None else self.bands.to_dicts()
        return {"arms": self.arms.to_dicts(), "bands": bands, "summary": self.summary()}

    def __repr__(self) -> str:
        return self.summary()

    def _change(self, value: float) -> str:
        if not self._yes_no:
            return amount(value)
        return f"{100 * value:z.{1 if abs(value) >= 0.01 else 2}f}"

    def _verdict(self, arm: dict[str, Any], control: dict[str, Any]) -> str:
        unit, difference, ends = " points" * self._yes_no, arm["difference"], (arm["low"], arm["high"])
        if not ends[0] <= 0 <= ends[1]:
            least, most = map(self._change, sorted(map(abs, ends)))
            verb = "raised" if difference > 0 else "lowered"
            size = self._change(abs(difference))
            return f"The treatment {verb} it by {size}{unit} (95% interval: {least} to {most})."
        low, high = map(self._change, ends)
        verdict = f"That could be chance: the effect lies between {low} and {high}{unit} (95% interval)."
        if (needed := arm["control_needed"]) is None:
            return verdict
        if needed <= control["rows"]:
            return f"{verdict} The groups are large enough to show that any effect is small."
        return (
            f"{verdict} The control group is too small to tell. It would need about {count(needed)} "
            f"customers, beside {count(needed * arm['rows'] / control['rows'])} in this group."
        )

    def _in_money(self, arm: dict[str, Any]) -> str:
        each, low, high = (arm[f"money_{name}"] for name in ("difference", "low", "high"))
        return (
            f"The {self._money} was {amount(abs(each))} {'higher' if each > 0 else 'lower'} per customer, or "
            f"{amount(abs(each) * arm['rows'])} in all (95% interval of the change: "
            f"{amount(low * arm['rows'])} to {amount(high * arm['rows'])})."
        ) + " That could be chance." * (low <= 0 <= high)
