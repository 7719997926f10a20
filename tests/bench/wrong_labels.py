"""Races `bilevel clean` against cleanlab, and prints the table of docs/results.md.

Usage: wrong_labels.py PROGRAM [SEED...]
It needs cleanlab, scikit-learn, pandas and Debian's dataset-fashion-mnist.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import cleanlab
import numpy as np
import pandas as pd
from label_tables import TABLES, Array, Table, draw, pure_noise
from sklearn import ensemble, impute, linear_model, metrics, model_selection, preprocessing
from sklearn.pipeline import make_pipeline


def ours(program: str, table: Any, labels: Array, doubted: int) -> tuple[Array, float]:
    """The flags on the doubted rows, and the seconds, reading and the report included."""
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "clean", "--quiet", "--out", folder]
        rows = table.assign(label=labels)
        for name, part in {"train": rows[:doubted], "valid": rows[doubted:]}.items():
            if len(part):
                part.to_csv(Path(folder, name), index=False, float_format="%.7g")
                command += [f"--{name}", str(Path(folder, name))]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        return pd.read_csv(Path(folder, "weights.csv")).sort_values("row").flagged, seconds


def theirs(table: Any, labels: Array, doubted: int) -> tuple[Array, float]:
    """By the better in held-out loss of logistic regression and boosted trees."""
    X = pd.get_dummies(table).to_numpy(float)
    start = time.perf_counter()
    steps = impute.SimpleImputer(), preprocessing.StandardScaler()
    linear = make_pipeline(*steps, linear_model.LogisticRegression(max_iter=500))
    trees = ensemble.HistGradientBoostingClassifier(early_stopping=True, random_state=0)
    held_out = [
        model_selection.cross_val_predict(model, X, labels, method="predict_proba")
        for model in (linear, trees)
    ]
    best = held_out[np.argmin([metrics.log_loss(labels, chances) for chances in held_out])]
    flags = cleanlab.filter.find_label_issues(labels, best, n_jobs=1)
    return flags[:doubted], time.perf_counter() - start


def race(program: str, kind: Table, seed: int) -> dict[str, float]:
    table, truth, labels, doubted = draw(kind, seed)
    figures = {"our seconds": 0.0, "its seconds": 0.0}
    for case, end in {"trusted": len(truth), "alone": doubted}.items():
        rows = table[:end], labels[:end], doubted
        for who, (flags, seconds) in {"our": ours(program, *rows), "its": theirs(*rows)}.items():
            is_wrong = (labels != truth)[:doubted]
            figures[f"{who} F1 {case}"] = 100 * metrics.f1_score(is_wrong, flags)
            figures[f"{who} seconds"] += seconds / 2
    return figures | {"% of clean": false_alarms(program, kind, seed)}


def false_alarms(program: str, kind: Table, seed: int) -> float:
    """The percentage flagged when no label is wrong: the worse of the two cases."""
    table, truth, _, doubted = draw(kind, seed)
    ends = doubted, len(truth)
    return max(100 * float(ours(program, table[:n], truth[:n], doubted)[0].mean()) for n in ends)


def main(program: str, seeds: list[int]) -> None:
    warnings.simplefilter("ignore")
    results = pd.DataFrame(
        {
            name: pd.DataFrame([race(program, kind, seed) for seed in seeds]).mean()
            for name, kind in TABLES.items()
        }
    )
    print(results.assign(mean=results.mean(axis=1)).T.round(1).to_string())
    alarms = max(false_alarms(program, Table(pure_noise, 0), seed) for seed in seeds)
    print(f"Of pure noise, at most {alarms:.1f}% is flagged.")


if __name__ == "__main__":
    main(sys.argv[1], [int(seed) for seed in sys.argv[2:]] or [1])
