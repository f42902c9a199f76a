"""Examples whose true probabilities or means are known."""

import numpy as np

from forewarn.training.examples import Examples


def examples_of(x, labels, classes=("0", "1"), **more):
    base = (
        x
        if isinstance(x, dict)
        else {f"column {'abcdefghij'[p % 10]}{'z' * (p // 10)}": v for p, v in enumerate(x.T)}
    )
    fields = {"levels": {}, "weights": np.ones(len(labels)), "groups": None} | more
    return Examples(base, list(base), readings={n: n for n in base}, labels=labels, classes=classes, **fields)


def shop(rows, seed, level=0.0):
    """Customers who buy a Poisson number of times, for gamma amounts. Returns the true means too."""
    rng = np.random.default_rng(seed)
    visits, size, noise = rng.normal(size=(3, rows))
    rate, basket = np.exp(level + 0.7 * visits), 40 * np.exp(0.8 * size)
    amounts = rng.gamma(2 * rng.poisson(rate), basket / 2)
    base = {"visits": visits, "basket": basket, "noise": noise}
    return examples_of(base, amounts, classes=()), rate * basket
