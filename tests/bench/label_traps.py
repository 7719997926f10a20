"""Scores the audit on tables with copies, near copies and leaking columns, and on overlapping classes.

Usage: label_traps.py [SEED...], with the package on PYTHONPATH.
It needs scikit-learn, pandas and Debian's dataset-fashion-mnist.
"""

import itertools
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from label_tables import TABLES, Array, Table, draw
from numpy.random import Generator as Random

import bilevel

Trap = Callable[[Any, Array, Random], tuple[Any, Array]]


def plain(table: Any, labels: Array, random: Random) -> tuple[Any, Array]:
    return table, labels


def copies(table: Any, labels: Array, random: Random) -> tuple[Any, Array]:
    """As many rows again, drawn with replacement."""
    rows = np.r_[: len(labels), random.integers(len(labels), size=len(labels))]
    return table.iloc[rows], labels[rows]


def near_copies(table: Any, labels: Array, random: Random) -> tuple[Any, Array]:
    """Two more of each row, with a hundredth of each numeric column's deviation added as noise."""
    numbers = table.select_dtypes("number")
    shaken = (
        numbers + random.normal(size=numbers.shape) * numbers.std().to_numpy() / 100 for _ in "ab"
    )
    return pd.concat([table, *(table.assign(**one) for one in shaken)]), np.tile(labels, 3)


def leaks(table: Any, labels: Array, random: Random) -> tuple[Any, Array]:
    """The rows were filed by their labels: each has its number, its time and its folder."""
    number = np.argsort(np.lexsort((random.random(len(labels)), labels)))
    times = 1.7e9 + np.cumsum(random.exponential(60, len(labels)))
    return table.assign(
        number=number, time=times[number], folder=[f"in/{c}" for c in labels]
    ), labels


TRAPS: list[Trap] = [plain, copies, near_copies, leaks]


def f1_of(kind: Table, trap: Trap, seed: int) -> float:
    table, truth, labels, doubted = draw(kind, seed)
    rows = trap(table[:doubted], labels[:doubted], np.random.default_rng(seed))
    flags = bilevel.find_wrong_labels(*rows).flagged[:doubted]
    is_wrong = (labels != truth)[:doubted]
    return float(200 * (flags & is_wrong).sum() / (flags.sum() + is_wrong.sum()))


def false_alarms(classes: int, shift: float, seed: int) -> float:
    """The percentage flagged of 1,000 right labels of normal classes. The means of the first two
    differ by the shift, and the others lie far off."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=1000)
    means = np.diag([0, shift, 6, 6])
    features = random.normal(size=(1000, 4)) + means[labels]
    return float(100 * bilevel.find_wrong_labels(features, labels).flagged.mean())


def main(seeds: list[int]) -> None:
    warnings.simplefilter("ignore")
    print(f"{'F1':18}", *(f"{trap.__name__:>12}" for trap in TRAPS))
    for name, kind in TABLES.items():
        scores = (np.mean([f1_of(kind, trap, seed) for seed in seeds]) for trap in TRAPS)
        print(f"{name:18}", *(f"{score:12.1f}" for score in scores), flush=True)
    print("Most flagged of clean rows, in 50 seeds:")
    for classes, shift in itertools.product([2, 4], [0.5, 1, 2]):
        most = max(false_alarms(classes, shift, seed) for seed in range(50))
        print(f"{classes} classes, two of them {shift} deviations apart: {most:.1f}%", flush=True)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [1])
