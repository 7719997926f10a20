"""Traced values: they stand for arrays, and record what NumPy is asked to do with them."""

from __future__ import annotations

import contextlib
import hashlib
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._library import Array, InputError, TraceError, elements_of, error_of, ffi, lib, numbers_of

RULES: dict[str, Callable[..., Any]] = {}  # by the name of NumPy's function; see _rules.py
MOST_UNPACKED = 1000  # elements of a value that np.array() takes apart


@contextlib.contextmanager
def _frames_defer() -> Iterator[None]:
    """pandas does not leave `frame @ value` to the value, as it does the other operators."""
    pandas = sys.modules.get("pandas")
    products = {kind: kind.dot for kind in (pandas.DataFrame, pandas.Series)} if pandas else {}
    for kind, own in products.items():
        kind.dot = lambda a, b, own=own: b.__rmatmul__(a) if isinstance(b, Tracer) else own(a, b)
    try:
        yield
    finally:
        for kind, own in products.items():
            kind.dot = own


class Graph:
    """A graph of the library. A failure is raised at once, and leaves it usable."""

    def __init__(self, dtype: Any = np.float64) -> None:
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise InputError("dtype must be float32 or float64", "bad_option")
        kind = lib.BL_F32 if np.dtype(dtype) == np.float32 else lib.BL_F64
        self.pointer = ffi.gc(lib.bl_graph_create(kind), lib.bl_graph_destroy)
        self._is_copy = False
        self.refusal = ""  # to convert a value, which NumPy may replace by an error of its own
        self._captured: dict[tuple[Any, ...], tuple[Any, Tracer]] = {}

    def call(self, name: str, *arguments: Any) -> Any:
        handles = [self.lift(a).handle if isinstance(a, Tracer) else a for a in arguments]
        result = getattr(lib, f"bl_{name}")(self.pointer, *handles)
        if status := lib.bl_graph_status(self.pointer):
            error = error_of(status, lib.bl_graph_error(self.pointer))
            lib.bl_graph_clear_error(self.pointer)
            raise error
        return result

    @contextlib.contextmanager
    def tracing(self) -> Iterator[None]:
        """Around calls to the user's functions."""
        try:
            with _frames_defer():
                yield
        except (IndexError, ValueError) as error:
            if not self.refusal or isinstance(error, InputError):
                raise
            raise TraceError(self.refusal).with_traceback(error.__traceback__) from None

    @contextlib.contextmanager
    def building_in(self, copy: Any) -> Iterator[Graph]:
        """Redirects all values to a solver's copy, in which no data can be bound."""
        own, self.pointer, self._is_copy = self.pointer, copy, True
        try:
            yield self
        finally:
            self.pointer, self._is_copy = own, False

    def build(self, name: str, *arguments: Any) -> Tracer:
        return Tracer(self, self.call(name, *arguments))

    def lift(self, value: Any) -> Tracer:
        """A number, an array or a nested list as a value of this graph."""
        if isinstance(value, Tracer):
            if value.graph is not self:
                raise TraceError("this value was traced in an earlier call; compute it again")
            return value
        if hasattr(value, "tocsr"):
            return self._capture((id(value),), value)
        is_nested = isinstance(value, (list, tuple)) or getattr(value, "dtype", None) == "O"
        if is_nested and graph_of(value):
            if isinstance(value, np.ndarray) and value.ndim == 0:
                return self.lift(value.item())
            return self.lift(RULES["stack"]([self.lift(item) for item in value]))
        array = numbers_of(value)
        if array.ndim == 0:
            return self.build("scalar", float(array))
        if self._is_copy or np.isinf(array).any():
            wide = array.astype(np.float64)
            return self.build(
                "constant", array.ndim, array.shape, ffi.from_buffer("double[]", wide)
            )
        if (
            isinstance(value, np.ndarray)
            and value.ndim == 2
            and not value.flags.c_contiguous
            and value.flags.f_contiguous
        ):
            return self.build("transpose", self.lift(value.T))
        # Equal arrays become one, so that what they give is computed once.
        return self._capture((array.shape, array.dtype, hashlib.sha1(array).digest()), array)

    def _capture(self, key: tuple[Any, ...], data: Any) -> Tracer:
        if key not in self._captured:
            self._captured[key] = (
                data if hasattr(data, "tocsr") else None,
                self.data("an array", data),
            )
        return self._captured[key][1]

    def data(self, name: str, data: Any) -> Tracer:
        """A value that can be bound again."""
        if hasattr(data, "tocsr"):
            value = self.build("sparse_data", name.encode(), *data.shape, data.nnz)
        else:
            data = numbers_of(data)
            value = self.build("data", name.encode(), data.ndim, data.shape)
        self.bind(name, value, data)
        return value

    def bind(self, name: str, value: Tracer, data: Any) -> None:
        if not hasattr(data, "tocsr"):
            self.call("bind", value, *elements_of(shaped(name, data, value.shape)))
            return
        if data.shape != value.shape:
            raise InputError(f"{name} has the shape {data.shape}, not {value.shape}", "bad_shape")
        rows = data.tocsr()
        starts = ffi.from_buffer("int64_t[]", rows.indptr.astype(np.int64))
        columns = ffi.from_buffer("int32_t[]", rows.indices.astype(np.int32))
        self.call("bind_csr", value, starts, columns, *elements_of(numbers_of(rows.data))[:2])


def shaped(name: str, data: Any, shape: tuple[int, ...]) -> Array:
    array = numbers_of(data)
    if array.shape != shape and (array.size, math.prod(shape)) != (1, 1):
        raise InputError(f"{name} has the shape {array.shape}, not {shape}", "bad_shape")
    return array


def graph_of(value: Any) -> Graph | None:
    """That of the first traced value in some nested arguments."""
    if isinstance(value, Tracer):
        return value.graph
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    if not isinstance(value, (list, tuple)):
        return None
    return next(filter(None, map(graph_of, value)), None)


def lift(*values: Any) -> list[Tracer]:
    graph = graph_of(values)
    assert graph
    return [graph.lift(value) for value in values]


def op(name: str, *operands: Any) -> Tracer:
    """An op of the library whose arguments are all values."""
    values = lift(*operands)
    return values[0].graph.build(name, *values)


def _apply(name: str, *arguments: Any, **keywords: Any) -> Any:
    if name not in RULES:
        raise TraceError(
            f"{name} cannot be traced. Write it with NumPy's arithmetic, reductions, linear algebra "
            "and np.where, or with bilevel's own functions, such as bilevel.logsumexp"
        )
    if keywords.pop("out", None) is not None:
        raise TraceError("a traced value cannot be stored in an array; write a = a + b, not a += b")
    try:
        return RULES[name](*arguments, **keywords)
    except TypeError as error:
        if "unexpected keyword" not in str(error):
            raise
        raise TraceError(f"{name} cannot be traced with {', '.join(keywords)}=") from None


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    def apply(self: Tracer, *other: Any) -> Any:
        if other and getattr(other[0], "__array_ufunc__", 0) is None:
            return NotImplemented  # a penalty
        return RULES[name](*other, self) if reflected else RULES[name](self, *other)

    return apply


class Tracer:
    """Stands for an array while a function is traced. It has a shape, but no numbers yet."""

    __array_priority__ = __pandas_priority__ = 5000
    dtype = np.dtype(np.float64)

    def __init__(self, graph: Graph, handle: int) -> None:
        self.graph, self.handle = graph, handle
        self.ndim: int = lib.bl_rank(graph.pointer, handle)
        self.shape = tuple(lib.bl_dim(graph.pointer, handle, axis) for axis in range(self.ndim))
        self.size: int = math.prod(self.shape)
        self.is_truth = False
        self.relation: tuple[Tracer, int, Tracer] | None = None  # for a constraint

    def __repr__(self) -> str:
        return f"<traced value of shape {self.shape}>"

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return _apply(name, *inputs, **keywords)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _apply(function.__name__, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        """NumPy's methods, such as a.sum(0)."""
        if name not in RULES:
            raise AttributeError(f"{name} cannot be traced; use NumPy's functions on the value")
        return lambda *arguments, **keywords: _apply(name, self, *arguments, **keywords)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        """An array of traced elements, so that np.array([y[0], y[1]]) works."""
        caller = sys._getframe(1).f_globals.get("__name__", "")
        # SciPy's sparse matrices leave an operator to us when they see one object.
        is_whole = self.ndim == 0 or caller.startswith("scipy.sparse")
        if not is_whole and (caller.startswith("scipy") or self.size > MOST_UNPACKED):
            raise TraceError(
                "a traced value cannot become an array. Leave out np.asarray, join values with "
                "np.stack, and take bilevel.logsumexp and its like in place of SciPy's"
            )
        elements = np.empty(() if is_whole else self.shape, object)
        for index in np.ndindex(elements.shape):
            elements[index] = self if is_whole else self[index]
        return elements

    def __bool__(self) -> bool:
        raise TraceError(
            "an `if`, `and`, min() or max() on a traced value would keep one branch for good; "
            "write np.where(condition, a, b), &, np.minimum or np.maximum"
        )

    def __float__(self) -> float:
        self.graph.refusal = (
            "a traced value is not a number yet. Use np.exp and its like in place of math.exp and "
            "float(), and np.stack in place of filling an array"
        )
        raise TraceError(self.graph.refusal)

    def __index__(self) -> int:
        self.graph.refusal = "a traced value cannot index a plain array; write bilevel.take(a, i)"
        raise TraceError(self.graph.refusal)

    def __setitem__(self, key: Any, value: Any) -> None:
        raise TraceError("a traced value cannot be changed; use np.where or np.concatenate")

    def __getitem__(self, key: Any) -> Any:
        return RULES["index"](self, key)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a scalar has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    @property
    def T(self) -> Any:
        return RULES["transpose"](self)

    def reshape(self, *shape: Any) -> Any:
        return RULES["reshape"](self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Any:
        return RULES["transpose"](self, axes[0] if len(axes) == 1 else axes or None)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", True)
    __and__ = __rand__ = _operator("logical_and")
    __or__ = __ror__ = _operator("logical_or")
    __neg__, __pos__ = _operator("negative"), _operator("positive")
    __abs__, __invert__ = _operator("absolute"), _operator("logical_not")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")
    __hash__ = object.__hash__
