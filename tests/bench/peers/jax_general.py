"""The twins in JAX of the workloads in general.c."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from harness import Array, times
from jax.experimental.sparse import BCOO
from jax_named import Problem


def both_sets(rows: int, width: int) -> list[Array]:
    squares = np.arange(rows * width, dtype=np.int64) ** 2 % 1000003
    return [jnp.asarray(np.sin(n + squares).reshape(rows, width)) for n in (0, 1)]


def sparse_sets(rows: int, width: int) -> list[Array]:
    index = np.arange(rows * 100, dtype=np.int64)
    sets = []
    for n in (0, 1):
        hashes = n + index**2 % 1000003
        places = np.stack([index // 100, hashes % width], 1).astype(np.int32)
        sets.append(BCOO((jnp.asarray(np.sin(hashes)), jnp.asarray(places)), shape=(rows, width)))
    return sets


def unroll(step: Callable[[Array, Array], Array], y: Array, count: int) -> Array:
    return jax.lax.scan(lambda y, k: (step(y, k), None), y, jnp.arange(1.0, count + 1))[0]


def logistic(rows: int, width: int, sets: Callable[..., list[Array]] = both_sets) -> Problem:
    signs = jnp.asarray(np.arange(rows) % 2 * 2.0 - 1)

    def loss(w: Array, features: Array) -> Array:
        return jax.nn.softplus(-signs * times(features, w)).mean()

    def phi(x: Array, train: Array, valid: Array) -> Array:
        slope = jax.grad(lambda w: loss(w, train) + 0.5 * jnp.exp(x) @ w**2)
        return loss(unroll(lambda w, _: w - 0.3 * slope(w), jnp.zeros(width), 50), valid)

    return phi, jnp.full(width, -3.0), sets(rows, width)


def lasso(rows: int, width: int) -> Problem:
    targets = jnp.asarray(np.arange(rows) % 3 * 1.0)

    def loss(w: Array, features: Array) -> Array:
        return 0.5 * ((times(features, w) - targets) ** 2).mean()

    def phi(x: Array, train: Array, valid: Array) -> Array:
        def step(w: Array, _: Array) -> Array:
            moved = w - 0.1 * jax.grad(loss)(w, train)
            return jnp.sign(moved) * jax.nn.relu(jnp.abs(moved) - 0.1 * jnp.exp(x))

        return loss(unroll(step, jnp.zeros(width), 100), valid)

    return phi, jnp.asarray(-4.0), both_sets(rows, width)


def losses(features: Array, y: Array, hot: Array) -> Array:
    return -(hot * jax.nn.log_softmax(times(features, y[0]) + y[1])).sum(1)


def cleaning(rows: int, width: int, classes: int) -> Problem:
    def phi(x: Array, train: Array, valid: Array, hot: Array) -> Array:
        def upper(y: Array) -> Array:
            return losses(valid, y, hot).mean()

        def blend(y: Array, alpha: Array) -> Array:
            lower = (jax.nn.sigmoid(x) * losses(train, y, hot)).mean()
            return 0.3 * (alpha * upper(y) + (1 - alpha) * lower)

        def step(y: Array, k: Array) -> Array:
            return jax.tree.map(jnp.subtract, y, jax.grad(blend)(y, 0.5 / k))

        return upper(unroll(step, (jnp.zeros((width, classes)), jnp.zeros(classes)), 20))

    hot = jax.nn.one_hot(np.arange(rows) % classes, classes)
    return phi, jnp.zeros(rows), [*both_sets(rows, width), hot]


WORKLOADS: dict[str, Callable[[], Problem]] = {
    "logistic": lambda: logistic(2000, 2000),
    "sparse": lambda: logistic(20000, 100000, sparse_sets),
    "lasso": lambda: lasso(500, 2000),
    "classes-3": lambda: cleaning(5000, 256, 3),
    "classes-10": lambda: cleaning(5000, 256, 10),
    "classes-26": lambda: cleaning(5000, 256, 26),
    "classes-100": lambda: cleaning(5000, 256, 100),
    "ragged": lambda: cleaning(4999, 333, 7),
    "narrow": lambda: cleaning(50001, 13, 3),
    "swapped": lambda: cleaning(5000, 256, 10),
    "by-hand": lambda: cleaning(5000, 256, 10),
}
