"""Learns the weight of total variation for an image. Give a file name to draw the pictures."""

import sys
from typing import Any

import numpy as np

import bilevel

row, column = np.mgrid[:48, :48] / 48
clean = 0.6 * (np.hypot(row - 0.4, column - 0.4) < 0.25) + 0.4 * (row + column > 1.1)
noisy = clean + 0.15 * np.random.default_rng(0).normal(size=clean.shape)


def error(x: Any, u: Any) -> Any:
    return np.mean((u - clean) ** 2)


def energy(x: Any, u: Any) -> Any:
    slopes = np.hypot(np.diff(u, axis=0)[:, :-1], np.diff(u, axis=1)[:-1])
    return np.sum((u - noisy) ** 2) / 2 + np.exp(x) * np.sum(slopes)


result = bilevel.solve(error, energy, x0=-4.0, y0=noisy)
print(f"weight {np.exp(result.x):.3f}: error {error(0, noisy):.4f} to {result.F:.4f}")
assert result.status == "converged" and result.F < error(0, noisy) / 5

if __name__ == "__main__" and len(sys.argv) > 1:
    from matplotlib import pyplot

    pyplot.imsave(sys.argv[1], np.hstack([clean, noisy, result.y]), cmap="gray", vmin=0, vmax=1)
