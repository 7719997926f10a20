"""Prints the estimators' test loss and time beside scikit-learn's grids, as a Markdown table."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import datasets, linear_model, metrics, model_selection, pipeline, preprocessing
from threadpoolctl import threadpool_limits

from bilevel.sklearn import BilevelClassifier, BilevelRegressor

Array = Any
SEEDS = range(100, 103)


def wide(seed: int) -> tuple[Array, Array]:
    """Twenty of 1,000 correlated features matter."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(3000, 1001))
    X = X[:, 1:] + 0.6 * X[:, :-1]
    return X, X[:, :400:20] @ random.normal(size=20) + 2 * random.normal(size=3000)


def tall(seed: int) -> tuple[Array, Array]:
    """Sparse counts, of which every fifth matters."""
    random = np.random.default_rng(seed)
    X = sparse.csr_matrix(random.poisson(0.02, (10000, 300)), dtype=float)
    return X, X[:, ::5] @ random.normal(size=60) + random.normal(size=10000)


# For each: its rows from a seed, how many of them train, and whether it has classes.
SETS: dict[str, tuple[Callable[[int], Any], int, bool]] = {
    "diabetes": (lambda _: datasets.load_diabetes(return_X_y=True), 300, False),
    "wide": (wide, 200, False),
    "sparse": (tall, 5000, False),
    "breast cancer": (lambda _: datasets.load_breast_cancer(return_X_y=True), 380, True),
    "digits": (lambda _: datasets.load_digits(return_X_y=True), 300, True),
}


def grid(penalty: str, has_classes: bool, X: Array, y: Array) -> Any:
    if has_classes:
        ratios = {"l2": [0], "l1": [1], "elasticnet": [0.1, 0.5, 0.9]}[penalty]
        solver = "lbfgs" if penalty == "l2" else "saga"
        solver = "liblinear" if penalty == "l1" and y.max() == 1 else solver
        found = linear_model.LogisticRegressionCV(
            l1_ratios=ratios, solver=solver, scoring="neg_log_loss", random_state=0
        )
        # Before scikit-learn 1.8, the ratios alone do not name the penalty.
        if found.get_params().get("penalty") == "l2":
            found.set_params(penalty=penalty)
        return found.fit(X, y)
    return {
        "l2": linear_model.RidgeCV(np.logspace(-3, 5, 33)),
        "l1": linear_model.LassoCV(),
        "elasticnet": linear_model.ElasticNetCV(l1_ratio=[0.1, 0.5, 0.7, 0.9, 0.95, 0.99, 1]),
    }[penalty].fit(X, y)


def grid_of_two(halves: Array, has_classes: bool, X: Array, y: Array) -> Any:
    """A ridge's grid for each of seven ratios between the halves' penalties."""
    found = []
    for ratio in np.logspace(-3, 3, 7):
        factors = sparse.diags(ratio ** (halves / 2 - 0.25))
        scale = preprocessing.FunctionTransformer(lambda X, by=factors: X @ by)
        model = grid("l2", has_classes, scale.fit_transform(X), y)
        score = model.scores_[1].mean(axis=0).max() if has_classes else model.best_score_
        found.append((score, pipeline.make_pipeline(scale, model)))
    return max(found, key=lambda one: one[0])[1]


def timed(fit: Callable[[], Any]) -> tuple[float, Any]:
    """On one thread. A quick fit gets the better of two runs."""
    runs: list[float] = []
    while len(runs) < 2 and sum(runs) < 1:
        with threadpool_limits(1):
            start = time.perf_counter()
            model = fit()
            runs.append(time.perf_counter() - start)
    return min(runs), model


def measure(name: str, seed: int) -> Array:
    """For each column of the table, our test loss and seconds, and then the grid's."""
    load, rows, has_classes = SETS[name]
    X, y = load(seed)
    X, X_test, y, y_test = model_selection.train_test_split(
        X, y, train_size=rows, random_state=seed, stratify=y if has_classes else None
    )
    scaler = preprocessing.StandardScaler(with_mean=not sparse.issparse(X)).fit(X)
    X, X_test = scaler.transform(X), scaler.transform(X_test)

    def judge(fit: Callable[[Array, Array], Any]) -> tuple[float, float]:
        seconds, model = timed(lambda: fit(X, y))
        if has_classes:
            return metrics.log_loss(y_test, model.predict_proba(X_test)), seconds
        return metrics.mean_squared_error(y_test, model.predict(X_test)), seconds

    kind = BilevelClassifier if has_classes else BilevelRegressor
    halves = np.arange(X.shape[1]) >= X.shape[1] / 2
    penalties = ["l2", "l1", "elasticnet"]
    ours = [kind(one) for one in penalties] + [kind(feature_groups=g) for g in (halves, "each")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = [judge(partial(grid, one, has_classes)) for one in penalties]
        theirs += [judge(partial(grid_of_two, halves, has_classes)), theirs[0]]
    return np.hstack([[judge(model.fit) for model in ours], theirs])


def main() -> None:
    print("| Data | Ridge | Lasso | Elastic net | Ridge, two groups | Ridge, each feature |")
    print("| --- " * 6 + "|")
    for name, (load, rows, _) in SETS.items():
        figures = np.mean([measure(name, seed) for seed in SEEDS], axis=0)
        cells = [f"{a / b:.3f}, {theirs / ours:.2g}×" for a, ours, b, theirs in figures]
        print(f"| {name}, {rows:,} × {load(0)[0].shape[1]:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
