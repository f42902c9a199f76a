"""Labelled rows, as the learners see them."""

from dataclasses import dataclass, replace

import numpy as np

from forewarn.tasks import Task, task_of


@dataclass(frozen=True)
class Examples:
    base: dict[str, np.ndarray]
    candidates: list[str]
    """The base columns that models may use."""
    levels: dict[str, tuple[str, ...]]
    """The levels of each base column that is a category."""
    readings: dict[str, str]
    labels: np.ndarray
    """Each row's position in `classes` or, where there are no classes, its amount, which is at least 0."""
    classes: tuple[str, ...]
    weights: np.ndarray
    groups: np.ndarray | None
    """Rows that share one stay on one side of every fold."""
    on_log: bool = False
    offset: str | None = None
    """A base column with a prior estimate of the amount. The models then learn a factor to correct it by."""

    @property
    def task(self) -> Task:
        return task_of(self.classes)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return replace(
            self,
            base={name: values.take(rows) for name, values in self.base.items()},
            labels=self.labels[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def only(self, names: list[str]) -> "Examples":
        return replace(self, base={name: self.base[name] for name in names})

    @property
    def units(self) -> int:
        """The number of independent rows or groups."""
        return len(self) if self.groups is None else len(np.unique(self.groups))
