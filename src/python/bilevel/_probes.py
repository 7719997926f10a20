"""Seeded points near the start, at which a graph is compared with the functions it came from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._graph import Graph, Handle
from ._library import Array, Error
from ._replay import substituted

# The distance from the start, and whether to go up only. Later ones stay in narrower domains.
OFFSETS = [(0.1, False), (1e-2, True), (1e-5, False)]


@dataclass
class Variable:
    handle: Handle
    start: Handle
    low: Handle | None = None
    high: Handle | None = None


def _near(center: Array, low: Array, high: Array, offset: Array) -> Array:
    center = np.clip(center, low, high)
    step = offset * np.maximum(abs(center), 1)
    is_inside = (center + step >= low) & (center + step <= high)
    return np.clip(center + np.where(is_inside, step, -step), low, high)


class Probes:
    """Data stands in for the variables and for k, so that a plain function can evaluate the graph."""

    def __init__(self, graph: Graph, variables: list[Variable], k: Handle) -> None:
        self._graph, self._variables, self._k = graph, variables, k
        inputs = [*(variable.handle for variable in variables), k]
        self.twins = {h: graph.data("a probe", np.zeros(graph.shape(h))) for h in inputs}

    def _read(self, variable: Variable) -> list[Any]:
        ends = (variable.start, variable.low, variable.high)
        given = substituted(self._graph, [h for h in ends if h is not None], self.twins)
        numbers = iter(self._graph.run(given))
        return [next(numbers) if h else open_ for h, open_ in zip(ends, (0, -np.inf, np.inf))]

    def _move(self, handle: Handle, point: Array) -> Array:
        point = np.array(point, self._graph.dtype).astype(float)
        self._graph.bind("a probe", self.twins[handle], point)
        return point

    def __iter__(self) -> Iterator[dict[Handle, Array]]:
        """Moves the twins from point to point, and gives their numbers."""
        random = np.random.default_rng(0)
        for attempt, (distance, only_up) in enumerate(OFFSETS):
            point = {self._k: self._move(self._k, 1 if attempt else 2)}
            try:
                for variable in self._variables:  # x first, as y's start and bounds may use it
                    start, low, high = self._read(variable)
                    offset = distance * random.normal(size=start.shape)
                    near = _near(start, low, high, abs(offset) if only_up else offset)
                    point[variable.handle] = self._move(variable.handle, near)
            except Error:  # a start that is not finite here
                continue
            yield point
