"""A buy-till-you-die model of a log's customers, whose projection is a feature of a predicted total.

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
_PENALTY = 0.5
"""On the parameters' logarithms. It keeps them finite on a log in which nobody leaves."""


def projection(
    history: History, cutoff: int, stream: Stream, column: str, horizon: int, lookback: int
) -> Feature:
    """The feature, with parameters fitted to the events before `cutoff`."""
    snapshots = history.everyone([cutoff])[:_MOST_CUSTOMERS]
    total = Feature(stream, "sum", lookback, column=column)
    wanted = [replace(total, measure=name, column=None) for name in ("active_days", "tenure", "recency")]
    columns = np.array(list(feature_columns(history, snapshots, [*wanted, total]).values()))
    days, ages, quiet, totals = columns[:, columns[0] > 0]
    parameters = (*_visiting(days - 1, ages - quiet, ages), *_sizes(days, np.maximum(totals, 0)))
    # Rounding keeps the optimiser's last digits, which follow the order of sums, out of the model.
    return replace(
        total, measure="projected", scale=horizon, parameters=tuple(float(f"{p:.3g}") for p in parameters)
    )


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


def _sizes(days: np.ndarray, totals: np.ndarray) -> tuple[float, float]:
    """The usual amount of a visit, and how many visits' weight it has beside a customer's own."""
    means = totals / days
    usual = float(np.median(means)) + float(means.mean()) if len(means) else 0.0
    return usual / 2, 0.5
