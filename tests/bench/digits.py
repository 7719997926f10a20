"""Tunes the penalties of a logistic regression on digits, beside LogisticRegressionCV.

Usage: digits.py PROGRAM
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special
from sklearn import datasets, linear_model, model_selection
from threadpoolctl import threadpool_limits

Array = Any

CLASSES = 10
REPEATS = 5
PROBLEM = """
data A = "A.npy"
data Y = "Y.npy"
data B = "B.npy"
data Z = "Z.npy"
upper x{shape} = -5 in [-16, 4]
lower W[64, 10] = 0
lower b[10] = 0
let fitted = A @ W + b
let held = B @ W + b
F = mean(logsumexp(held)) - 10*mean(Z*held)
f = mean(logsumexp(fitted)) - 10*mean(Y*fitted) + 0.5*sum(exp(x)*W^2)
"""


def loss(features: Array, labels: Array, weights: Array) -> tuple[float, Array]:
    """The mean cross-entropy, and the probabilities. The last row of weights is the intercept."""
    logs = special.log_softmax(features @ weights[:-1] + weights[-1], axis=1)
    return -logs[np.arange(len(labels)), labels].mean(), np.exp(logs)


def refit(features: Array, labels: Array, penalty: Array) -> Array:
    """The exact minimiser, by Newton's method with the whole Hessian."""
    rows = np.c_[features, np.ones(len(labels))]
    ridge = np.repeat(np.r_[np.broadcast_to(penalty, features.shape[1]), 0], CLASSES)

    def objective(flat: Array) -> tuple[float, Array]:
        value, chances = loss(features, labels, flat.reshape(-1, CLASSES))
        slope = rows.T @ (chances - np.eye(CLASSES)[labels]) / len(labels)
        return value + ridge @ flat**2 / 2, slope.ravel() + ridge * flat

    flat = np.zeros(len(ridge))
    for _ in range(200):
        chances = loss(features, labels, flat.reshape(-1, CLASSES))[1]
        mixed = (rows[:, :, None] * chances[:, None, :]).reshape(len(labels), -1)
        own = (mixed.T @ np.repeat(rows, CLASSES, 1)) * np.tile(np.eye(CLASSES), [len(rows.T)] * 2)
        hessian = (own - mixed.T @ mixed) / len(labels) + np.diag(ridge)
        hessian[-1, -1] += 1  # a shift of all the intercepts changes nothing
        value, slope = objective(flat)
        step = -np.linalg.solve(hessian, slope)
        if -step @ slope < 1e-15:
            return (flat + step).reshape(-1, CLASSES)
        while objective(flat + step)[0] > value:
            step /= 2
        flat += step
    raise RuntimeError("the refit did not converge")


def solve(program: str, folder: Path, shape: str, repeats: int) -> dict[str, Any]:
    (folder / "digits.blp").write_text(PROBLEM.format(shape=shape))
    command = [program, "solve", str(folder / "digits.blp"), "--method", "rhg", "--json", "--quiet"]
    runs = [subprocess.run(command, check=True, capture_output=True) for _ in range(repeats)]
    results: list[dict[str, Any]] = [json.loads(run.stdout) for run in runs]
    return min(results, key=lambda result: result["seconds"])


def search(features: Array, labels: Array, split: Array, tol: float) -> tuple[float, float, float]:
    """The peer's best time on any number of threads, its held-out loss, and its penalty."""
    model = linear_model.LogisticRegressionCV(
        Cs=20, cv=[split], scoring="neg_log_loss", refit=False, max_iter=100000, tol=tol
    )
    seconds = []
    for threads in (1, None):
        with threadpool_limits(threads):
            for _ in range(REPEATS):
                start = time.perf_counter()
                model.fit(features, labels)
                seconds.append(time.perf_counter() - start)
    return min(seconds), -model.scores_[0].max(), 1 / (model.C_[0] * len(split[0]))


def compare(program: str, folder: Path, features: Array, labels: Array) -> None:
    split = model_selection.train_test_split(np.arange(len(labels)), test_size=0.5, random_state=0)
    for rows, names in zip(split, ("AY", "BZ"), strict=True):
        np.save(folder / names[0], features[rows])
        np.save(folder / names[1], np.eye(CLASSES)[labels[rows]])

    def show(name: str, seconds: float, value: float, penalty: Array) -> None:
        weights = refit(features[split[0]], labels[split[0]], penalty)
        exact = loss(features[split[1]], labels[split[1]], weights)[0]
        print(f"  {name:40} {seconds:8.3f} {value:10.6f} {exact:10.6f}", flush=True)

    for tol in (1e-4, 1e-7):
        show(f"LogisticRegressionCV, tol {tol:g}", *search(features, labels, split, tol))
    for name, shape, repeats in (("one penalty", "", REPEATS), ("one for each", "[64, 1]", 1)):
        found = solve(program, folder, shape, repeats)
        show(f"{name}, {found['status']}", found["seconds"], found["F"], np.exp(found["x"]))


def main(program: str) -> None:
    pixels, labels = datasets.load_digits(return_X_y=True)
    spread = np.maximum(pixels.std(axis=0), 1e-9)
    print(f"{'':42} {'seconds':>8} {'F':>10} {'refitted':>10}")
    for name, features in (
        ("raw pixels", pixels),
        ("standardised", (pixels - pixels.mean(axis=0)) / spread),
    ):
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            compare(program, Path(folder), features, labels)


if __name__ == "__main__":
    main(sys.argv[1])
