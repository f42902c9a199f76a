"""A buy-till-you-die model of a log's customers, whose projections are features of a predicted total.

Learnt models of spending drift as a log grows, because everyone's totals grow with it. This one does not:
each customer buys at a pace drawn from a gamma distribution, and after each visit leaves for good with a
chance drawn from a beta distribution.
"""

import numpy as np
from msgspec.structs import replace

from forewarn.features.compute import feature_columns
from forewarn.features.measures import Feature, Stream
from forewarn.logs.history import History

_MOST_CUSTOMERS = 20_000
_CAUTION = 3
"""The pace is the learners' starting point, and they correct a cautious one more easily than a bold one."""
_PENALTY = 0.5
"""On the parameters' logarithms. It keeps them finite on a log in which nobody leaves."""


def projections(
    history: History, cutoff: int, stream: Stream, column: str, horizon: int, lookback: int
) -> list[Feature]:
    """The spending at each customer's usual pace, and as the whole model projects it.

    Their parameters are fitted to the events before `cutoff`.
    """
    snapshots = history.everyone([cutoff])[:_MOST_CUSTOMERS]
    total = Feature(stream, "sum", lookback, column=column)
    wanted = [replace(total, measure=name, column=None) for name in ("active_days", "tenure", "recency")]
    columns = np.array(list(feature_columns(history, snapshots, [*wanted, total]).values()))
    days, ages, quiet, totals = columns[:, columns[0] > 0]
    sizes = np.maximum(totals, 0) / days
    usual = (np.median(sizes) + sizes.mean()) / 2
    r, alpha, a, b = _visiting(days - 1, ages - quiet, ages)
    fitted = {"paced": (usual, _CAUTION * r, _CAUTION * alpha), "projected": (usual, r, alpha, a, b)}
    # Rounding keeps the optimiser's last digits, which follow the order of sums, out of the model.
    return [
        replace(
            total, measure=name, scale=horizon, parameters=tuple(float(f"{value:.3g}") for value in values)
        )
        for name, values in fitted.items()
    ]


def _visiting(repeats: np.ndarray, spans: np.ndarray, ages: np.ndarray) -> list[float]:
    """The likeliest r, alpha, a and b, from each customer's repeat visits, their span, and the age."""
    from scipy.optimize import minimize
    from scipy.special import betaln, gammaln

    start = np.log([1.0, (ages.sum() + 1) / (repeats.sum() + 1), 1.0, 5.0])
    counts, places = np.unique(repeats, return_inverse=True)

    def loss(logs: np.ndarray) -> float:
        r, alpha, a, b = np.exp(logs)
        by_count = (
            gammaln(r + counts) - gammaln(r) + r * np.log(alpha) + betaln(a, b + counts + 1) - betaln(a, b)
        )
        still_here = -(r + repeats) * np.log(alpha + ages)
        gone = np.log(a / (b + counts))[places] - (r + repeats) * np.log(alpha + spans)
        likelihood = (by_count[places] + np.logaddexp(still_here, gone)).sum()
        return float((_PENALTY * np.square(logs - start).sum() - likelihood) / max(len(ages), 1))

    found = minimize(
        loss, start, method="L-BFGS-B", bounds=[(value - 8, value + 8) for value in start], tol=1e-7
    )
    return list(np.exp(found.x))
