"""A graph of the library, in terms of its handles."""

from __future__ import annotations

import contextlib
import hashlib
import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._journal import INPUTS, Journal, operands
from ._journal import Handle as Handle  # noqa: PLC0414
from ._library import Array, InputError, doubles, elements_of, error_of, ffi, lib, numbers_of


@dataclass
class Rows:
    """Compressed sparse rows, with as much of SciPy's interface as binding needs."""

    shape: tuple[int, ...]
    indptr: Array
    indices: Array
    data: Array

    @property
    def nnz(self) -> int:
        return len(self.data)

    def tocsr(self) -> Rows:
        return self


class Graph:
    """A failure is raised at once, and leaves the graph usable.

    Traced values refer to their graph, so it refers to none: a cycle would keep its data alive.
    """

    def __init__(self, dtype: Any = np.float64, merges_arrays: bool = True) -> None:
        self._own = ffi.gc(lib.bl_graph_create(real_type(dtype)), lib.bl_graph_destroy)
        self._copies: dict[int, Any] = {}  # by the thread that builds in one
        self._merges_arrays = merges_arrays
        self._captured: dict[tuple[Any, ...], Handle] = {}
        self._sparse: set[Handle] = set()
        self.journal = Journal()
        self.dtype = numpy_type(dtype)
        self.epsilon = float(np.finfo(self.dtype).eps)  # of the coarsest numbers that were met
        self.has_tensors = False  # among what it captured
        self.is_shared = False  # among several processes
        self.refusal = ""  # to convert a value, which NumPy may replace by an error of its own
        self.recipes: dict[Handle, tuple[str, tuple[Any, ...]]] = {}  # in the order of building
        # Axes of data whose pandas labels were matched with each other, or with fixed ones (None).
        self.matched_axes: set[tuple[Any, Any]] = set()

    @property
    def pointer(self) -> Any:
        return self._copies.get(threading.get_ident(), self._own)

    def become(self, pointer: Any, owner: Any) -> None:
        """Stands from now on for a graph that belongs to something else, which it keeps alive."""
        self._own = ffi.gc(pointer, lambda _, keeps=owner: None)

    @contextlib.contextmanager
    def building_in(self, copy: Any) -> Iterator[None]:
        """Redirects this thread to the graph that the library has passed to a callback."""
        self._copies[threading.get_ident()] = copy
        try:
            yield
        finally:
            del self._copies[threading.get_ident()]

    def declare(self, name: str, *arguments: Any) -> None:
        """A call that is part of the problem, and takes no pointer."""
        self.call(name, *arguments)
        self.journal.append((name, arguments, None))

    def call(self, name: str, *arguments: Any) -> Any:
        pointer = self.pointer
        result = (_COMPOUNDS.get(name) or getattr(lib, f"bl_{name}"))(pointer, *arguments)
        if status := lib.bl_graph_status(pointer):
            try:
                raise error_of(status, lib.bl_graph_error(pointer))
            finally:
                lib.bl_graph_clear_error(pointer)
        return result

    def build(self, name: str, *arguments: Any) -> Handle:
        handle = Handle(self.call(name, *arguments))
        if name == "sparse_data":
            self._sparse.add(handle)
        if self.pointer is self._own:
            has_operands = any(isinstance(argument, Handle) for argument in arguments)
            self.recipes.setdefault(handle, (name, arguments if has_operands else ()))
            self.journal.append((name, arguments[:2] if name == "constant" else arguments, handle))
        return handle

    def shape(self, value: Handle) -> tuple[int, ...]:
        pointer = self.pointer
        return tuple(
            lib.bl_dim(pointer, value, axis) for axis in range(lib.bl_rank(pointer, value))
        )

    def meet(self, dtype: Any) -> None:
        """Notes that NumPy would round to this type."""
        if np.dtype(dtype).kind == "f":
            self.epsilon = max(self.epsilon, float(np.finfo(dtype).eps))

    def capture(self, data: Any) -> Handle:
        """An array or a sparse matrix from a function's surroundings, as it is now."""
        self.meet(data.dtype)
        if hasattr(data, "tocsr"):
            data = data.tocsr()
            parts = [np.ascontiguousarray(a) for a in (data.indptr, data.indices, data.data)]
        elif data.ndim == 2 and data.flags.f_contiguous and not data.flags.c_contiguous:
            return self.build("transpose", self.capture(data.T))
        else:
            data = numbers_of(data)
            parts = [data]
            if data.ndim == 0:
                return self.build("scalar", float(data))
        if not self._merges_arrays:
            return self._fixed(data)
        # Equal arrays become one, so that what they give is computed once.
        key = (data.shape, data.dtype, *(hashlib.sha1(part).digest() for part in parts))
        if key not in self._captured:
            self._captured[key] = self._fixed(data)
        return self._captured[key]

    def _fixed(self, data: Any) -> Handle:
        if hasattr(data, "tocsr") or not np.isinf(data).any():
            return self.data("an array", data)
        return self.build("constant", data.ndim, data.shape, doubles(data.astype(float)))

    def digest(self, start: int) -> str:
        """Of the calls from this place on, and of the captured arrays that they use."""
        used = set().union(*(operands(arguments) for _, arguments, _ in self.journal[start:]))
        arrays = [key[2:] for key, value in self._captured.items() if value in used]
        return hashlib.sha1(repr((self.journal.written()[start:], arrays)).encode()).hexdigest()

    def data(self, name: str, data: Any) -> Handle:
        """A value that can be bound again."""
        if hasattr(data, "tocsr"):
            value = self.build("sparse_data", name.encode(), *data.shape, data.nnz)
        else:
            data = numbers_of(data)
            value = self.build("data", name.encode(), data.ndim, data.shape)
        self.bind(name, value, data)
        return value

    def like(self, other: Graph, value: Handle) -> Handle:
        """Unbound data, declared as that of another graph was."""
        name, arguments, _ = next(call for call in other.journal if call[2] == value)
        return self.build(name, *arguments)

    def bind(self, name: str, value: Handle, data: Any) -> None:
        shape = self.shape(value)
        if not hasattr(data, "tocsr"):
            self.call("bind", value, *elements_of(shaped(name, data, shape)))
            return
        if data.shape != shape:
            raise InputError(f"{name} has the shape {data.shape}, not {shape}", "bad_shape")
        rows = data.tocsr()
        starts = ffi.from_buffer("int64_t[]", rows.indptr.astype(np.int64))
        columns = ffi.from_buffer("int32_t[]", rows.indices.astype(np.int32))
        self.call("bind_csr", value, starts, columns, *elements_of(numbers_of(rows.data))[:2])

    def takes(self, value: Handle, data: Any) -> bool:
        """Whether binding data of the right shape will succeed."""
        if hasattr(data, "tocsr") != (value in self._sparse):
            return False
        array = numbers_of(data.tocsr().data if hasattr(data, "tocsr") else data)
        largest = float(np.finfo(self.dtype).max)
        return -largest <= float(array.min(initial=0)) <= float(array.max(initial=0)) <= largest

    def read(self, value: Handle) -> Any:
        """What is bound now: an array, or for a sparse matrix the fields of Rows."""
        if value not in self._sparse:
            return self.run([value], self.dtype)[0]
        count = lib.bl_read_csr(self._own, value, ffi.NULL, ffi.NULL, ffi.NULL)
        shape = self.shape(value)
        parts = np.empty(shape[0] + 1, "i8"), np.empty(count, "i4"), np.empty(count, self.dtype)
        kinds = "int64_t[]", "int32_t[]", "char[]"
        lib.bl_read_csr(self._own, value, *map(ffi.from_buffer, kinds, parts))
        return shape, *parts

    def inputs(self) -> Iterator[Any]:
        """The numbers of each input in the journal, as `read` gives them."""
        return (self.read(value) for name, _, value in self.journal if value and name in INPUTS)

    def replay(self, calls: list[Any], inputs: list[Any]) -> list[Any]:
        """Makes the calls of a written journal, and returns the value that each gives, if any."""
        values: list[Any] = []
        numbers = iter(inputs)
        for name, written, gives_value in calls:
            arguments = [values[a[0]] if isinstance(a, list) else a for a in written]
            if name == "constant":
                arguments.append(doubles(np.asarray(next(numbers), float, order="C")))
            values.append((self.build if gives_value else self.declare)(name, *arguments))
            if name in ("data", "sparse_data"):
                self.bind(name, values[-1], bindable(next(numbers)))
        self.recipes.clear()
        return values

    def run(self, values: list[Handle], dtype: Any = float) -> list[Array]:
        """The numbers of values that depend on data alone."""
        compiled = lib.bl_function_create(self.pointer, len(values), values)
        arrays = [np.empty(self.shape(value), dtype) for value in values]
        try:
            status = lib.bl_function_run(compiled)
            for value, array in zip(values, arrays):
                status = status or lib.bl_function_read_as(compiled, value, *elements_of(array))
            if status:
                raise error_of(status, lib.bl_function_error(compiled))
        finally:
            lib.bl_function_destroy(compiled)
        return arrays


def numpy_type(dtype: Any) -> np.dtype[Any]:
    """It may be spelled as PyTorch's."""
    with contextlib.suppress(TypeError):
        found = np.dtype(str(dtype).removeprefix("torch.") if "torch." in str(dtype) else dtype)
        if found in (np.float32, np.float64):
            return found
    raise InputError("dtype must be float32 or float64", "bad_option")


def real_type(dtype: Any) -> int:
    return int(lib.BL_F32 if numpy_type(dtype) == np.float32 else lib.BL_F64)


def bindable(numbers: Any) -> Any:
    """What Graph.read gave."""
    return Rows(*numbers) if isinstance(numbers, tuple) else numbers


def _scan_result(graph: Any, index: int, steps: int, way: int, count: int, *values: int) -> int:
    """One result, as other ops give. The graph merges the equal scans behind several."""
    inputs, outputs = values[:count], values[count:]
    results = ffi.new("bl_value[]", len(outputs))
    lib.bl_scan(graph, steps, way, count, inputs, len(outputs), outputs, results)
    return int(results[index])


def _stand_in(graph: Any, shape: tuple[int, ...]) -> int:
    """Data that is never bound, since something else takes its place."""
    return int(lib.bl_data(graph, b"a stand-in", len(shape), shape))


_COMPOUNDS: dict[str, Callable[..., int]] = {"scan": _scan_result, "stand_in": _stand_in}


def shaped(name: str, data: Any, shape: tuple[int, ...]) -> Array:
    array = numbers_of(data)
    if array.shape != shape and (array.size, math.prod(shape)) != (1, 1):
        raise InputError(f"{name} has the shape {array.shape}, not {shape}", "bad_shape")
    return array
