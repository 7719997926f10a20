"""Derivatives along a direction, by central differences with Richardson's extrapolation."""

from collections.abc import Callable

import numpy as np

from ._library import Array

FIRST_STEP = 0.02  # of x, or of 1
SHRINKING = 4
MOST_STEPS = 32


def slopes(
    function: Callable[[Array, Array], Array], x: Array, direction: Array, epsilon: float
) -> Array:
    """One for each row of x, or NaN where the estimates do not settle, as at a kink.

    `function(rows, points)` gives a row of values in like units for each point, or NaN. Each row
    takes shorter steps until two extrapolations agree, so a kink nearby only costs a few more.
    """
    goal, tolerance, noise = epsilon**0.45, epsilon**0.3, epsilon**0.55
    extent = np.max(abs(x), 1, where=direction != 0, initial=0)
    first = FIRST_STEP * np.maximum(extent, 1)
    steps = (first / _largest(direction))[:, None]
    least_share = epsilon / tolerance * extent / first  # below it, the rounding of x shows

    def difference(rows: Array, share: float) -> tuple[Array, Array]:
        move = share * steps[rows] * direction[rows]
        values = function(np.tile(rows, 2), np.vstack([x[rows] + move, x[rows] - move]))
        ahead, behind = np.split(values, 2)
        return (ahead - behind) / (2 * share), np.maximum(_largest(ahead), _largest(behind))

    rows = np.arange(len(x))
    last, size = difference(rows, 1)
    is_nothing = size <= noise
    best, extrapolated = np.full((2, *last.shape), np.nan)
    least = np.full(len(x), np.inf)
    for level in range(1, MOST_STEPS):
        share = float(SHRINKING) ** -level
        plain, size = difference(rows, share)
        estimate = plain + (plain - last[rows]) / (SHRINKING**2 - 1)
        scale = _largest(estimate) + noise / goal * size
        with np.errstate(invalid="ignore", divide="ignore"):
            error = _largest(estimate - extrapolated[rows]) / np.maximum(scale, 1e-300)
        is_better = error < least[rows]
        best[rows[is_better]], least[rows[is_better]] = estimate[is_better], error[is_better]
        last[rows], extrapolated[rows] = plain, estimate
        # Past the best step, rounding makes each estimate worse.
        rows = rows[(least[rows] > goal) & (is_better | (least[rows] > tolerance))]
        rows = rows[share > least_share[rows]]
        if not len(rows):
            break
    best[least > tolerance] = np.nan
    best[(least > tolerance) & is_nothing] = 0
    return best / steps


def _largest(matrix: Array) -> Array:
    return np.max(abs(matrix), 1)
