"""The user's choices about which models to fit and how hard to search."""

from dataclasses import dataclass, field
from time import monotonic

from forewarn.errors import InputError, check_choice
from forewarn.fitted.rule import Rule
from forewarn.learners.linear.sizes import RULES
from forewarn.learners.linear.stepwise import METHODS

KINDS = ("stepwise", "additive", "boosted")


@dataclass(frozen=True)
class Effort:
    model: str = "auto"
    budget: float | None = None
    seed: int = 0
    compare: bool = False
    size: int | str = "cv"
    method: str = "shortlist"
    max_features: int | None = None
    trials: int | None = None
    folds: int | None = None
    metric: str = "log_loss"
    rule: Rule | None = None
    began: float = field(default_factory=monotonic)

    def __post_init__(self) -> None:
        check_choice("--model", self.model, ("auto", *KINDS))
        check_choice("--method", self.method, METHODS)
        check_choice("--metric", self.metric, ("log_loss", "auc"))
        if isinstance(self.size, str):
            check_choice("--size", self.size, RULES)
        size = None if isinstance(self.size, str) else self.size
        for option, value, low, high in (
            ("--size", size, 1, 1000),
            ("--max-features", self.max_features, 1, 1000),
            ("--folds", self.folds, 2, 50),
            ("--trials", self.trials, 0, 10_000),
            ("--seed", self.seed, 0, 2**30),
        ):
            if value is not None and not low <= value <= high:
                raise InputError(f"{option} cannot be {value}. Give a whole number from {low} to {high:,}.")

    def kinds(self, classes: int) -> tuple[str, ...]:
        if classes != 2 and self.metric == "auc":
            raise InputError("--metric auc is for an outcome with two classes. Leave it out.")
        if classes <= 2:
            return KINDS if self.model == "auto" else (self.model,)
        if self.model not in ("auto", "boosted"):
            raise InputError(
                f"--model {self.model} is for two classes, and the target has {classes}. Use --model boosted."
            )
        return ("boosted",)


def parse_seconds(given: str | float | None) -> float | None:
    """A budget written `90`, `90s`, `5m` or `1h`."""
    if given is None:
        return None
    text = str(given).strip().lower()
    try:
        seconds = float(text.rstrip("smh")) * {"m": 60, "h": 3600}.get(text[-1], 1)
    except ValueError:
        seconds = 0
    if not 0 < seconds < 1e7:
        raise InputError(f"--budget cannot be {text!r}. Write a time such as 60s, 5m or 1h.")
    return seconds
