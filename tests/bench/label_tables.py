"""Tables of different kinds with known classes, and the way in which their labels go wrong."""

import gzip
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator as Random
from sklearn import datasets

Array = Any
Rows = tuple[Any, Array]  # an array or a frame, and the true classes

FASHION = Path(os.environ.get("BILEVEL_FASHION", "/usr/share/datasets/fashion-mnist"))


def blend(random: Random, rows: int, columns: int, **shape: Any) -> Rows:
    seed = random.integers(1 << 30)
    X, y = datasets.make_classification(rows, columns, flip_y=0, random_state=seed, **shape)
    return X, y


def cancer(random: Random) -> Rows:
    table = datasets.load_breast_cancer()
    return table.data, table.target


def digits(random: Random) -> Rows:
    table = datasets.load_digits()
    return table.data, table.target


def rings(random: Random) -> Rows:
    inner = random.integers(2, size=2000)
    angle = random.uniform(0, 2 * np.pi, 2000)
    points = np.c_[np.cos(angle), np.sin(angle)] * (1 - inner / 2)[:, None]
    return points + random.normal(0, 0.08, points.shape), inner


def rare(random: Random) -> Rows:
    shape = {"n_informative": 5, "n_clusters_per_class": 1, "class_sep": 2}
    return blend(random, 20000, 10, weights=[0.99], **shape)


def clusters(random: Random) -> Rows:
    shape = {"n_informative": 8, "n_clusters_per_class": 4, "class_sep": 1.5}
    return blend(random, 5000, 20, n_classes=4, **shape)


def checkerboard(random: Random) -> Rows:
    points = random.uniform(0, 4, (4000, 2))
    return points, points.astype(int).sum(axis=1) % 2


def mixed(random: Random) -> Rows:
    """Rules over categories, a long tail, and a column with gaps."""
    count = 4000
    table = pd.DataFrame(
        {
            "region": random.choice(list("abcdefgh"), count),
            "plan": random.choice(["free", "plus", "team"], count, p=[0.5, 0.3, 0.2]),
            "device": random.choice(["phone", "tablet", "desk"], count),
            "income": random.lognormal(10, 1.2, count).round(),
            "age": random.integers(18, 80, count),
            "visits": np.where(random.random(count) < 0.1, np.nan, random.poisson(4, count)),
        }
    )
    is_rich = table.income > np.where(table.region < "d", 15000, 45000)
    return table, np.where(table.plan == "team", 2 * (table.age > 40), is_rich)


def useless(random: Random) -> Rows:
    """Three columns of a hundred matter."""
    X = random.normal(size=(3000, 100))
    return X, (X[:, 7] * X[:, 31] + 0.5 * X[:, 64] > 0).astype(int)


def many_classes(random: Random) -> Rows:
    classes = random.integers(60, size=6000)
    return random.normal(size=(60, 24))[classes] + random.normal(size=(6000, 24)), classes


def embeddings(random: Random) -> Rows:
    """Unit vectors about three directions for each class."""
    modes = random.integers(36, size=4000)
    latent = random.normal(size=(36, 32))[modes] + 1.2 * random.normal(size=(4000, 32))
    X = np.tanh(latent @ random.normal(size=(32, 256)) / 6) + random.normal(0, 0.2, (4000, 256))
    return X / np.linalg.norm(X, axis=1, keepdims=True), modes % 12


def fashion(random: Random) -> Rows:
    pixels, labels = (
        np.frombuffer(gzip.decompress((FASHION / f"train-{name}-ubyte.gz").read_bytes()), np.uint8)
        for name in ("images-idx3", "labels-idx1")
    )
    rows = random.permutation(60000)[:4000]
    return pixels[16:].reshape(-1, 784)[rows], labels[8:][rows].astype(int)


def pure_noise(random: Random) -> Rows:
    return random.normal(size=(2000, 20)), random.integers(3, size=2000)


@dataclass
class Table:
    make: Callable[[Random], Rows]
    share: float  # of the labels that go wrong
    in_pairs: bool = False  # a wrong label is always the next class
    only: int | None = None  # the one class whose labels go wrong

    def spoil(self, truth: Array, random: Random) -> Array:
        classes = truth.max() + 1
        is_hit = random.random(len(truth)) < self.share
        is_hit &= self.only is None or truth == self.only
        shifts = 1 if self.in_pairs else random.integers(1, classes, len(truth))
        return (truth + is_hit * shifts) % classes


TABLES = {
    "cancer": Table(cancer, 0.1),
    "digits": Table(digits, 0.2),
    "digits in pairs": Table(digits, 0.4, in_pairs=True),
    "rings": Table(rings, 0.1),
    "a 1% class": Table(rare, 0.1, only=1),
    "clusters": Table(clusters, 0.15),
    "checkerboard": Table(checkerboard, 0.1),
    "mixed categories": Table(mixed, 0.1),
    "useless columns": Table(useless, 0.1),
    "60 classes": Table(many_classes, 0.2),
    "embeddings": Table(embeddings, 0.2),
    "Fashion-MNIST": Table(fashion, 0.2),
}


def draw(kind: Table, seed: int) -> tuple[Any, Array, Array, int]:
    """The features, the classes, the labels, and the number of rows before the trusted tenth."""
    random = np.random.default_rng(seed)
    features, truth = kind.make(random)
    order = random.permutation(len(truth))
    truth, doubted = truth[order], len(truth) * 9 // 10
    labels = np.r_[kind.spoil(truth[:doubted], random), truth[doubted:]]
    return pd.DataFrame(features).iloc[order].add_prefix("c"), truth, labels, doubted
