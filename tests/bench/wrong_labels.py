"""Scores `bilevel clean` on scikit-learn's tables with some labels changed, beside a baseline.

Usage: wrong_labels.py PROGRAM
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets, linear_model, metrics, model_selection, pipeline
from sklearn.preprocessing import StandardScaler

Array = Any

TABLES = ("breast_cancer", "wine", "iris", "digits")
NOISES = (0.0, 0.2, 0.4)
SEEDS = range(5)
TRUSTED_SHARE = 0.2


def change_labels(labels: Array, share: float, seed: int) -> Array:
    random = np.random.default_rng(seed)
    classes = labels.max() + 1
    rows = random.permutation(len(labels))[: round(share * len(labels))]
    changed = labels.copy()
    changed[rows] = (labels[rows] + random.integers(1, classes, len(rows))) % classes
    return changed


def flags_of_program(program: str, train: Array, valid: Array) -> Array:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [program, "clean", "--quiet", "--out", str(folder / "run")]
        for flag, rows in (("train", train), ("valid", valid)):
            np.savetxt(folder / flag, rows, fmt="%.9g", delimiter=",")
            command += [f"--{flag}", str(folder / flag)]
        subprocess.run(command, check=True, capture_output=True)
        found = np.genfromtxt(folder / "run/weights.csv", delimiter=",", names=True)
    return np.sort(found, order="row")["flagged"] == 1


def flags_of_baseline(features: Array, labels: Array) -> Array:
    model = pipeline.make_pipeline(StandardScaler(), linear_model.LogisticRegression(max_iter=1000))
    return model.fit(features, labels).predict(features) != labels


def scores(program: str, table: str, noise: float, seed: int) -> list[float]:
    """The F1 of the program and of the baseline; without noise, their shares flagged."""
    features, labels = getattr(datasets, f"load_{table}")(return_X_y=True)
    train, valid, truth, trusted = model_selection.train_test_split(
        features, labels, test_size=TRUSTED_SHARE, stratify=labels, random_state=seed
    )
    noisy = change_labels(truth, noise, seed)
    both = (
        flags_of_program(program, np.c_[train, noisy], np.c_[valid, trusted]),
        flags_of_baseline(train, noisy),
    )
    return [metrics.f1_score(noisy != truth, flags) if noise else flags.mean() for flags in both]


def main(program: str) -> None:
    print("table          changed  measure      ours  baseline")
    for table in TABLES:
        for noise in NOISES:
            runs = [scores(program, table, noise, seed) for seed in SEEDS]
            ours, baseline = 100 * np.mean(runs, axis=0)
            measure = "F1" if noise else "% flagged"
            print(f"{table:14} {noise:7.0%}  {measure:9} {ours:7.1f} {baseline:9.1f}")


if __name__ == "__main__":
    main(sys.argv[1])
