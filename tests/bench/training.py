"""The table of docs/networks.md. It takes the folder of MNIST's IDX files."""

import gzip
import itertools
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

import bilevel

random = np.random.default_rng(100)


def read(name: str, header: int) -> Any:
    data = gzip.decompress((Path(sys.argv[1]) / name).read_bytes())
    return np.frombuffer(data, np.uint8, offset=header)


def dense(*widths: int) -> Any:
    pairs = itertools.pairwise(widths)
    return [{"W": random.normal(size=(a, b)) / a**0.5, "b": np.zeros(b)} for a, b in pairs]


def mlp(layers: Any, rows: Any, activation: Any = bilevel.relu) -> Any:
    for layer in layers[:-1]:
        rows = activation(rows @ layer["W"] + layer["b"])
    return rows @ layers[-1]["W"] + layers[-1]["b"]


def convnet(layers: Any, rows: Any) -> Any:
    maps = bilevel.conv2d(rows.reshape(-1, 28, 28, 1)[:, ::2, ::2], layers[0]["W"])
    maps = bilevel.max_pool(bilevel.relu(bilevel.batch_norm(maps) + layers[0]["b"]), 2)
    return mlp(layers[1:], maps.reshape(len(rows), -1))


def filters() -> Any:
    return [{"W": random.normal(size=(3, 3, 1, 8)) / 3, "b": np.zeros(8)}, *dense(288, 10)]


def squares(layers: Any, decay: Any) -> Any:
    return sum(decay[i] * np.sum(layer["W"] ** 2) for i, layer in enumerate(layers))


def report(name: str, F: Any, f: Any, x0: Any, start: Any, score: Any, **more: Any) -> None:
    """Another start is trained at the tuned x, to tell whether that x is good on its own."""
    began = time.process_time()
    solver = bilevel.Solver(bilevel.Problem(F, f, x0, start(), dtype=np.float32, **more), threads=1)
    traced = time.process_time()
    untuned = solver.y
    trained = time.process_time()
    got = solver.solve(progress=False)
    ended = time.process_time()
    other = bilevel.Problem(F, f, got.x, start(), dtype=np.float32, **more)
    scores = (score(y) for y in (untuned, got.y, bilevel.Solver(other, threads=1).y))
    cost = (ended - traced) / (trained - traced)
    print(f"| {name} |", " | ".join(scores), f"| {ended - began:.1f} | {cost:.1f} |", flush=True)


def classify(name: str, model: Any, start: Any, rows: int, wrong: float = 0, **more: Any) -> None:
    images = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)[20000:30000] / 255
    labels = read("train-labels-idx1-ubyte.gz", 8)[20000:30000].astype(int)
    valid, test = slice(5000, 5000 + min(rows, 1000)), slice(6000, None)
    noisy = (labels[:rows] + (random.random(rows) < wrong) * random.integers(1, 10, rows)) % 10

    def F(x: Any, w: Any) -> Any:
        return np.mean(bilevel.cross_entropy(model(w, images[valid]), labels[valid]))

    def f(x: Any, w: Any) -> Any:
        losses = bilevel.cross_entropy(model(w, images[:rows]), noisy)
        if wrong:
            return np.mean(bilevel.sigmoid(x) * losses) + squares(w, [1e-4] * len(w))
        return np.mean(losses) + squares(w, [np.exp(x)] * len(w))

    def score(w: Any) -> str:
        logits = model(w, images[test])
        loss = np.mean(bilevel.cross_entropy(logits, labels[test]))
        return f"{loss:.2f}, {np.mean(logits.argmax(axis=1) == labels[test]):.1%}"

    report(name, F, f, np.zeros(rows) if wrong else -10.0, start, score, **more)


def regress() -> None:
    X = random.normal(size=(2400, 8))
    t = np.sin(1.5 * X[:, :1]) + X[:, 1:2] * X[:, 2:3] / 2 + X[:, 3:4]
    t += 0.4 * random.normal(size=t.shape)
    spoilt = t[:200] + 8 * (random.random((200, 1)) < 0.2) * random.normal(size=(200, 1))

    def error(w: Any, part: slice, shift: Any = 0.0) -> Any:
        return np.mean((mlp(w, X[part] + shift, np.tanh) - t[part]) ** 2)

    def cauchy(x: Any, w: Any) -> Any:
        residuals = mlp(w, X[:200], np.tanh) - spoilt
        return np.exp(x) * np.mean(np.log1p(residuals**2 / np.exp(x))) + squares(w, [3e-3] * 3)

    def decays(x: Any, w: Any) -> Any:
        return error(w, slice(200)) + squares(w, np.exp(x))

    def shifted(x: Any, w: Any) -> Any:
        return error(w, slice(200), x) + squares(w, [5e-3] * 3)

    for name, f, x0 in (
        ("regression, a decay for each layer", decays, np.full(3, -9.0)),
        ("regression, a shift of the inputs", shifted, np.eye(8)[0] - np.eye(8)[3]),
        ("regression with outliers, the scale of the loss", cauchy, 5.0),
    ):
        report(
            name,
            lambda x, w: error(w, slice(200, 400)),
            f,
            x0,
            lambda: dense(8, 32, 32, 1),
            lambda w: f"{error(w, slice(400, None)):.2f}",
        )


classify("MLP, 40% wrong labels", mlp, lambda: dense(784, 64, 10), 5000, 0.4, batch=64)
classify("MLP, weight decay", mlp, lambda: dense(784, 64, 10), 5000, batch=64)
classify("convnet, 40% wrong labels", convnet, filters, 300, 0.4)
classify("convnet, weight decay", convnet, filters, 300)
regress()
