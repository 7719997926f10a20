"""The estimators, against scikit-learn's own fits and cross-validation."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("sklearn")

from scipy import sparse
from sklearn import datasets, linear_model, metrics, model_selection
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bilevel
from bilevel.sklearn import BilevelClassifier, BilevelRegressor

pytestmark = pytest.mark.filterwarnings(
    "error::sklearn.exceptions.ConvergenceWarning",
    "error::bilevel.ResultWarning",
    "error::RuntimeWarning",
)
penalties = pytest.mark.parametrize("penalty", ["l2", "l1", "elasticnet"])


def draw(rows=80, features=12, classes=0, matter=4, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    scores = X[:, :matter] @ random.normal(size=(matter, max(classes, 1))) * 2 / np.sqrt(matter)
    if classes:
        return X + 1, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return X + 1, 5 + scores[:, 0] + random.normal(size=rows)


def estimator(classes, *arguments, **keywords):
    return (BilevelClassifier if classes else BilevelRegressor)(*arguments, **keywords)


def twin(fitted, factor=1):
    """scikit-learn's regressor at the penalty that was found."""
    shared = {"alpha": factor * fitted.alpha_, "fit_intercept": fitted.fit_intercept}
    if fitted.penalty == "l2":
        return linear_model.Ridge(**shared)
    return linear_model.ElasticNet(l1_ratio=fitted.l1_ratio_, tol=1e-12, max_iter=10**6, **shared)


def cv_error(model, X, y):
    return np.mean((model_selection.cross_val_predict(model, X, y, cv=5) - y) ** 2)


def assert_optimal(fitted, X, y, weights=None):
    """The optimality conditions of the fit on all rows, at the penalties that it reports."""
    weights = np.ones(len(y)) if weights is None else weights
    if hasattr(fitted, "classes_"):
        errors = fitted.predict_proba(X) - (y[:, None] == fitted.classes_)
        errors = errors[:, -len(fitted.coef_) :]
    else:
        errors = (fitted.predict(X) - y)[:, None]
    is_summed = hasattr(fitted, "classes_") or fitted.penalty == "l2"
    alpha = fitted.alpha_ / (weights.sum() if is_summed else 1)
    errors = errors * (weights / weights.sum())[:, None]
    coef, lasso = np.atleast_2d(fitted.coef_), alpha * fitted.l1_ratio_
    slope = (X.T @ errors).T + (alpha - lasso) * coef
    left = np.where(coef == 0, np.maximum(abs(slope) - lasso, 0), slope + lasso * np.sign(coef))
    assert abs(left).max() < 1e-6
    assert (
        abs(errors.sum(axis=0)).max() < 1e-6
        if fitted.fit_intercept
        else not fitted.intercept_.any()
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [BilevelRegressor("elasticnet"), BilevelClassifier()], ids=str)
def test_they_pass_scikit_learns_checks(model):
    check_estimator(model)


def test_the_package_does_not_import_scikit_learn():
    code = "import sys, bilevel; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-B", "-c", code], check=True)


def test_the_manuals_code_runs():
    page = (Path(__file__).parents[2] / "docs/estimators.md").read_text()
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], names)  # noqa: S102
    assert names["model"].score(names["X"], names["y"]) > 0.95


@penalties
@pytest.mark.parametrize("features, fit_intercept", [(12, True), (12, False), (120, True)])
def test_the_regressor_is_scikit_learns_at_the_best_penalty(penalty, features, fit_intercept):
    X, y = draw(features=features)
    fitted = BilevelRegressor(penalty, fit_intercept=fit_intercept).fit(X, y)
    other = twin(fitted).fit(X, y)
    np.testing.assert_allclose(fitted.coef_, other.coef_, atol=1e-6)
    assert fitted.intercept_ == pytest.approx(other.intercept_, abs=1e-5)
    assert fitted.cv_loss_ == pytest.approx(cv_error(other, X, y), rel=1e-6)
    grid = [cv_error(twin(fitted, factor), X, y) for factor in (0.2, 0.5, 0.8, 1.25, 2, 5, 25)]
    assert fitted.cv_loss_ < 1.001 * min(grid)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_classifier_is_scikit_learns_at_the_best_penalty(classes):
    X, y = draw(classes=classes)
    y = np.array(["b", "c", "a"])[y]
    fitted = BilevelClassifier().fit(X, y)

    def logistic(factor):
        return linear_model.LogisticRegression(C=factor * fitted.C_, tol=1e-10, max_iter=1000)

    def cv_loss(factor):
        found = model_selection.cross_val_predict(logistic(factor), X, y, method="predict_proba")
        return metrics.log_loss(y, found)

    other = logistic(1).fit(X, y)
    np.testing.assert_allclose(fitted.predict_proba(X), other.predict_proba(X), atol=1e-4)
    np.testing.assert_allclose(fitted.coef_, other.coef_, atol=1e-4)
    assert list(fitted.predict(X)) == list(other.predict(X))
    assert fitted.cv_loss_ == pytest.approx(cv_loss(1), rel=1e-4)
    assert fitted.cv_loss_ < min(cv_loss(0.8), cv_loss(1.25))


@penalties
@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(
    "groups", [None, "each", list("aabbccddeeffgg")], ids=["all", "each", "some"]
)
def test_awkward_columns_and_weights_are_fitted_dense_or_sparse(penalty, classes, groups):
    X, y = draw(classes=classes)
    X = np.column_stack([np.full(80, 0.1), X[:, 0], X * (X > 0.5)])
    X[:, 2] = X[:, 1]
    weights = np.random.default_rng(1).integers(0, 4, 80) / 3
    model = estimator(classes, penalty, feature_groups=groups)
    fits = [clone(model).fit(form(X), y, weights) for form in (np.array, sparse.csc_matrix)]
    for fitted in fits:
        assert_optimal(fitted, X, y, weights)
        assert not fitted.coef_[..., 0].any()
        assert np.shape(fitted.alpha_) == (() if groups is None else (14,))
    assert fits[0].cv_loss_ == pytest.approx(fits[1].cv_loss_, rel=1e-2)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("groups", [None, "each", np.arange(90) % 2], ids=["all", "each", "some"])
def test_a_wide_ridge_is_fitted_by_its_dual(groups, form, fit_intercept):
    X, y = draw(40, 90)
    X, weights = X * (X > 0.5) * np.logspace(-1, 1, 90), np.arange(40) % 4
    model = BilevelRegressor(feature_groups=groups, fit_intercept=fit_intercept)
    assert_optimal(model.fit(form(X), y, weights), X, y, weights)


@penalties
@pytest.mark.parametrize("groups", [None, "each"])
def test_units_do_not_matter(penalty, groups):
    X, y = draw()
    model = BilevelRegressor(penalty, feature_groups=groups, tol=1e-8)
    expected = model.fit(X, y).predict(X)
    for of_y, of_X in (1e-9, 1), (1e12, 1e-7):
        found = model.fit(X * of_X, (y + 100) * of_y).predict(X * of_X) / of_y - 100
        np.testing.assert_allclose(found, expected, atol=1e-4)


@penalties
def test_a_small_column_is_found_behind_large_ones(penalty):
    X, y = draw(matter=2)
    best = cv_error(linear_model.LinearRegression(), X, y)
    X[:, 2:] *= 1e5
    assert BilevelRegressor(penalty).fit(X, y).cv_loss_ < 1.001 * best


@penalties
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_a_signal_is_found_in_the_difference_of_near_copies(penalty, form):
    X, y = draw(matter=2)
    best = cv_error(linear_model.LinearRegression(), X, y)
    X[:, :2] = X[:, 2:4] + 0.003 * X[:, :2]
    assert BilevelRegressor(penalty).fit(form(X), y).cv_loss_ < 1.02 * best


def test_classes_are_found_in_the_difference_of_near_copies():
    X, y = draw(300, 4, classes=2, matter=1, seed=1)
    plain = linear_model.LogisticRegression(C=1e10, tol=1e-10)
    chances = model_selection.cross_val_predict(plain, X, y, cv=5, method="predict_proba")
    X[:, 0] = X[:, 1] + 0.003 * X[:, 0]
    assert BilevelClassifier().fit(X, y).cv_loss_ < 1.01 * metrics.log_loss(y, chances)


@penalties
def test_rows_of_no_weight_do_not_count(penalty):
    X, y = draw()
    folds = list(model_selection.KFold(4).split(X[:60]))
    expected = BilevelRegressor(penalty, cv=folds).fit(X[:60], y[:60])
    X[60:], y[60:] = 1e30, -1e30
    wider = ((np.r_[train, 60:70], np.r_[test, 70:80]) for train, test in folds)
    found = BilevelRegressor(penalty, cv=wider).fit(X, y, np.arange(80) < 60)
    np.testing.assert_allclose(found.coef_, expected.coef_, atol=1e-6)


@penalties
def test_nothing_to_learn_gives_the_mean(penalty):
    X, y = draw()
    model = BilevelRegressor(penalty, feature_groups="each")
    assert model.fit(np.ones_like(X), y).predict(X) == pytest.approx(y.mean())
    assert model.fit(X, np.full(80, 0.1)).predict(X) == pytest.approx(0.1)
    odds = BilevelClassifier(penalty).fit(np.zeros_like(X), np.arange(80) < 20).predict_proba(X)
    assert odds[:, 1] == pytest.approx(0.25)


@penalties
def test_separable_data_and_a_class_of_one_row(penalty):
    X, y = datasets.make_blobs(60, 3, centers=2, random_state=1)
    fitted = BilevelClassifier(penalty).fit(X, y)
    assert_optimal(fitted, X, y)
    assert fitted.score(X, y) == 1 and fitted.cv_loss_ < 0.01
    y[0] = 2
    fitted = BilevelClassifier(penalty, cv=model_selection.KFold(3)).fit(X, y)
    assert_optimal(fitted, X, y)
    assert fitted.score(X[1:], y[1:]) == 1


@pytest.mark.parametrize("cv", [model_selection.GroupKFold(4), model_selection.TimeSeriesSplit(3)])
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_any_splitter(cv):
    X, y = draw()
    groups = np.arange(80) % 8
    fitted = BilevelRegressor(cv=cv).fit(X, y, groups=groups)
    scores = model_selection.cross_val_score(
        twin(fitted), X, y, groups=groups, cv=cv, scoring="neg_mean_squared_error"
    )
    assert fitted.cv_loss_ == pytest.approx(-scores.mean())


@pytest.mark.parametrize(
    "matter, groups, most", [(4, "each", 0.9), (20, np.arange(100) // 20, 0.8), (100, "each", 1.05)]
)
def test_more_penalties_gain_on_a_test_set_or_lose_little(matter, groups, most):
    X, y = draw(2100, 100, matter=matter, seed=7)
    one, many = (
        metrics.mean_squared_error(
            y[100:], BilevelRegressor(feature_groups=g).fit(X[:100], y[:100]).predict(X[100:])
        )
        for g in (None, groups)
    )
    assert many < most * one


def test_a_pipeline_on_a_frame_pickles_and_is_silent(capfd):
    pandas = pytest.importorskip("pandas")
    X, y = draw(classes=3)
    X, y = pandas.DataFrame(X).add_prefix("x"), pandas.Series(y).map(str).astype("category")
    fitted = make_pipeline(StandardScaler(), BilevelClassifier("l1")).fit(X, y)
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.predict_proba(X), fitted.predict_proba(X))
    assert list(BilevelClassifier().fit(X, y).feature_names_in_) == list(X)
    assert capfd.readouterr() == ("", "")


def test_a_scan_that_is_cut_short_warns(monkeypatch):
    hypergradient = bilevel.Solver.hypergradient

    def only_at_large_penalties(solver, x):
        if x[0, 0] < 1:
            raise bilevel.Error("the lower level is not solved", "unsolved")
        return hypergradient(solver, x)

    monkeypatch.setattr(bilevel.Solver, "hypergradient", only_at_large_penalties)
    with pytest.warns(ConvergenceWarning, match="at small penalties"):
        BilevelRegressor().fit(*draw())


def test_too_few_steps_warn():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        BilevelRegressor(feature_groups="each", max_iter=1).fit(*draw())


@pytest.mark.parametrize(
    "keywords, weights, message",
    [
        ({"penalty": "lasso"}, None, "penalty must be one of"),
        ({"feature_groups": [0, 1]}, None, "each of the 12 features"),
        ({"feature_groups": "all"}, None, "not 'all'"),
        ({"max_iter": 0}, None, "max_iter"),
        ({"cv": []}, None, "no fold"),
        ({}, -np.ones(80), "negative"),
    ],
)
def test_bad_input_is_named(keywords, weights, message):
    with pytest.raises(ValueError, match=message):
        BilevelRegressor(**keywords).fit(*draw(), weights)
