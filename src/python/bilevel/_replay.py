"""Builds traced values again: from other inputs, or with rounding errors made large."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._graph import Graph, Handle
from ._library import Array, doubles

# Ops that only pick, move or compare numbers, or whose operands must stay what they are.
EXACT = frozenset(
    """abs argmax as_labels broadcast concat diag equal gather less less_equal max_along maximum
    min_along minimum neg pad permute relu reshape slice stop_gradient transpose where
    gradient scan scan_row scan_state vjp watch""".split()
)
JITTER = 64  # in units of rounding, to stand for the errors that add up within one op


def ancestry(graph: Graph, values: list[Handle]) -> list[Handle]:
    """The values and all that they are made from, in the order of building."""
    needed = set(values)
    for handle in reversed(graph.recipes):
        if handle in needed:
            needed.update(a for a in graph.recipes[handle][1] if isinstance(a, Handle))
    return [handle for handle in graph.recipes if handle in needed]


def substituted(graph: Graph, values: list[Handle], twins: dict[Handle, Handle]) -> list[Handle]:
    """The values with twins in place of some inputs. `twins` gains all that is built."""
    for handle in ancestry(graph, values):
        name, arguments = graph.recipes[handle]
        if handle not in twins and any(isinstance(a, Handle) and a in twins for a in arguments):
            twins[handle] = graph.build(name, *mapped(arguments, twins))
    return mapped(values, twins)


def mapped(arguments: Any, twins: dict[Handle, Handle]) -> list[Any]:
    return [twins.get(a, a) if isinstance(a, Handle) else a for a in arguments]


def _jittered(graph: Graph, values: list[Handle], seed: int, size: float) -> list[Handle]:
    random = np.random.default_rng(seed)

    def jitter(value: Handle) -> Handle:
        """By rows and by columns, which a sparse matrix allows too."""
        shape = graph.shape(value)
        for axis in {0, max(len(shape) - 1, 0)}:
            lengths = [length if i == axis else 1 for i, length in enumerate(shape)]
            factors = np.array(1 + size * random.normal(size=lengths))
            constant = graph.build("constant", len(lengths), lengths, doubles(factors))
            value = graph.build("mul", value, constant)
        return value

    order, twins = ancestry(graph, values), dict[Handle, Handle]()
    indices: set[Handle] = set()  # and the arithmetic on them, which must stay whole
    for handle in reversed(order):
        name, arguments = graph.recipes[handle]
        if name == "as_labels" or (handle in indices and name not in ("argmax", "less", "equal")):
            indices.update(a for a in arguments if isinstance(a, Handle))
    for handle in order:
        name, arguments = graph.recipes[handle]
        if not arguments:
            continue
        operands = mapped(arguments, twins)
        rounds = name not in EXACT and handle not in indices
        # An exponent or a label must stay whole too.
        for i in range((1 if name in ("pow", "cross_entropy") else len(operands)) if rounds else 0):
            operands[i] = jitter(operands[i]) if isinstance(operands[i], Handle) else operands[i]
        twins[handle] = graph.build(name, *operands)
    return mapped(values, twins)


def rounding_errors(graph: Graph, values: list[Handle], numbers: list[Array]) -> list[Array]:
    """How far rounding may have moved each element, by stochastic arithmetic.

    This sees cancellation and poor conditioning. Each trial is also made with the opposite signs,
    so that one of the two breaks a tie the other way.
    """
    errors = [np.zeros(array.shape) for array in numbers]
    for seed in range(2):
        for sign in (1, -1):
            trial = graph.run(_jittered(graph, values, seed, sign * JITTER * graph.epsilon))
            errors = [np.maximum(e, abs(a - b)) for e, a, b in zip(errors, trial, numbers)]
    return errors
