"""The records that `assess` returns."""

from msgspec import Struct

from forewarn.errors import check_choice
from forewarn.evaluation.lists import Shortlist
from forewarn.evaluation.ranking import Curves
from forewarn.evaluation.slices import Horizon, Slice
from forewarn.evaluation.timeliness import Timeliness
from forewarn.evaluation.uncertainty import Interval


class ModelResult(Struct, frozen=True):
    """`average_precision` to `flagged` are for two classes only, and `gini` onwards for amounts only."""

    name: str
    features: int
    deviance: float
    log_loss: float | None = None
    auc: float | None = None
    auc_interval: Interval | None = None
    accuracy: float | None = None
    average_precision: float | None = None
    recall: float | None = None
    precision: float | None = None
    lift: float | None = None
    flagged: float | None = None
    tied: bool = False
    """Whether these rows cannot tell its ranking from the best. True of the best itself."""
    lead_interval: Interval | None = None
    """The 95% interval of the chosen model's AUC, or Gini, less this one's."""
    gini: float | None = None
    gini_interval: Interval | None = None
    explained: float | None = None
    """The share of the Tweedie deviance that it explains."""
    total_error: float | None = None
    """The expected total less the actual one, as a share of the actual one."""
    coverage: float | None = None
    """The share of the amounts that fell within their 80% intervals."""

    @property
    def quality(self) -> float | None:
        """How well it ranks: the AUC or, for amounts, the Gini."""
        return self.gini if self.auc is None else self.auc

    @property
    def quality_interval(self) -> Interval | None:
        return self.auc_interval or self.gini_interval


class ClassResult(Struct, frozen=True):
    name: str
    share: float
    auc: float | None
    recall: float | None
    precision: float | None


class Decision(Struct, frozen=True):
    """What the rule would have done with the chosen model, summed over the cutoffs."""

    cutoffs: int
    flagged: float
    share_flagged: float
    caught: float
    needless: float
    missed: float
    profit: float | None = None
    """Realised, under the rule's own assumptions."""
    profit_contacting_all: float | None = None


class Backtest(Struct, frozen=True):
    """All but `models`, `curves` and `timeliness` describe the chosen model. Counts are weighted."""

    models: tuple[ModelResult, ...]
    chosen: str
    baseline: str | None
    best: str | None
    """The model with the highest AUC, or Gini."""
    lead_interval: Interval | None
    """The 95% interval of the chosen model's AUC, or Gini, less the baseline's."""
    rows: int
    customers: int
    classes: tuple[str, ...]
    """Empty for amounts."""
    base_rate: float
    """The share of positives, the share of the commonest of several classes, or the mean amount."""
    mean_probability: float | None
    """The mean prediction, unless there are several classes."""
    confusion: tuple[tuple[float, ...], ...]
    """A row per actual class and a column per predicted class."""
    curves: dict[str, Curves]
    """For the chosen model and the baseline."""
    by_class: tuple[ClassResult, ...]
    by_cutoff: tuple[Slice, ...]
    by_segment: tuple[Slice, ...]
    timeliness: Timeliness | None
    decision: Decision | None
    lists: tuple[Shortlist, ...] = ()
    horizons: tuple[Horizon, ...] = ()
    cutoffs: int = 1
    sample_share: float = 1.0
    bias_margin: float | None = None
    """Half the width of the 95% interval of `mean_probability - base_rate`."""

    def model(self, name: str | None = None) -> ModelResult:
        """The row of that name, or the chosen model's."""
        rows = {row.name: row for row in self.models}
        name = self.chosen if name is None else name
        check_choice("name", name, rows)
        return rows[name]

    @property
    def measure(self) -> str:
        """The name of `ModelResult.quality`."""
        return "AUC" if self.classes else "Gini"

    @property
    def chance(self) -> float:
        """The quality of a random ranking."""
        return 0.5 if self.classes else 0.0

    @property
    def rival(self) -> ModelResult | None:
        """The baseline, unless it is the chosen model or gives everyone the same prediction."""
        found = None if self.baseline in (None, self.chosen) else self.model(self.baseline)
        return found if found and found.features else None

    def each_time(self, count: float) -> float:
        """Turn a count over all rows into a mean per cutoff, among all customers."""
        return count / (self.decision.cutoffs if self.decision else self.cutoffs) / self.sample_share
