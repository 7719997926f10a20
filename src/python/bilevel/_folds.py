"""A linear model's data in standard units, and its loss on some of the rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from . import cross_entropy, softplus, sumsq

Array = Any
Loss = Callable[[Array], Array]
ROUNDING = 1e-13  # a spread below this share of the mean is a constant's
SAMPLE = 200_000  # elements of X that a rough fit takes


def standardise(X: Array, shares: Array, centres: bool) -> tuple[Array, Array, Array]:
    """X over its columns' spreads, their means, and those spreads. Constant columns become 0.

    A dense X is also centred.
    """
    mean = X.T @ shares * centres
    if sparse.issparse(X):
        X = sparse.csr_matrix(X, copy=True)
        X.sum_duplicates()
        held = np.repeat(shares, np.diff(X.indptr))
        zeros = 1 - np.bincount(X.indices, held, len(mean))
        variance = np.bincount(X.indices, held * (X.data - mean[X.indices]) ** 2, len(mean))
        variance = variance + mean**2 * zeros * (zeros > len(shares) * np.finfo(float).eps)
    else:
        mean += shares @ (X - mean) * centres  # what rounding left
        X = X - mean
        variance = shares @ X**2
    spread = np.sqrt(variance) * (np.sqrt(variance) > ROUNDING * abs(mean))
    return scale_columns(X, reciprocal(spread)), mean, spread


def scale_columns(X: Array, factors: Array) -> Array:
    return X @ sparse.diags(factors) if sparse.issparse(X) else X * factors


def reciprocal(a: Array) -> Array:
    return np.divide(1, a, out=np.zeros_like(a), where=a > 0)


class Rows:
    """The models for these have a row for each feature that varies, and one for the intercept.

    With `classes`, the target holds their numbers. Without, it is a number to predict.
    """

    def __init__(
        self, X: Array, target: Array, weights: Array, classes: int, has_intercept: bool
    ) -> None:
        self.weights, self.classes, self.has_intercept = weights, classes, has_intercept
        self.shares = weights / weights.sum()
        X, self.mean, self.spread = standardise(X, self.shares, has_intercept)
        if not self.spread.any():  # a column of zeros gives the penalty something to act on
            self.spread[0], self.mean[0] = 1, 0
        self.varies = np.flatnonzero(self.spread)
        self.target, self.level, self.unit = target, 0.0, 1.0
        if not classes:
            column, (self.level,), (unit,) = standardise(
                target[:, None], self.shares, has_intercept
            )
            self.target, self.unit = column[:, 0], unit or 1.0
        parts = [X[:, self.varies], np.full((len(target), 1), float(has_intercept))]
        self.is_sparse = sparse.issparse(X)
        self.X = sparse.hstack(parts, "csr") if self.is_sparse else np.hstack(parts)
        self.shape = (self.X.shape[1], classes if classes > 2 else 1)
        # Centring would fill a sparse matrix, so its products are centred.
        self.offset = np.append((self.mean * reciprocal(self.spread))[self.varies], 0)

    def scores(self, X: Array, model: Array) -> Array:
        return X @ model - self.offset @ model if self.is_sparse else X @ model

    def loss(self, rows: Array, total: float) -> Loss:
        """The weighted sum over these rows, divided by `total`. Squares are halved."""
        X, target, shares = self.X[rows], self.target[rows], self.weights[rows] / total
        if self.classes > 2:
            return lambda model: shares @ cross_entropy(self.scores(X, model), target)
        if self.classes:
            return lambda model: shares @ softplus((1 - 2 * target) * self.scores(X, model)[:, 0])
        if not self.is_sparse and len(rows) > 2 * X.shape[1]:
            # A root of the Gram matrix has the same sums of squares in fewer rows.
            joined = np.column_stack([X, target]) * np.sqrt(shares)[:, None]
            values, vectors = np.linalg.eigh(joined.T @ joined)
            X, target, shares = vectors.T[:, :-1], vectors[-1], np.maximum(values, 0)
        return lambda model: shares @ (self.scores(X, model)[:, 0] - target) ** 2 / 2

    def _residuals(self) -> Array:
        """Where only the intercept is fitted."""
        target = self.target[:, None]
        if self.classes:
            target = target == np.arange(self.classes)
            target = target - (self.shares @ target if self.has_intercept else 1 / self.classes)
        return target

    def correlations(self) -> Array:
        """The size of the loss's slope by each feature, where only the intercept is fitted."""
        return abs(self.X.T @ (self.shares[:, None] * self._residuals())).max(axis=1)[:-1]

    def rough_ridge(self, penalties: Array) -> tuple[float, Array]:
        """The largest of these penalties that does about best, and its coefficients' sizes.

        It is by generalised cross-validation of least squares, on a sample of the rows.
        """
        rows = np.flatnonzero(self.weights)
        rows = rows[:: 1 + len(rows) // max(SAMPLE // self.shape[0], 2)]
        X = self.X[rows].toarray() if self.is_sparse else self.X[rows]
        # Copies of a row would predict each other, so they count as one.
        keys = [row.tobytes() for row in np.column_stack([X, self.target[rows]])]
        _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
        shares = np.bincount(copies, self.weights[rows]) / self.weights[rows].sum()
        X, rows = X[firsts], rows[firsts]
        X, target = (
            (part - shares @ part * self.has_intercept) * np.sqrt(shares)[:, None]
            for part in (X[:, :-1], self._residuals()[rows])
        )
        left, roots, right = np.linalg.svd(X, full_matrices=False)
        parts = left.T @ target
        fitted = roots**2 / (roots**2 + penalties[:, None])
        errors = np.sum((target - left @ parts) ** 2) + (1 - fitted) ** 2 @ np.sum(parts**2, axis=1)
        # Degrees of freedom count for more, as is usual, or a fit through all rows may win by luck.
        spare = len(rows) - self.has_intercept - 1.4 * fitted.sum(axis=1)
        errors = np.where(spare > 0, errors * reciprocal(spare) ** 2, np.inf)
        penalty = penalties[errors <= 1.02 * errors.min()].max()
        return penalty, abs((right.T * roots / (roots**2 + penalty)) @ parts).max(axis=1)

    def in_users_units(self, model: Array) -> tuple[Array, Array]:
        """The coefficients, with a row for each score, and the intercepts."""
        coef = np.zeros((self.shape[1], len(self.spread)))
        coef[:, self.varies] = self.unit * model[:-1].T / self.spread[self.varies]
        return coef, (self.level + self.unit * model[-1] - coef @ self.mean) * self.has_intercept


class RidgeDual:
    """A ridge regression on some rows, with an unknown for each row in place of each feature.

    Where features outnumber rows, it stays well conditioned as the penalty vanishes. `spans` holds
    the reciprocals of the model's penalties, with 0 for the intercept.
    """

    def __init__(self, data: Rows, rows: Array, total: float) -> None:
        self.data, self.X = data, data.X[rows]
        self.roots = np.sqrt(data.weights[rows] / total)
        shares = data.weights[rows] / data.weights[rows].sum() * data.has_intercept
        self.mean, self.level = self.X.T @ shares, shares @ data.target[rows]
        self.target = (data.target[rows] - self.level) * self.roots

    def _slope(self, dual: Array) -> Array:
        return self.X.T @ (self.roots * dual) - self.mean * (self.roots @ dual)

    def objective(self, spans: Array, dual: Array) -> Array:
        return (sumsq(self._slope(dual), spans) + sumsq(dual)) / 2 - self.target @ dual

    def model(self, spans: Array, dual: Array) -> Array:
        coef = spans * self._slope(dual)
        intercept = self.level - (self.mean - self.data.offset * self.data.is_sparse) @ coef
        return np.concatenate([coef[:-1], np.reshape(intercept, 1)])[:, None]
