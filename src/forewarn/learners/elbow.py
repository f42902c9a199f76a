"""Where a falling curve flattens."""

from collections.abc import Sequence

import numpy as np


def elbow(values: Sequence[float] | np.ndarray) -> int:
    """How many leading values come before the flat part.

    The flat part starts at the point farthest below the line from the highest value to the last.
    A curve that never dips under that line is kept whole.
    """
    curve = np.asarray(values, dtype=float)
    if not len(curve):
        return 0
    peak = int(curve.argmax())
    dips = np.linspace(curve[peak], curve[-1], len(curve) - peak) - curve[peak:]
    return peak + int(dips.argmax()) if dips.max() > 1e-12 * abs(curve[peak]) else len(curve)
