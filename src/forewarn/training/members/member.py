"""A learner's place in `train`: which columns it sees, and what it leaves for scoring and for the report."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, ClassVar, Generic, Self, TypeVar

from forewarn.fitted.predictors import Additive
from forewarn.fitted.trees import Trees
from forewarn.learners.folds import Folds
from forewarn.learners.learner import Learner
from forewarn.training.design import Design
from forewarn.training.effort import Effort

Predictor = Additive | Trees
SomeLearner = TypeVar("SomeLearner", bound=Learner)


class Member(ABC, Generic[SomeLearner]):
    """One model of the blend. Making one fits it, to the columns `names` or else to all that suit it."""

    name: ClassVar[str]
    """What `--model` and `--use` call it."""

    def __init__(self, design: Design, effort: Effort, names: list[str] | None = None) -> None:
        self.design, self.effort, self.names = design, effort, names or self._suitable(design)
        self.learner = self._learner()
        self.learner.fit(self._folds(refitting=False))
        self.predictor = self._predictor()

    def refitted(self, design: Design) -> Self:
        other = copy(self)
        other.design, other.learner = design, copy(self.learner)
        other.learner.refit(other._folds(refitting=True))
        other.predictor = other._predictor()
        return other

    @abstractmethod
    def account(self) -> Any:
        """The record of `findings.records.Search` that has this member's name."""

    @abstractmethod
    def variants(self) -> dict[str, Predictor]:
        """Simpler forms of the model, to stand beside it in the backtest."""

    def _suitable(self, design: Design) -> list[str]:
        return design.portable_names

    @abstractmethod
    def _learner(self) -> SomeLearner: ...

    @abstractmethod
    def _folds(self, refitting: bool) -> Folds: ...

    @abstractmethod
    def _predictor(self) -> Predictor: ...
