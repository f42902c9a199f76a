"""What is predicted: yes or no, one of several classes, or an amount. A task owns the loss and the link."""

from collections.abc import Sequence

from forewarn.tasks.amount import Amount
from forewarn.tasks.classes import Classes
from forewarn.tasks.task import OneMargin, Task
from forewarn.tasks.yes_no import YES_NO, YesNo

__all__ = ["YES_NO", "Amount", "Classes", "OneMargin", "Task", "YesNo", "task_of"]


def task_of(classes: Sequence[str]) -> Task:
    """Labels with no classes are amounts."""
    if not classes:
        return Amount()
    return YesNo(tuple(classes)) if len(classes) == 2 else Classes(tuple(classes))
