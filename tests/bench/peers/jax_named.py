"""The twins in JAX of the workloads in workloads.c and few_shot.c."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import harness
import jax
import jax.numpy as jnp
import numpy as np
from harness import Array

Objective = Callable[[Array], Array]
Problem = tuple[Callable[..., Array], Array, list[Array]]


def unroll(
    y: Array, steps: int, f: Objective, s_l: float, F: Objective | None = None, s_u: float = 0
) -> Array:
    """BDA with alpha = 0.5 / k, or without F plain descent."""

    def blend(y: Array, alpha: Array) -> Array:
        return (1 - alpha) * s_l * f(y) + alpha * s_u * F(y) if F else s_l * f(y)

    def step(y: Array, alpha: Array) -> tuple[Array, None]:
        return jax.tree.map(jnp.subtract, y, jax.grad(blend)(y, alpha)), None

    return jax.lax.scan(step, y, 0.5 / jnp.arange(1, steps + 1))[0]


def cross_entropy(scores: Array, labels: Array) -> Array:
    return -(jax.nn.one_hot(labels, scores.shape[1]) * jax.nn.log_softmax(scores)).sum(1)


def tiny(_: Path) -> Problem:
    def phi(x: Array) -> Array:
        def F(y: Array) -> Array:
            return ((x - y[1]) ** 2 + (y[0] - 1) ** 2) / 2

        return F(unroll(jnp.zeros(2), 16, lambda y: y[0] * (y[0] / 2 - x), 0.2, F, 0.7))

    return phi, np.array(0.3), []


def cleaning(steps: int, by_bda: bool, hidden: bool, folder: Path) -> Problem:
    def losses(y: Array, pixels: Array, labels: Array) -> Array:
        scores = harness.times(pixels, y[0]) + y[1]
        return cross_entropy(jax.nn.relu(scores) @ y[2] + y[3] if hidden else scores, labels)

    def phi(x: Array, start: Array, train: Array, valid: Array) -> Array:
        def F(y: Array) -> Array:
            return losses(y, *valid).mean() + 1e-4 * sum((part**2).sum() for part in y)

        def f(y: Array) -> Array:
            return (jax.nn.sigmoid(x) * losses(y, *train)).mean()

        return F(unroll(start, steps, f, 0.3, F if by_bda else None, 0.3))

    sets = zip(*harness.cleaning_sets(folder))
    return phi, np.zeros(7000), [harness.classifier_start(hidden), *sets]


def implicit_cleaning(folder: Path) -> Problem:
    """A stand-in for phi whose gradient is the implicit one, by conjugate gradients to 1e-4."""

    def objective(y: Array, weights: Array, pixels: Array, labels: Array) -> Array:
        losses = cross_entropy(harness.times(pixels, y[0]) + y[1], labels)
        return (weights * losses).mean() + 1e-4 * sum((part**2).sum() for part in y)

    def phi(x: Array, start: Array, train: Array, valid: Array) -> Array:
        def f(x: Array, y: Array) -> Array:
            return objective(y, jax.nn.sigmoid(x), *train)

        held = partial(f, jax.lax.stop_gradient(x))
        y = unroll(start, 50, held, 0.3)
        hessian = jax.linearize(jax.grad(held), y)[1]
        v = jax.scipy.sparse.linalg.cg(hessian, jax.grad(objective)(y, 1, *valid), tol=1e-4)[0]
        return -jax.jvp(partial(f, x), (y,), (v,))[1]

    sets = zip(*harness.cleaning_sets(folder))
    return phi, np.zeros(7000), [harness.classifier_start(False), *sets]


def embed(weights: list[Array], maps: Array, pools: bool) -> Array:
    layout, window = ("NHWC", "HWIO", "NHWC"), (1, 2, 2, 1)
    for filters, gain, bias in zip(weights[0:12:3], weights[1:12:3], weights[2:12:3]):
        maps = jax.lax.conv_general_dilated(
            maps, filters, [1 if pools else 2] * 2, [(1, 1)] * 2, dimension_numbers=layout
        )
        scale = gain * jax.lax.rsqrt(maps.var((0, 1, 2)) + 1e-5)
        maps = jax.nn.relu((maps - maps.mean((0, 1, 2))) * scale + bias)
        if pools:
            maps = jax.lax.reduce_window(maps, -np.inf, jax.lax.max, window, window, "VALID")
    return maps.mean((1, 2))


def head_loss(rows: Array, y: list[Array]) -> Array:
    return cross_entropy(rows @ y[-2] + y[-1], np.arange(len(rows)) % 5).mean()


def few_shot(folder: Path) -> Problem:
    def task(x: Array, images: Array) -> Array:
        rows = embed(x, images, True)
        f, F = partial(head_loss, rows[:5]), partial(head_loss, rows[5:])
        return F(unroll([jnp.zeros((64, 5)), jnp.zeros(5)], 5, f, 0.1, F, 0.1))

    tasks = list(harness.digits(folder, 16, 80, 28, 28, 1))
    return lambda x, *tasks: sum(task(x, one) for one in tasks), harness.network_start(), tasks


def maml(folder: Path) -> Problem:
    def loss(images: Array, y: list[Array]) -> Array:
        return head_loss(embed(y, images, False), y)

    def task(x: Array, images: Array) -> Array:
        return loss(images[5:], unroll(x, 1, partial(loss, images[:5]), 0.4))

    start = [*harness.network_start(), harness.wave(0.1, 4, 64, 5), np.zeros(5)]
    tasks = list(harness.digits(folder, 8, 30, 28, 28, 1))
    return lambda x, *tasks: sum(task(x, one) for one in tasks), start, tasks


WORKLOADS: dict[str, Callable[[Path], Problem]] = {
    "tiny-bda": tiny,
    "clean-rhg": partial(cleaning, 50, False, False),
    "clean-bda": partial(cleaning, 50, True, False),
    "clean-cg": implicit_cleaning,
    "clean-mlp-bda": partial(cleaning, 20, True, True),
    "fewshot-bda": few_shot,
    "maml": maml,
}
