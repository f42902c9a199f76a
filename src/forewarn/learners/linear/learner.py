"""The driver of forward selection."""

from dataclasses import dataclass, replace

from forewarn.learners.folds import Folds
from forewarn.learners.linear.sizes import PathValidation, choose_size, validate_paths
from forewarn.learners.linear.stepwise import PathOptions, forward_path


@dataclass
class StepwiseLearner:
    """After fitting, the model is `path.fit(size)`, on the columns `selected`."""

    options: PathOptions
    rule: int | str
    """A size, or one of the rules that choose it."""
    validation: PathValidation | None = None

    def fit(self, folds: Folds) -> None:
        self.validation = validate_paths(folds, **vars(self.options)) if len(folds) else None
        # Go no further than the rule can use, unless `max_features` asks for it.
        length = None if isinstance(self.rule, str) else self.rule
        if self.rule == "cv" and self.validation:
            length = len(self.validation.deviances)
        self._walk(folds, replace(self.options, max_features=self.options.max_features or length))
        self.size = choose_size(self.rule, self.path, self.validation)
        if self.validation:
            self.margins = self.validation.margins(self.size)

    def refit(self, folds: Folds) -> None:
        self._walk(
            folds,
            replace(self.options, start=self.selected, max_features=max(self.size, 1)),
        )
        self.size = len(self.path.columns)

    @property
    def selected(self) -> list[int]:
        return self.path.columns[: self.size]

    def _walk(self, folds: Folds, options: PathOptions) -> None:
        rows = folds.whole()
        self.path = forward_path(rows.x, rows.y, rows.weights, **vars(options))
