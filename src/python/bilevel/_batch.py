"""The library's batch, on matrices with a row for each member."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from . import _trees
from ._library import Array, Error, InputError, doubles, ffi, lib
from ._solver import Solver

# The failures that are a member's own.
_OWN = "diverged bad_data linear_solve_failed infeasible unbounded unsolved".split()


class Batch:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.problem = solver._problem
        self._lock = threading.Lock()  # autograd has threads of its own
        # The destructor holds the solver, which must outlive the batch.
        self._pointer = ffi.gc(
            lib.bl_batch_create(solver._pointer),
            lambda pointer, keeps=solver._pointer: lib.bl_batch_destroy(pointer),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Batch, (self.solver,)

    def run(
        self, x: Array, data: list[Array | None], outputs: list[tuple[Any, int, int]] | None
    ) -> tuple[Array, Array, Error | None]:
        """The results, the statuses and the first failure. Data may have one row for all members.

        An output is a function that reads, its subject, and a size. None asks for the hypergradient.
        """
        count, parts = len(x), [value for _, value in _trees.leaves(self.problem._x)]
        run = lib.bl_batch_evaluate if outputs else lib.bl_batch_hypergradient
        outputs = outputs or [(lib.bl_batch_read_hypergradient, p.handle, p.size) for p in parts]
        results = [np.empty((count, size)) for _, _, size in outputs]
        statuses, failure = np.zeros(count, np.int64), None
        if count == 0:
            return np.hstack(results), statuses, failure
        with self._lock:
            self.solver._check(lib.bl_batch_begin(self._pointer, count))
            for part, numbers in zip(parts, columns(x, [part.size for part in parts])):
                self._write(part, numbers)
            for (name, value), numbers in zip(self.problem._data_leaves, data):
                if numbers is not None:
                    if value.is_truth and not np.isin(numbers, (0, 1)).all():
                        raise InputError(
                            f"{name} was traced as a mask, so it must stay one", "bad_data"
                        )
                    self._write(value, numbers)
            try:
                self.solver._check(run(self._pointer))
            except Error as error:
                if error.status not in _OWN:
                    raise
                failure = type(error)(str(error).partition(": ")[2], error.status)
                statuses[:] = [lib.bl_batch_status(self._pointer, i) for i in range(count)]
            for (read, subject, _), array in zip(outputs, results):
                self.solver._check(read(self._pointer, subject, doubles(array), array.size))
        return np.hstack(results), statuses, failure

    def _write(self, value: Any, numbers: Array) -> None:
        array = np.ascontiguousarray(numbers, np.float64)
        self.solver._check(
            lib.bl_batch_write(self._pointer, value.handle, doubles(array), array.size)
        )


def columns(matrix: Array, sizes: list[int]) -> list[Array]:
    ends = np.cumsum(sizes).tolist()
    return [matrix[:, end - size : end] for end, size in zip(ends, sizes)]
