"""A penalty for each feature of a logistic regression. Only the first three features matter."""

from typing import Any

import numpy as np

import bilevel

random = np.random.default_rng(0)
features = random.normal(size=(600, 20))
signs = np.sign(features[:, :3] @ [2, -2, 1] + random.logistic(size=600))


def loss(w: Any, rows: slice) -> Any:
    return np.mean(np.logaddexp(0, -signs[rows] * (features[rows] @ w)))


result = bilevel.solve(
    F=lambda x, w: loss(w, slice(100, None)),
    f=lambda x, w: loss(w, slice(100)) + np.sum(np.exp(x) * w**2),
    x0=np.full(20, -4.0),
    y0=np.zeros(20),
    x_bounds=(-8, 4),
)
print(result)
assert result.F < result.history["F"][0] and result.x[:3].max() < np.median(result.x[3:])
