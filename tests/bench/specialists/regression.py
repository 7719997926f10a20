"""Penalties tuned on held-out rows, beside scikit-learn."""

import numpy as np
from race import Array, Race
from scipy import optimize
from sklearn import isotonic, linear_model, model_selection

import bilevel


def sparse_regression(seed: int, has_ridge: bool) -> Race:
    """Five folds of 200 rows. Ten of 1,000 correlated features matter."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(200, 1001))
    X = (X[:, 1:] + 0.6 * X[:, :-1]) / np.hypot(1, 0.6)
    target = X[:, ::100].sum(axis=1) + random.normal(size=200)
    folds = list(model_selection.KFold(5).split(X))

    def errors(models: Array, side: int) -> Array:
        parts = zip(models, folds, strict=True)
        return sum(np.mean((X[rows[side]] @ w - target[rows[side]]) ** 2) for w, rows in parts)

    def f(x: Array, models: Array) -> Array:
        ridge = np.exp(x[1]) * sum(w @ w for w in models) if has_ridge else 0
        return (errors(models, 0) + ridge) / 2 + np.exp(x[0]) * sum(map(bilevel.l1, models))

    def peer() -> Array:
        shares = [0.1, 0.5, 0.7, 0.9, 0.95, 0.99, 1] if has_ridge else 1
        found = linear_model.ElasticNetCV(l1_ratio=shares, cv=folds, fit_intercept=False)
        found.fit(X, target)
        return np.log(found.alpha_ * np.array([found.l1_ratio_, 1 - found.l1_ratio_ + 1e-300]))

    def judge(x: Array) -> float:
        total = np.exp(x).sum()
        model = linear_model.ElasticNet(
            total, l1_ratio=np.exp(x[0]) / total, fit_intercept=False, tol=1e-10, max_iter=10**5
        )
        return float(errors([model.fit(X[t], target[t]).coef_.copy() for t, _ in folds], 1) / 5)

    x0, y0 = np.full(1 + has_ridge, -2.0), [np.zeros(1000)] * 5
    return Race(
        "`ElasticNetCV`" if has_ridge else "`LassoCV`",
        peer,
        lambda: bilevel.solve(lambda x, w: errors(w, 1) / 5, f, x0, y0, progress=False),
        judge,
    )


def isotonic_regression(seed: int) -> Race:
    """How much of a seasonal term to take out of 10,000 numbers before a monotone fit."""
    random = np.random.default_rng(seed)
    time = np.linspace(0, 1, 10000)
    season = np.sin(60 * time)
    seen = time**2 + 0.3 * season + 0.1 * random.normal(size=time.size)

    def judge(x: Array) -> float:
        return float(np.mean((isotonic.isotonic_regression(seen - x * season) - time**2) ** 2))

    return Race(
        "pooling of adjacent violators, in Brent's method",
        lambda: optimize.minimize_scalar(judge, (0, 1)).x,
        lambda: bilevel.solve(
            lambda x, y: np.mean((y - time**2) ** 2),
            lambda x, y: np.sum((y - seen + x * season) ** 2),
            0.0,
            np.zeros(time.size),
            lower_constraints=lambda x, y: y[1:] >= y[:-1],
            progress=False,
        ),
        judge,
    )
