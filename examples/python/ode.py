"""Fits the rates of Lotka and Volterra's ODE to noisy counts whose start is not known either."""

from typing import Any

import numpy as np

import bilevel


def populations(log_rates: Any, start: Any) -> Any:
    """The logarithms of prey and predators, by 1,000 steps of the midpoint rule."""
    a, b, c, d = np.exp(log_rates)

    def growth(z: Any) -> Any:
        return np.array([a - b * np.exp(z[1]), d * np.exp(z[0]) - c])

    def step(z: Any, _: None) -> tuple[Any, Any]:
        return z + 0.005 * growth(z + 0.0025 * growth(z)), z

    return bilevel.scan(step, start, length=1000)[1]


rates = np.array([1.5, 1.0, 1.2, 0.8])
counts = populations(np.log(rates), np.log([3.0, 1.0]))
counts += 0.05 * np.random.default_rng(0).normal(size=counts.shape)


def misfit(rows: slice) -> Any:
    return lambda x, start: np.mean((populations(x, start)[rows] - counts[rows]) ** 2)


# The start is estimated from the first fifth, and the rates are judged by the forecast of the rest.
result = bilevel.solve(misfit(slice(200, None)), misfit(slice(200)), np.zeros(4), counts[0])
print("rates", np.exp(result.x).round(3), "start", np.exp(result.y).round(3), result.status)
assert result.status == "converged" and np.allclose(np.exp(result.x), rates, rtol=0.03)
