"""The calls that made a graph, from which it can be made again without the user's functions."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


class Handle(int):
    """Names a value of a graph. Its type tells it from an op's other arguments."""


# The library's function less its prefix, the arguments after the graph, and the value that it gave.
Call = tuple[str, tuple[Any, ...], Handle | None]
INPUTS = ("constant", "data", "sparse_data")  # their numbers stay in the graph


def operands(arguments: tuple[Any, ...]) -> set[Handle]:
    return {argument for argument in arguments if isinstance(argument, Handle)}


class Journal(list[Call]):
    @contextlib.contextmanager
    def probing(self) -> Iterator[None]:
        """Forgets the inputs that are added meanwhile, and all that is built on them.

        The rest stays, as a solver may use it, and the order of values decides that of its sums.
        """
        start = len(self)
        yield
        added, self[start:] = self[start:], []
        known = {result for _, _, result in self}
        for name, arguments, result in added:
            if name not in INPUTS and operands(arguments) <= known:
                self.append((name, arguments, result))
                known.add(result)

    def built_on(self, values: Iterable[Handle]) -> list[Call]:
        reached: set[Handle | None] = set(values)
        calls = []
        for name, arguments, result in self:
            if operands(arguments) & reached:
                calls.append((name, arguments, result))
                reached.add(result)
        return calls

    def places(self) -> dict[Handle | None, int]:
        """For each value, the index of the first call that gave it."""
        return {self[index][2]: index for index in reversed(range(len(self)))}

    def written(self) -> list[tuple[str, tuple[Any, ...], bool]]:
        """In Python's own types, and the same in every process. A value is written as [its place]."""
        places = self.places()

        def plain(one: Any) -> Any:
            if isinstance(one, Handle):
                return [places[one]]
            if isinstance(one, np.generic):
                return one.item()
            return one if isinstance(one, (int, float, bytes)) else tuple(map(plain, one))

        return [(name, plain(arguments), result is not None) for name, arguments, result in self]
