"""The weight of total variation, beside Beck and Teboulle's dual method in NumPy."""

import numpy as np
from race import Array, Race
from scipy import optimize

import bilevel

SIDE = 128


def differences(u: Array) -> tuple[Array, Array]:
    return np.diff(u, axis=0)[:, :-1], np.diff(u, axis=1)[:-1]


def denoise(noisy: Array, weight: float, is_isotropic: bool, steps: int) -> Array:
    duals = np.zeros((2, SIDE - 1, SIDE - 1))
    looked_at = duals
    for step in range(steps + 1):
        down, across = looked_at if step < steps else duals
        u = noisy.copy()
        u[:-1, :-1] += down + across
        u[1:, :-1] -= down
        u[:-1, 1:] -= across
        moved = looked_at + np.stack(differences(u)) / 8
        if is_isotropic:
            moved *= weight / np.maximum(np.sqrt(moved[0] ** 2 + moved[1] ** 2), weight)
        else:
            np.clip(moved, -weight, weight, out=moved)
        duals, looked_at = moved, moved + step / (step + 3) * (moved - duals)
    return u


def total_variation(seed: int, is_isotropic: bool) -> Race:
    """Rectangles on a ramp, under noise of 0.1."""
    random = np.random.default_rng(seed)
    clean = np.tile(np.linspace(0, 0.3, SIDE), (SIDE, 1))
    for (top, bottom), (left, right) in np.sort(random.integers(SIDE, size=(10, 2, 2))):
        clean[top:bottom, left:right] += random.uniform(0.1, 0.3)
    noisy = clean + 0.1 * random.normal(size=clean.shape)

    def error(x: Array, steps: int = 5000) -> float:
        return float(np.mean((denoise(noisy, np.exp(x), is_isotropic, steps) - clean) ** 2))

    def f(x: Array, u: Array) -> Array:
        down, across = differences(u)
        lengths = np.hypot(down, across) if is_isotropic else abs(down) + abs(across)
        return np.sum((u - noisy) ** 2) / 2 + np.exp(x) * np.sum(lengths)

    return Race(
        "300 steps of FISTA in NumPy, in Brent's method",
        lambda: optimize.fminbound(error, -6, 0, (300,), xtol=1e-3),
        lambda: bilevel.solve(
            lambda x, u: np.mean((u - clean) ** 2), f, -4.0, noisy, progress=False
        ),
        error,
    )
