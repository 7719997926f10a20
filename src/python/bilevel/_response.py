"""The lower level's response to x and its derivatives, on matrices with a row for each member.

A row of z has y, and then any multipliers.
"""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from . import _differences, _trees
from ._batch import Batch, columns
from ._library import Array, Error, lib
from ._multipliers import multiplier
from ._problem import Function, Problem, split_keywords
from ._solver import Solver
from ._trees import Tree

Data = list[Array | None]
GENERIC_SEED = 0x9E3779B97F4A7C15  # a usual one would draw a row of the user's own matrix


class MemberFailure(Exception):
    """Its arguments are a row, and the Error that it met."""


def _with_own_data(function: Function, has_data: bool) -> Function:
    @functools.wraps(function)
    def call(x: Tree, y: Tree, data: Tree) -> Any:
        return function(x, y, data["given"]) if has_data else function(x, y)

    return call


def _shapes_of(y0: Tree, x0: Tree) -> list[tuple[int, ...]]:
    if not callable(y0):
        return [np.shape(part) for _, part in _trees.leaves(y0)]
    shapes: list[tuple[int, ...]] = []

    def note(x: Tree, y: Tree) -> float:
        shapes[:] = [np.shape(part) for _, part in _trees.leaves(y)]
        return 0

    Problem(note, note, x0, y0)
    return shapes


def _rows(data: Data, rows: Array) -> Data:
    return [part if part is None or len(part) == 1 else part[rows] for part in data]


class Response:
    """F is z times a cotangent, which is data, so its hypergradient is a pullback."""

    def __init__(
        self,
        f: Function,
        x0: Tree,
        y0: Tree,
        data: Tree,
        has_multipliers: bool,
        is_lenient: bool,
        keywords: dict[str, Any],
    ) -> None:
        declarations, options = split_keywords(keywords)
        for name in declarations.keys() & {"g", "lower_constraints"}:
            own = declarations[name]
            declarations[name] = own and _with_own_data(own, data is not None)
        # Under auto the cotangent would pick among solutions. Starts have y searched all the same.
        options = options if "method" in options else {"method": "rhg", "starts": 2, **options}
        y_shapes, lower = _shapes_of(y0, x0), _with_own_data(f, data is not None)

        def batch(constraints: list[tuple[Any, tuple[int, ...]]]) -> Batch:
            def weighted(x: Tree, y: Tree, data: Tree) -> Any:
                z = [part for _, part in _trees.leaves(y)] + [multiplier(n) for n, _ in constraints]
                return sum(np.sum(part * weights) for part, weights in zip(z, data["cotangent"]))

            # A generic F tells whether there are many solutions.
            normal = np.random.default_rng(GENERIC_SEED).normal
            generic = [normal(size=shape) for shape in y_shapes + [s for _, s in constraints]]
            both = {"cotangent": generic} | ({} if data is None else {"given": data})
            return Batch(
                Solver(Problem(weighted, lower, x0, y0, data=both, **declarations), **options)
            )

        self._plain = batch([])
        self.is_lenient = is_lenient
        self.constraints = self.problem._constraints if has_multipliers else []
        # Multipliers in F ask more of the lower level, so that F serves only where they count.
        self._priced = batch(self.constraints) if self.constraints else None
        self.shapes = y_shapes + [shape for _, shape in self.constraints]
        self.sizes = [math.prod(shape) for shape in self.shapes]
        self._y_count = len(y_shapes)

    @property
    def problem(self) -> Problem:
        return self._plain.problem

    def solve(self, x: Array, data: Data, is_trial: bool = False) -> tuple[Array, Array]:
        """z, and the statuses."""
        outputs = [(lib.bl_batch_read, y.handle, y.size) for _, y in _trees.leaves(self.problem._y)]
        for index, size in enumerate(self.sizes[self._y_count :]):
            outputs.append((lib.bl_batch_read_multiplier, index, size))
        z, statuses, failure = self._plain.run(x, [None] * self._y_count + data, outputs)
        if failure and not is_trial:
            self._fail(np.flatnonzero(statuses)[0], failure)
        return z, statuses

    def pull_back(self, x: Array, cotangent: Array, data: Data, is_trial: bool = False) -> Array:
        sizes = np.max(abs(cotangent), 1, keepdims=True)
        rows = np.flatnonzero((sizes > 0) & (sizes < np.inf))
        parts = columns(cotangent[rows] / sizes[rows], self.sizes)
        is_priced = any(part.any() for part in parts[self._y_count :])
        batch = self._priced if self._priced and is_priced else self._plain
        parts = parts if is_priced else parts[: self._y_count]
        found, statuses, failure = batch.run(x[rows], [*parts, *_rows(data, rows)], None)
        if failure and not is_trial:
            self._fail(rows[statuses != 0][0], failure)
        gradient = np.where(np.isfinite(sizes), np.zeros(x.shape), np.nan)
        gradient[rows] = found * sizes[rows]
        return gradient

    def slopes(
        self, x: Array, cotangent: Array, direction: Array, data: Data
    ) -> tuple[Array, Array]:
        """The derivatives of z and of its pullback, as x moves along a direction."""
        width, sizes = cotangent.shape[1], np.max(abs(direction), 1, keepdims=True)
        weights = np.max(abs(cotangent), 1, keepdims=True)
        slopes = np.where(np.isfinite(sizes + weights), np.zeros(width + x.shape[1]), np.nan)
        moving = np.flatnonzero((sizes > 0) & np.isfinite(sizes + weights))
        # This gives the pullback the units of z.
        extent = np.max(abs(x), 1, keepdims=True)
        units = np.where(weights > 0, weights, 1) / np.where(extent > 0, extent, 1)

        def both(rows: Array, points: Array) -> Array:
            rows = moving[rows]
            own = _rows(data, rows)
            pulled = self.pull_back(points, cotangent[rows], own, is_trial=True)
            return np.hstack([self.solve(points, own, is_trial=True)[0], pulled / units[rows]])

        epsilon = float(np.finfo(self.problem._graph.dtype).eps)
        slopes[moving] = _differences.slopes(both, x[moving], direction[moving], epsilon)
        for row in moving[np.isnan(slopes[moving, 0])][:1]:
            cause = "differences of y and its gradient do not settle, as at a kink or a jump"
            self._fail(row, Error(cause, "unsolved"))
        return slopes[:, :width], slopes[:, width:] * units

    def _fail(self, row: int, failure: Error) -> None:
        if not self.is_lenient:
            raise MemberFailure(int(row), failure)
