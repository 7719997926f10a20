"""A graph of the library, in terms of its handles."""

from __future__ import annotations

import contextlib
import hashlib
import math
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._library import Array, InputError, doubles, elements_of, error_of, ffi, lib, numbers_of


class Handle(int):
    """Names a value of a graph. Its type tells it from an op's other arguments."""


class Graph:
    """A failure is raised at once, and leaves the graph usable.

    Traced values refer to their graph, so it refers to none: a cycle would keep its data alive.
    """

    def __init__(self, dtype: Any = np.float64, merges_arrays: bool = True) -> None:
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise InputError("dtype must be float32 or float64", "bad_option")
        kind = lib.BL_F32 if np.dtype(dtype) == np.float32 else lib.BL_F64
        self._own = ffi.gc(lib.bl_graph_create(kind), lib.bl_graph_destroy)
        self._copies: dict[int, Any] = {}  # by the thread that builds in one
        self._merges_arrays = merges_arrays
        self._captured: dict[tuple[Any, ...], Handle] = {}
        self.dtype = np.dtype(dtype)
        self.epsilon = float(np.finfo(dtype).eps)  # of the coarsest numbers that were met
        self.has_tensors = False  # among what it captured
        self.refusal = ""  # to convert a value, which NumPy may replace by an error of its own
        self.recipes: dict[Handle, tuple[str, tuple[Any, ...]]] = {}  # in the order of building
        # Axes of data whose pandas labels were matched with each other, or with fixed ones (None).
        self.matched_axes: set[tuple[Any, Any]] = set()

    @property
    def pointer(self) -> Any:
        return self._copies.get(threading.get_ident(), self._own)

    @contextlib.contextmanager
    def building_in(self, copy: Any) -> Iterator[None]:
        """Redirects this thread to a solver's copy, in which no data can be bound."""
        self._copies[threading.get_ident()] = copy
        try:
            yield
        finally:
            del self._copies[threading.get_ident()]

    def call(self, name: str, *arguments: Any) -> Any:
        pointer = self.pointer
        result = (_scan_result if name == "scan" else getattr(lib, f"bl_{name}"))(
            pointer, *arguments
        )
        if status := lib.bl_graph_status(pointer):
            try:
                raise error_of(status, lib.bl_graph_error(pointer))
            finally:
                lib.bl_graph_clear_error(pointer)
        return result

    def build(self, name: str, *arguments: Any) -> Handle:
        handle = Handle(self.call(name, *arguments))
        if self.pointer is self._own:
            has_operands = any(isinstance(argument, Handle) for argument in arguments)
            self.recipes.setdefault(handle, (name, arguments if has_operands else ()))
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
            if self.pointer is not self._own or np.isinf(data).any():
                return self.build("constant", data.ndim, data.shape, doubles(data.astype(float)))
        if not self._merges_arrays:
            return self.data("an array", data)
        # Equal arrays become one, so that what they give is computed once.
        key = (data.shape, data.dtype, *(hashlib.sha1(part).digest() for part in parts))
        if key not in self._captured:
            self._captured[key] = self.data("an array", data)
        return self._captured[key]

    def data(self, name: str, data: Any) -> Handle:
        """A value that can be bound again."""
        if hasattr(data, "tocsr"):
            value = self.build("sparse_data", name.encode(), *data.shape, data.nnz)
        else:
            data = numbers_of(data)
            value = self.build("data", name.encode(), data.ndim, data.shape)
        self.bind(name, value, data)
        return value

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

    def run(self, values: list[Handle]) -> list[Array]:
        """The numbers of values that depend on data alone."""
        compiled = lib.bl_function_create(self.pointer, len(values), values)
        arrays = [np.empty(self.shape(value)) for value in values]
        try:
            status = lib.bl_function_run(compiled)
            for value, array in zip(values, arrays):
                status = status or lib.bl_function_read(compiled, value, doubles(array), array.size)
            if status:
                raise error_of(status, lib.bl_function_error(compiled))
        finally:
            lib.bl_function_destroy(compiled)
        return arrays


def _scan_result(graph: Any, index: int, steps: int, way: int, count: int, *values: int) -> int:
    """One result, as other ops give. The graph merges the equal scans behind several."""
    inputs, outputs = values[:count], values[count:]
    results = ffi.new("bl_value[]", len(outputs))
    lib.bl_scan(graph, steps, way, count, inputs, len(outputs), outputs, results)
    return int(results[index])


def shaped(name: str, data: Any, shape: tuple[int, ...]) -> Array:
    array = numbers_of(data)
    if array.shape != shape and (array.size, math.prod(shape)) != (1, 1):
        raise InputError(f"{name} has the shape {array.shape}, not {shape}", "bad_shape")
    return array
