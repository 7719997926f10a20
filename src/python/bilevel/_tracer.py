"""Traced values: they stand for arrays, and record what NumPy is asked to do with them."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from . import _callers, _views
from ._dispatch import RULES, apply
from ._graph import Graph, Handle
from ._library import Array, TraceError

MOST_UNPACKED = 1000  # elements of a value that np.array() takes apart


class Untraceable(TraceError, AttributeError):
    """A method that traced values lack."""


def _operator(name: str) -> Callable[..., Any]:
    def forward(*operands: Any) -> Any:
        if getattr(operands[-1], "__array_ufunc__", 0) is None:
            return NotImplemented  # a penalty
        return apply(name, *operands)

    return forward


def _operators(name: str) -> tuple[Callable[..., Any], ...]:
    """An operator, its reflection, and its form in place."""
    forward = _operator(name)
    return forward, lambda a, b: forward(b, a), lambda a, b: a.updated(forward(a, b))


class Tracer:
    """Stands for an array while a function is traced. It has a shape, but no numbers yet."""

    __array_priority__ = __pandas_priority__ = 5000
    holes: Array = None  # a mask of the elements that are missing, if any are
    how_to_fill: ClassVar[str] = ""

    def __init__(self, graph: Graph, handle: Handle, is_truth: bool = False) -> None:
        self.graph, self.handle, self.is_truth = graph, handle, is_truth
        self.shape = graph.shape(handle)
        self.ndim, self.size = len(self.shape), math.prod(self.shape)
        self.relation: tuple[Handle, int, Handle] | None = None  # for a constraint
        self.source: tuple[Tracer, Callable[[Any], Any]] | None = None  # of a view; see _views.py
        self.views: list[Any] = []

    def __copy__(self) -> Tracer:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, source=None, views=[])
        return twin

    def __deepcopy__(self, memo: Any) -> Tracer:
        return copy.copy(self)

    def bare(self) -> Tracer:
        """The same elements as a plain array, with anything in its holes."""
        array = Tracer(self.graph, self.handle, self.is_truth)
        array.relation = self.relation
        return array

    def whole(self) -> Tracer:
        """The same elements as a plain array."""
        if self.holes is not None:
            raise TraceError(f"this cannot be traced with missing elements; {self.how_to_fill}")
        return self if type(self) is Tracer else self.bare()

    def build(self, name: str, *arguments: Any) -> Tracer:
        """An op of the library on this value, and on more values or numbers."""
        handles = (lift(self, a)[1].handle if isinstance(a, Tracer) else a for a in arguments)
        return Tracer(self.graph, self.graph.build(name, self.handle, *handles))

    def updated(self, result: Any) -> Any:
        """What `self += ...` leaves. A scalar is replaced, and so is what cannot hold the result."""
        if not self.ndim or type(result) is not Tracer or result.shape != self.shape:
            return result
        if self.is_truth and not result.is_truth:
            return result
        _views.store(self, ..., result)
        return self

    def __repr__(self) -> str:
        return f"<traced value of shape {self.shape}>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    @_callers.UfuncHook
    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return apply(name, *inputs, **keywords)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
        return apply(name, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        """NumPy's methods, such as a.sum(0)."""
        if name not in RULES or name == "index":
            raise Untraceable(f".{name} cannot be traced; use NumPy's functions on the value")
        return lambda *arguments, **keywords: apply(name, self, *arguments, **keywords)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        """An array of traced elements, so that np.array([y[0], y[1]]) works."""
        caller = sys._getframe(1)
        if (stand_in := _callers.stand_in(self, caller)) is not None:
            return stand_in
        if self.size > MOST_UNPACKED:
            raise TraceError(_callers.NO_ARRAY)
        array, elements = self.whole(), np.empty(self.shape, object)
        for index in np.ndindex(self.shape):
            elements[index] = array[index]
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
        if type(self) is not Tracer:
            raise TraceError("this traced value cannot be changed; use np.where or np.concatenate")
        new = lift(self, value)[1]
        if isinstance(key, Tracer) and key.is_truth and new.size == 1:
            chosen = key.whole().reshape(key.shape + (1,) * (self.ndim - key.ndim))
            key, new = ..., np.where(chosen, new.reshape(()), self)
        elif graph_of(key):
            raise TraceError("traced indices cannot be assigned to; write np.where(it, new, old)")
        _views.store(self, key, new != 0 if self.is_truth else new)

    def __getitem__(self, key: Any) -> Any:
        return apply("index", self, key)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a scalar has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    @property
    def _typ(self) -> str:
        return "dataframe" if _callers.asks_whether_to_defer(sys._getframe(1)) else ""

    @property
    def dtype(self) -> Any:
        return np.dtype(bool if self.is_truth else float)

    @property
    def T(self) -> Any:
        return apply("transpose", self)

    def reshape(self, *shape: Any, **keywords: Any) -> Any:
        return apply("reshape", self, shape[0] if len(shape) == 1 else shape, **keywords)

    def transpose(self, *axes: Any) -> Any:
        return apply("transpose", self, *(axes if len(axes) < 2 else [axes]))

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("*")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("**")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __and__, __rand__, __iand__ = _operators("logical_and")
    __or__, __ror__, __ior__ = _operators("logical_or")
    __xor__, __rxor__, __ixor__ = _operators("logical_xor")
    __neg__, __pos__ = _operator("negative"), _operator("positive")
    __abs__, __invert__ = _operator("absolute"), _operator("logical_not")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")
    __hash__ = object.__hash__


def graph_of(value: Any) -> Graph | None:
    """That of the first traced value in some nested arguments."""
    if isinstance(value, Tracer):
        return value.graph
    if hasattr(value, "iloc") and hasattr(value, "axes") and np.any(value.dtypes == object):
        value = value.to_numpy()  # such as pd.Series(traced)
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    if not isinstance(value, (list, tuple)):
        return None
    return next(filter(None, map(graph_of, value)), None)


def lift_into(graph: Graph, value: Any) -> Tracer:
    """A number, an array, a nested list or a traced value, as a plain array of this graph."""
    if isinstance(value, Tracer):
        if value.graph is not graph:
            raise TraceError("this value was traced in an earlier call; compute it again")
        return value.whole()
    if np.ma.is_masked(value):
        raise TraceError("this cannot be traced with a masked array; write its .filled(0)")
    if hasattr(value, "tocsr") and value.ndim == 2:
        return Tracer(graph, graph.capture(value), value.dtype == bool)
    graph.has_tensors |= hasattr(value, "detach")
    if not isinstance(value, (list, tuple)) or not graph_of(value):
        value = array_of(value)
    if not graph_of(value):
        return Tracer(graph, graph.capture(value), value.dtype == bool)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return lift_into(graph, value.item())
    return lift_into(graph, RULES["stack"]([lift_into(graph, item) for item in value]))


def array_of(value: Any) -> Array:
    """Anything like an array as one of NumPy's, which keeps its booleans."""
    if hasattr(value, "toarray"):
        return value.toarray()
    if not hasattr(value, "iloc"):
        return np.asarray(value.detach() if hasattr(value, "detach") else value)
    kinds = {dtype.kind for dtype in (value.dtypes if value.ndim == 2 else [value.dtype])}
    wanted = bool if kinds == {"b"} else float if len(kinds) > 1 and kinds <= set("biuf") else None
    return np.ascontiguousarray(value.to_numpy(wanted))  # by rows, as mini-batches take them


def graph_in(values: Any) -> Graph:
    """As graph_of, where one of the values is traced."""
    graph = graph_of(values)
    assert graph
    return graph


def lift(*values: Any) -> list[Tracer]:
    graph = graph_in(values)
    return [lift_into(graph, value) for value in values]


def op(name: str, *operands: Any) -> Tracer:
    """An op of the library whose arguments are all values."""
    first, *others = lift(*operands)
    return first.build(name, *others)


def like(result: Tracer, *operands: Tracer) -> Tracer:
    """A result that is made of its operands' elements, and so is a mask if they all are."""
    result.is_truth = all(a.is_truth for a in operands)
    return result
