"""What the peers share: their flags, their inputs, and the JSON line of bilevel-bench."""

import argparse
import gzip
import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

Array = Any


def read_flags(workloads: Iterable[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("workload", choices=list(workloads))
    parser.add_argument("--data", type=Path, help="MNIST's folder")
    parser.add_argument("--f64", action="store_true")
    parser.add_argument("--turned", action="store_true", help="multiply as (W' X')'")
    return parser.parse_args()


def report(workload: str, peer: str, hypergradient: Callable[[], list[Array]]) -> None:
    seconds = []
    for _ in range(501 if workload == "tiny-bda" else 6):
        start = time.perf_counter()
        parts = hypergradient()
        seconds.append(time.perf_counter() - start)
    flat = np.concatenate([np.ravel(part) for part in parts], dtype=np.float64)
    figures = {"seconds": min(seconds[1:]), "first": seconds[0], "norm": np.linalg.norm(flat)}
    slope = flat @ np.sin(np.arange(1, flat.size + 1))
    print(json.dumps({"workload": workload, "peer": peer, **figures, "slope": slope}))


def times(data: Array, weights: Array) -> Array:
    """The product in the spelling that the flags ask for. Which is faster depends on the shapes."""
    return (weights.T @ data.T).T if "--turned" in sys.argv else data @ weights


def wave(scale: float, phase: int, *shape: int) -> Array:
    """As wave() in workloads.c."""
    squares = np.arange(np.prod(shape)) ** 2
    return scale * np.sin(squares % 1009 + phase).reshape(shape)


def read_idx(folder: Path, name: str, header: int, count: int) -> Array:
    with gzip.open(folder / f"train-{name}-ubyte.gz") as file:
        return np.frombuffer(file.read(header + count)[header:], np.uint8)


def digits(folder: Path, *shape: int) -> Array:
    return read_idx(folder, "images-idx3", 16, int(np.prod(shape))).reshape(shape) / 255


def cleaning_sets(folder: Path) -> tuple[Array, Array]:
    """Pixels and labels, each for training and then validation. Even training rows are wrong."""
    labels = read_idx(folder, "labels-idx1", 8, 14000).reshape(2, -1).astype(np.int64)
    labels[0, ::2] += 1 + np.arange(3500) % 9
    return digits(folder, 2, 7000, 784), labels % 10


def classifier_start(hidden: bool) -> list[Array]:
    if hidden:
        return [wave(0.05, 0, 784, 128), np.zeros(128), wave(0.05, 1, 128, 10), np.zeros(10)]
    return [np.zeros((784, 10)), np.zeros(10)]


def network_start() -> list[Array]:
    """Filters, gain and bias for each of four blocks."""
    weights = []
    for block in range(4):
        weights += [wave(0.1, block, 3, 3, 64 if block else 1, 64), np.ones(64), np.zeros(64)]
    return weights
