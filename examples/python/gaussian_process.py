"""The length scale of a Gaussian process that classifies. Its mode has no closed form."""

from typing import Any

import numpy as np

import bilevel

random = np.random.default_rng(0)
seen, held_out = random.uniform(-3, 3, 60), random.uniform(-3, 3, 200)
seen_signs, held_out_signs = (
    np.sign(4 * np.sin(2 * t) + random.logistic(size=len(t))) for t in (seen, held_out)
)


def kernel(log_scale: Any, a: Any, b: Any) -> Any:
    return 9 * np.exp(-0.5 * ((a[:, None] - b) / np.exp(log_scale)) ** 2)


def factor(log_scale: Any) -> Any:
    return np.linalg.cholesky(kernel(log_scale, seen, seen) + 1e-2 * np.eye(60))


def posterior(log_scale: Any, white: Any) -> Any:
    latent = factor(log_scale) @ white
    return np.sum(np.logaddexp(0, -seen_signs * latent)) + white @ white / 2


def held_out_loss(log_scale: Any, white: Any) -> Any:
    mean = kernel(log_scale, held_out, seen) @ np.linalg.solve(factor(log_scale).T, white)
    return np.mean(np.logaddexp(0, -held_out_signs * mean))


result = bilevel.solve(held_out_loss, posterior, -2.0, np.zeros(60), method="rhg")
print(f"The length scale is {np.exp(result.x):.3f}, with a held-out loss of {result.F:.3f}.")
assert result.status == "converged" and 0.3 < np.exp(result.x) < 1.5
