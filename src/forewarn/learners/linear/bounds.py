"""Every candidate's Newton step, and a floor under the deviance that refitting it could reach."""

import math
from dataclasses import dataclass

import numpy as np

from forewarn.learners.linear.newton import Iterate, Objective, Point
from forewarn.parallel import kernel


@dataclass(frozen=True)
class Steps:
    """Newton steps from one point, a column each. The last coefficient is the candidate's own."""

    steps: np.ndarray
    deviances: np.ndarray
    """At each step's end, by the quadratic approximation."""
    curvatures: np.ndarray
    """The Newton decrement less the penalty's part: the sum over rows of curvature times change squared."""
    penalties: np.ndarray
    """At each step's end."""

    @classmethod
    def adding_each(cls, objective: Objective, point: Point, products: np.ndarray) -> "Steps":
        """`products` has each candidate's Hessian entries with the model, its gradient, and its own entry.

        Block elimination solves every bordered system with the one inverse of the model's Hessian.
        """
        borders, descents, corners = products[:-2], products[-2], products[-1]
        inverse = np.linalg.inv(point.hessian)
        shared, leaning = inverse @ point.descent, inverse @ borders
        leaning += inverse @ (borders - point.hessian @ leaning)  # collinear columns need the refinement
        pivots = np.maximum(corners - np.vecdot(borders.T, leaning.T), 0.0) + objective.ridge
        own = (descents - shared @ borders) / pivots
        steps = np.vstack([shared[:, None] - leaning * own, own])
        decrements = shared @ point.descent + own**2 * pivots
        penalties = objective.penalty(np.append(point.coefficients, 0.0)[:, None] + steps)
        curvatures = np.maximum(decrements - objective.penalty(steps), 0.0)
        return cls(steps, point.penalised - decrements - penalties, curvatures, penalties)

    def floors(self, which: np.ndarray, reaches: np.ndarray) -> np.ndarray:
        floors = self.deviances[which]
        _take_off_slack(floors, reaches, self.curvatures[which], self.penalties[which])
        return floors


def floor_of(objective: Objective, iterate: Iterate, reach: float) -> float:
    curvature = max(iterate.decrement - float(objective.penalty(iterate.step)), 0.0)
    return iterate.deviance - _slack(reach, curvature, float(objective.penalty(iterate.coefficients)))


@kernel
def _take_off_slack(
    floors: np.ndarray, reaches: np.ndarray, curvatures: np.ndarray, penalties: np.ndarray
) -> None:
    for place in range(len(floors)):
        floors[place] -= _slack(reaches[place], curvatures[place], penalties[place])


@kernel
def _slack(reach: float, curvature: float, penalty: float) -> float:
    """How far the optimum's deviance can lie under the quadratic approximation.

    `reach` is at least the step's largest change in a row's log-odds. While it is under 1, the linearised
    probabilities `p + p (1 - p) change` lie in [0, 1], so they are feasible in the dual problem. Their dual
    value is within `curvature * (phi - 1)` of the approximate objective, and the duality gap limits how far
    the optimum, and so its penalty, can be from the step's end. Both only grow with `reach`.
    """
    if not reach < 1:
        return math.inf
    r = max(reach, 1e-4)  # avoids 0 / 0
    phi = 2 * ((1 - r) * math.log1p(-r) + r) / (r * r)
    c = (math.expm1(r) - r) / (r * r)
    gap = curvature * min(2 * math.exp(r) * c * c * r * r, phi + 2 * c - 2)
    return curvature * (phi - 1) + math.sqrt(2 * penalty * gap)
