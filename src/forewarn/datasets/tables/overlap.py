"""Whether a model is being judged on the rows that it learnt from."""

import numpy as np

from forewarn.datasets.tables.rows import row_hashes
from forewarn.findings.figures import percent
from forewarn.training.examples import Examples

FINGERPRINT = "fingerprint"
"""Its key among a saved model's findings."""
_SAMPLE, _FEWEST_MATCHES, _LEAST_UNIQUE, _LEAST_SHARE = 512, 5, 0.8, 0.5


def fingerprint(examples: Examples, names: list[str]) -> list[int]:
    """The smallest row hashes. None where rows often repeat, since new rows would then match too."""
    hashes, counts = np.unique(_hashes(examples, names), return_counts=True)
    return hashes[:_SAMPLE].tolist() if (counts == 1).sum() >= _LEAST_UNIQUE * len(examples) else []


def overlap_caveat(trained: list[int], examples: Examples, names: list[str]) -> str:
    """A clause, if most of these rows were trained on. Rows within the fingerprint's range are a sample."""
    if not trained:
        return ""
    hashes = _hashes(examples, names)
    seen = np.isin(hashes[hashes <= trained[-1]], trained)
    if seen.sum() < _FEWEST_MATCHES or seen.mean() < _LEAST_SHARE:
        return ""
    share = "all" if seen.all() else f"about {percent(float(seen.mean()))}"
    return f"{share} of which it was trained on, so these figures are optimistic"


def _hashes(examples: Examples, names: list[str]) -> np.ndarray:
    hashes = row_hashes([*(examples.base[name] for name in sorted(names)), examples.labels])
    return (hashes >> np.uint64(11)).astype(np.int64)  # few enough bits for any reader of JSON
