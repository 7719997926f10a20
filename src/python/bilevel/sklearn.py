"""Linear models for scikit-learn, whose penalties are tuned by cross-validation's hypergradient."""

from __future__ import annotations

import warnings
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_array, validation
from sklearn.utils.multiclass import check_classification_targets

from ._folds import Array, Rows
from ._tuning import Tuning

if TYPE_CHECKING:  # scikit-learn has no type hints

    class BaseEstimator: ...

    class ClassifierMixin: ...

    class RegressorMixin: ...

else:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

__all__ = ["BilevelClassifier", "BilevelRegressor"]

NORMS = {"l2": [2], "l1": [1], "elasticnet": [1, 2]}


class _TunedLinearModel(BaseEstimator):
    def __init__(
        self,
        penalty: str = "l2",
        *,
        feature_groups: Any = None,
        cv: Any = 5,
        fit_intercept: bool = True,
        max_iter: int = 200,
        tol: float = 1e-4,
    ) -> None:
        self.penalty = penalty
        self.feature_groups = feature_groups
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = True
        return tags

    def _validate(self, *data: Array, **checks: Any) -> Any:
        # It was a method before scikit-learn 1.6.
        validate = (
            getattr(validation, "validate_data", None) or vars(BaseEstimator)["_validate_data"]
        )
        return validate(self, *data, accept_sparse="csr", dtype=np.float64, **checks)

    def _check_parameters(self) -> None:
        for name, is_right, wanted in [
            ("penalty", self.penalty in list(NORMS), f"one of {list(NORMS)}"),
            ("fit_intercept", isinstance(self.fit_intercept, (bool, np.bool_)), "True or False"),
            (
                "max_iter",
                isinstance(self.max_iter, Integral) and self.max_iter > 0,
                "an int from 1",
            ),
            ("tol", isinstance(self.tol, Real) and 0 <= self.tol < np.inf, "a number from 0"),
        ]:
            if not is_right:
                raise ValueError(f"{name} must be {wanted}, not {getattr(self, name)!r}")

    def _number_groups(self, width: int) -> Array:
        labels = self.feature_groups
        if labels is None or isinstance(labels, str) and labels == "each":
            return np.arange(width) * (labels is not None)
        if np.shape(labels) != (width,):
            raise ValueError(
                f'feature_groups must be None, "each" or a label for each of the {width} features, '
                f"not {f'of the shape {np.shape(labels)}' if np.ndim(labels) else repr(labels)}"
            )
        return np.unique(labels, return_inverse=True)[1]

    def _split(self, X: Array, y: Array, groups: Array, rows: Rows) -> list[tuple[Array, Array]]:
        folds = []
        for sides in check_cv(self.cv, y, classifier=bool(rows.classes)).split(X, y, groups):
            train, test = (np.arange(len(y))[side] for side in sides)
            train, test = (side[rows.weights[side] > 0] for side in (train, test))
            if rows.classes:  # no penalty helps with a class that was never seen
                test = test[np.isin(y[test], y[train])]
            if len(train) and len(test):
                folds.append((train, test))
        if not folds:
            raise ValueError(
                "cv gives no fold with rows of some weight on both sides, and with a class in common"
                if rows.classes
                else "cv gives no fold with rows of some weight on both sides"
            )
        return folds

    def _fit(self, X: Array, y: Array, weights: Array, groups: Array, classes: int) -> None:
        self._check_parameters()
        members = self._number_groups(X.shape[1])
        rows = Rows(X, y, weights, classes, bool(self.fit_intercept))
        is_summed = bool(classes) or self.penalty == "l2"
        tuning = Tuning(rows, self._split(X, y, groups, rows), NORMS[self.penalty], is_summed)
        tuned = tuning.run(members, self.max_iter, self.tol)
        for doubt in tuned.doubts:
            warnings.warn(doubt, ConvergenceWarning, stacklevel=3)

        penalties = dict(zip(NORMS[self.penalty], tuned.penalties))
        lasso, ridge = penalties.get(1, 0) * rows.unit, penalties.get(2, 0)
        which = 0 if self.feature_groups is None else members
        self.alpha_ = (lasso + ridge)[which] * (weights.sum() if is_summed else 1)
        self.l1_ratio_ = (lasso / (lasso + ridge))[which]
        self.coef_, self.intercept_ = rows.in_users_units(tuned.model)
        self.cv_loss_ = tuned.loss * (1 if classes else 2 * rows.unit**2)
        self.n_iter_ = tuned.iterations

    def _scores(self, X: Array) -> Array:
        validation.check_is_fitted(self, "coef_")
        return self._validate(X, reset=False) @ self.coef_.T + self.intercept_


class BilevelRegressor(RegressorMixin, _TunedLinearModel):
    """Least squares, with the penalties that minimise the cross-validated squared error.

    Parameters
    ----------
    penalty : "l2", "l1" or "elasticnet"
        A ridge, a lasso, or both with a weight each.
    feature_groups : None, "each" or array-like of shape (n_features,)
        One penalty for all features, one for each, or one for each distinct label. A prior holds
        them near the one for all.
    cv : int, splitter or iterable of (train, test)
    fit_intercept : bool
        The intercept has no penalty.
    max_iter : int
        The most steps on the shared penalty, and again on the groups'.
    tol : float
        Tuning ends when a row's log-likelihood has no steeper slope by a penalty's logarithm.

    Attributes
    ----------
    coef_, intercept_
        The fit on all rows.
    alpha_, l1_ratio_ : float, or with feature_groups an array of shape (n_features,)
        As `Ridge`, `Lasso` or `ElasticNet` takes them.
    cv_loss_ : float
        The held-out mean squared error. It was minimised, so it flatters the model.
    n_iter_ : int
        The values of the penalties that were scanned or stepped to.
    """

    def fit(
        self, X: Array, y: Array, sample_weight: Array = None, groups: Array = None
    ) -> BilevelRegressor:
        """`groups` labels the rows, for a splitter such as GroupKFold."""
        X, y = self._validate(X, y, y_numeric=True, ensure_min_samples=2)
        self._fit(X, y.astype(np.float64), _weights(sample_weight, y), groups, 0)
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        return self

    def predict(self, X: Array) -> Array:
        return self._scores(X)


class BilevelClassifier(ClassifierMixin, _TunedLinearModel):
    """Logistic regression, with the penalties that minimise the cross-validated log loss.

    It is multinomial for over two classes. Its parameters and attributes are those of
    `BilevelRegressor`, but an int for `cv` stratifies, and `cv_loss_` is the log loss.

    Attributes
    ----------
    classes_, coef_, intercept_, C_, l1_ratio_
        As in `LogisticRegression`. `alpha_` is 1 / `C_`.
    """

    def fit(
        self, X: Array, y: Array, sample_weight: Array = None, groups: Array = None
    ) -> BilevelClassifier:
        """`groups` labels the rows, for a splitter such as GroupKFold."""
        X, y = self._validate(X, y, ensure_min_samples=2)
        check_classification_targets(y)
        classes, y = np.unique(y, return_inverse=True)
        weights = _weights(sample_weight, y)
        if np.ptp(y[weights > 0]) == 0:
            raise ValueError("y has only one class among the rows of some weight; it needs two")
        self._fit(X, y, weights, groups, len(classes))
        self.classes_, self.C_ = classes, 1 / self.alpha_
        return self

    def decision_function(self, X: Array) -> Array:
        """A score for each class, or for two classes the log odds of the second."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_log_proba(self, X: Array) -> Array:
        scores = self._scores(X)
        if len(self.classes_) == 2:
            scores = np.hstack([np.zeros_like(scores), scores])
        return special.log_softmax(scores, axis=1)

    def predict_proba(self, X: Array) -> Array:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Array) -> Array:
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def _weights(sample_weight: Array, y: Array) -> Array:
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(len(y), 1 if sample_weight is None else sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != y.shape:
        raise ValueError(f"sample_weight has the shape {weights.shape}, but y has {y.shape}")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and needs a weight above zero")
    return weights
