"""Inverse optimal control: one hypergradient by RHG, ours and JAX's.

y is the force in each step, x the logarithms of the weights in its cost, and F the distance from a
demonstration. Both sides run the same code, with their own NumPy and scan.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

INNER_STEPS, STEP = 20, 0.1


def pendulum(arrays: Any, state: Any, force: Any) -> Any:
    return arrays.array([state[1], force - arrays.sin(state[0]) - 0.1 * state[1]])


def cart_pole(arrays: Any, state: Any, force: Any) -> Any:
    sine, cosine = arrays.sin(state[2]), arrays.cos(state[2])
    push = (force + 0.1 * sine * (0.5 * state[3] ** 2 + 9.8 * cosine)) / (1 + 0.1 * sine**2)
    return arrays.array([state[1], push, state[3], -(push * cosine + 9.8 * sine) / 0.5])


SYSTEMS = {"pendulum": (pendulum, 2), "cartpole": (cart_pole, 4)}


def _setting(name: str, arrays: Any, scan: Any) -> tuple[Any, Any, Any, Any]:
    """F, f, x and y."""
    (rates, size), steps = SYSTEMS[name.split("-")[0]], int(name.split("-")[1])
    shown = np.outer(np.exp(-np.linspace(0, 4, steps)), np.full(size, 0.5))

    def move(state: Any, force: Any) -> tuple[Any, Any]:
        return state + 0.002 * rates(arrays, state, force), state

    def F(x: Any, forces: Any) -> Any:
        return arrays.mean((scan(move, shown[0], forces)[1] - shown) ** 2)

    def f(x: Any, forces: Any) -> Any:
        path = scan(move, shown[0], forces)[1]
        return 0.01 * (arrays.sum(arrays.exp(x) * path**2) + arrays.sum(forces**2))

    return F, f, np.zeros(size), np.zeros(steps)


def ours(name: str) -> Any:
    import bilevel

    problem = bilevel.Problem(*_setting(name, np, bilevel.scan))
    return bilevel.Solver(problem, method="rhg", K=INNER_STEPS, lower_step=STEP)


def peer(name: str, is_turned: bool) -> Callable[[], Any]:
    """The other spelling unrolls its scan by 8."""
    import jax

    jax.config.update("jax_enable_x64", True)
    F, f, x0, y0 = _setting(
        name, jax.numpy, lambda *given: jax.lax.scan(*given, unroll=8 if is_turned else 1)
    )

    def phi(x: Any) -> Any:
        def descend(y: Any, _: Any) -> tuple[Any, None]:
            return y - STEP * jax.grad(f, 1)(x, y), None

        return F(x, jax.lax.scan(descend, y0, length=INNER_STEPS)[0])

    slope = jax.jit(jax.grad(phi))
    return lambda: np.asarray(slope(x0))
