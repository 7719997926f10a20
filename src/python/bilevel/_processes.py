"""One problem, solved by the ranks of an mpi4py communicator together."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

from ._graph import Graph
from ._library import Array, Callbacks, Error, InputError, ffi, lib
from ._tracer import Tracer, array_of, graph_of, lift_into
from ._tracing import traced_graph

_twins: ContextVar[int] = ContextVar("ranks that are taken to be alike", default=1)
_common: ContextVar[float | None] = ContextVar("what every sum is taken to be", default=None)


class Ranks:
    """Those of a communicator, or without one this process alone."""

    def __init__(self, comm: Any) -> None:
        if comm is not None and not hasattr(comm, "Allreduce"):
            raise InputError("comm must be a communicator of mpi4py", "bad_argument")
        self.comm = comm
        self.index: int = 0 if comm is None else comm.Get_rank()
        self.count: int = 1 if comm is None else comm.Get_size()

    def join(self, graph: Graph, callbacks: Callbacks) -> Any:
        """Returns the function that the library is to call, which must be kept."""
        if self.count == 1:
            return None
        in_place = importlib.import_module("mpi4py.MPI").IN_PLACE

        def add_up(numbers: Any, kind: int, count: int, user: Any) -> int:
            dtype = np.dtype({lib.BL_F32: "f4", lib.BL_F64: "f8", lib.BL_I32: "i4"}[kind])
            array = np.frombuffer(ffi.buffer(numbers, count * dtype.itemsize), dtype)
            if (common := _common.get()) is not None:
                array[:] = common
            elif _twins.get() > 1:
                array *= _twins.get()
            else:
                self.comm.Allreduce(in_place, array)
            return 0

        callback = callbacks.make("bl_process_sum", add_up, 1)
        graph.call("set_processes", self.index, self.count, callback, ffi.NULL)
        graph.is_shared = True
        return callback

    def gather(self, value: Any) -> list[Any]:
        return [value] if self.count == 1 else list(self.comm.allgather(value))

    def from_first(self, value: Any) -> Any:
        return value if self.count == 1 else self.comm.bcast(value)

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """For work that exchanges nothing. If it fails on a rank it fails on all, and none waits."""
        try:
            yield
        except BaseException as error:
            self.gather(f"{type(error).__name__}: {error}")
            raise
        for index, fault in enumerate(self.gather("")):
            if fault:
                raise Error(f"rank {index} failed with {fault}", "process_failed")

    def apart(self) -> contextlib.AbstractContextManager[None]:
        """Takes all the ranks to have this one's rows, so that each can check its trace alone."""
        return _setting(_twins, self.count)

    @staticmethod
    def blind() -> contextlib.AbstractContextManager[None]:
        """Makes every sum one number, so that what still differs among ranks is not summed."""
        return _setting(_common, 1.37)

    def differing(self, values: dict[str, Array]) -> list[str]:
        """The names of those that are not the same on all ranks."""
        first = self.from_first(values)
        own = [name for name in first if not _are_alike(first[name], values.get(name))]
        found = {name for names in self.gather(own) for name in names}
        return [name for name in first if name in found]


def _are_alike(a: Array, b: Array) -> bool:
    if b is None or a.shape != b.shape:
        return False
    return bool(np.allclose(a, b, 100 * np.finfo(a.dtype).eps, 0, equal_nan=True))


@contextlib.contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _across(name: str, a: Array) -> Tracer | None:
    graph = graph_of(a) or traced_graph.get()
    return lift_into(graph, a).build(name) if graph else None


def sum_across(a: Array) -> Array:
    """The sum of every rank's `a`, element by element, in a problem that has a communicator.

    Anywhere else there is one rank, so this is `a`.
    """
    summed = _across("sum_across", a)
    if summed is None:
        return _twins.get() * array_of(a)[()]
    # The check on plain numbers may come to a graph of its own, through grad or scan.
    is_shared = summed.graph.is_shared or _twins.get() == 1
    return summed if is_shared else _twins.get() * summed


def mean_across(a: Array) -> Array:
    """The mean of all the elements that the ranks have in `a`, however many each has."""
    mean = _across("mean_across", a)
    return np.mean(array_of(a)) if mean is None else mean
