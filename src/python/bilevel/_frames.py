"""Traced values that stand for pandas' series and frames, with pandas' meanings.

What pandas has no meaning for, such as `frame[:, 0]`, keeps that of an array.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._alignment import (
    Axis,
    Table,
    aligned,
    captured,
    is_pandas,
    matching_columns,
    moved,
    pandas_object,
)
from ._dispatch import KINDS, apply, call
from ._elementwise import ELEMENTWISE
from ._library import TraceError
from ._masked import NEUTRAL, skipping
from ._tracer import Tracer, Untraceable, array_of, graph_in, graph_of, lift

AXES: dict[Any, Any] = {0: 0, "index": 0, "rows": 0, 1: 1, "columns": 1, -1: -1, None: None}
BY_POSITION = "head tail shift dropna reset_index to_frame squeeze take repeat".split()
BY_LABELS = "sort_index reindex drop rename".split()
ARITHMETIC = {"add": "add", "sub": "subtract", "mul": "multiply", "div": "divide", "pow": "power"}
ARITHMETIC.update(subtract="subtract", multiply="multiply", divide="divide", truediv="divide")
KEEP_A_SERIES = "flip repeat squeeze take".split()  # among NumPy's functions
AS_ARRAYS = "argmax argmin astype item ravel transpose".split()


class Labelled(Tracer):
    """A series or a frame. Its labels, and which elements are missing, are known while tracing."""

    how_to_fill = "write .dropna() or .fillna(0) first, or .to_numpy() to pair rows by position"

    def __init__(self, table: Table) -> None:
        super().__init__(table.values.graph, table.values.handle, table.values.is_truth)
        self._axes, self.holes, self.relation = table.axes, table.holes, table.values.relation

    def table(self) -> Table:
        return Table(self.bare(), self._axes, self.holes)

    def updated(self, result: Any) -> Any:
        if not isinstance(result, Labelled) or result.ndim != self.ndim:
            return result
        kept = aligned(self.table(), result.table(), 0, "left")[1]
        self.handle, self.is_truth = kept.values.handle, kept.values.is_truth
        self.holes, self.relation = kept.holes, None
        return self

    def _move(self, move: Callable[[Any], Any], by_labels: bool) -> Any:
        return _value(moved(self.table(), move, by_labels))

    def _pick(self, indexer: str, key: Any) -> Any:
        if graph_of(key):
            raise TraceError("pandas cannot pick by a traced value; write np.where(it, a, 0)")
        by_labels = indexer != "iloc" and (indexer == "loc" or not _is_positional(key))
        return self._move(lambda a: (getattr(a, indexer) if indexer else a)[key], by_labels)

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, (list, tuple)) else [key]
        if any(isinstance(part, str) for part in parts):
            return self._pick("", key)
        if not graph_of(key) and not isinstance(key, tuple) and key is not None:
            with contextlib.suppress(LookupError, TypeError, ValueError):
                return self._pick("", key)
        return self.whole()[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.columns if self.ndim == 2 else self.whole())

    def __getattr__(self, name: str) -> Any:
        if name in BY_POSITION or name in BY_LABELS:
            return functools.partial(self._moving, name)
        if name in ARITHMETIC:
            return functools.partial(call, name, functools.partial(_flexible, name, self))
        if name in NEUTRAL:
            return functools.partial(call, name, functools.partial(_reduced, name, self))
        if not name.startswith("_") and self.ndim == 2 and name in self._axes[1].labels:
            return self[name]
        if name not in AS_ARRAYS and hasattr(_sample(), name) and not name.startswith("_"):
            raise Untraceable(f"pandas' .{name} cannot be traced; take .to_numpy() and use NumPy")
        return super().__getattr__(name)

    def _moving(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        if keywords.keys() & {"fill_value", "inplace"} or (
            name == "reset_index" and not keywords.get("drop")
        ):
            raise TraceError(f"{name} can only be traced where it just moves elements")
        if name in ("sort_index", "reindex"):
            self.table().rely_on(0)
        return self._move(lambda a: getattr(a, name)(*arguments, **keywords), name in BY_LABELS)

    def _labels(self, axis: int) -> Any:
        self.table().rely_on(axis)
        return self._axes[axis].labels

    index = property(lambda self: self._labels(0))
    columns = property(lambda self: self._labels(1))
    values = property(lambda self: self.whole())
    loc = property(lambda self: _Indexer(functools.partial(self._pick, "loc")))
    iloc = property(lambda self: _Indexer(functools.partial(self._pick, "iloc")))

    def to_numpy(self, dtype: Any = None) -> Any:
        return self.whole() if dtype is None else self.whole().astype(dtype)

    def copy(self) -> Any:
        return Labelled(self.table())

    def any(self, axis: Any = 0) -> Any:
        return _reduced("max", self.astype(bool), axis)

    def all(self, axis: Any = 0) -> Any:
        return _reduced("min", self.astype(bool), axis)

    def abs(self) -> Any:
        return apply("absolute", self)

    def dot(self, other: Any) -> Any:
        return apply("matmul", self, other)

    def clip(self, lower: Any = None, upper: Any = None) -> Any:
        return apply("clip", self, lower, upper)

    def where(self, cond: Any, other: Any) -> Any:
        if _is_labelled(other) and np.ndim(other) != self.ndim:
            raise TraceError("where can only be traced with a number or a value of its own shape")
        return _elementwise("where", cond, self, other, lead=1)

    def mask(self, cond: Any, other: Any) -> Any:
        return self.where(~cond, other)

    def cumsum(self, axis: Any = 0) -> Any:
        sums = np.cumsum(self.fillna(0).bare(), AXES[axis] or 0)
        return Labelled(Table(sums, self._axes, self.holes))

    def diff(self, periods: int = 1, axis: Any = 0) -> Any:
        earlier = self.shift(periods, axis=axis)
        return self - earlier if not self.is_truth else self ^ earlier

    def fillna(self, value: float) -> Any:
        values = self.bare() if self.holes is None else np.where(self.holes, value, self.bare())
        return Labelled(Table(values, self._axes))


class _Indexer:
    def __init__(self, pick: Callable[[Any], Any]) -> None:
        self._pick = pick

    def __getitem__(self, key: Any) -> Any:
        return self._pick(key)


def _is_positional(key: Any) -> bool:
    if isinstance(key, slice):
        return all(end is None or isinstance(end, int) for end in (key.start, key.stop))
    return isinstance(key, np.ndarray) and key.dtype == bool


def _value(table: Table) -> Any:
    if not table.axes and table.holes is not None:
        raise TraceError(f"this element is missing; {Labelled.how_to_fill}")
    return Labelled(table) if table.axes else table.values


def _is_labelled(a: Any) -> bool:
    return isinstance(a, Labelled) or is_pandas(a)


def _tables(operands: tuple[Any, ...]) -> dict[int, Table]:
    """Those of the operands that have labels, by their positions."""
    graph = graph_in(operands)
    return {
        i: a.table() if isinstance(a, Labelled) else captured(graph, a)
        for i, a in enumerate(operands)
        if _is_labelled(a)
    }


def _elementwise(name: str, *operands: Any, axis: int = 1, lead: int | None = None) -> Any:
    """The result has the labels of the operand `lead`, or else those of all."""
    tables, join = _tables(operands), "outer" if lead is None else "left"
    lead = max(tables, key=lambda i: len(tables[i].axes)) if lead is None else lead
    for i in tables.keys() - {lead}:
        tables[lead], tables[i] = aligned(tables[lead], tables[i], axis, join)
    axes, holes, plain = tables[lead].axes, np.False_, list(operands)
    for i, table in tables.items():
        shape = (-1, 1) if len(table.axes) < len(axes) and axis == 0 else table.values.shape
        plain[i] = table.values.reshape(shape)
        holes = holes if table.holes is None else holes | table.holes.reshape(shape)
    result = apply(name, *plain)
    if holes.any() and (result.is_truth or name in ("fmax", "fmin") or join == "left"):
        raise TraceError(f"{name} cannot be traced with missing elements; {Labelled.how_to_fill}")
    if type(result) is not Tracer or result.shape != tables[lead].values.shape:
        return apply(name, *map(_array, operands))
    return Labelled(
        Table(result, axes, np.broadcast_to(holes, result.shape) if holes.any() else None)
    )


def _flexible(name: str, a: Labelled, other: Any, axis: Any = "columns") -> Any:
    """Such as frame.mul(weights, axis=0)."""
    if a.ndim == 2 and AXES[axis] == 0 and np.ndim(other) == 1 and not _is_labelled(other):
        other = lift(a.bare(), other)[1].reshape(-1, 1)
    return _elementwise(ARITHMETIC[name], a, other, axis=AXES[axis])


def _reduced(name: str, a: Labelled, axis: Any = 0, *, ddof: int = 1) -> Any:
    axis = AXES[axis]
    if axis is None and a.ndim == 2:  # which pandas' versions read differently
        axis = 0 if np.ndim(getattr(_sample(), name)(axis=None)) else None
    options: dict[str, Any] = {"ddof": ddof} if name in ("var", "std") else {}
    holes = None
    if a.holes is None:
        result = apply(name, a.bare(), axis, **options)
    else:
        result, few = skipping(name, a.bare(), a.holes, axis, **options)
        holes = few if few.any() and name not in ("sum", "prod") else None
    return _value(Table(result, [a._axes[1 - axis % 2]] if result.ndim else [], holes))


def _sample() -> Any:
    return pandas_object(np.eye(2), [None, None])


def _product(a: Any, b: Any) -> Any:
    tables = _tables((a, b))
    if len(tables) == 2:
        tables[1] = matching_columns(tables[0], tables[1])
    factors = [Labelled(tables[i]).whole() if i in tables else one for i, one in enumerate((a, b))]
    values = apply("matmul", *factors)
    outer = {i: table.axes[i] for i, table in tables.items() if len(table.axes) == 2}
    if not outer or type(values) is not Tracer or values.ndim > 2:
        return values
    if values.ndim == 1:
        return Labelled(Table(values, list(outer.values())))
    counted = pandas_object(np.broadcast_to(False, values.shape), [None, None]).axes
    return Labelled(Table(values, [outer.get(i) or Axis(counted[i]) for i in range(2)]))


def _apply(name: str, *arguments: Any, **keywords: Any) -> Any:
    first, everything = arguments[0], (*arguments, *keywords.values())
    if name == "clip" and _is_labelled(first):
        low, high = (*arguments[1:], None, None)[:2]
        low, high = (
            next((keywords[word] for word in words if word in keywords), given)
            for words, given in ((("a_min", "min"), low), (("a_max", "max"), high))
        )
        return _elementwise(name, first, low, high, lead=0)
    if name in ELEMENTWISE and name not in ("clip", "copy") and not keywords:
        return _elementwise(name, *arguments)
    if name == "matmul":
        return call(name, _product, *arguments, **keywords)
    if isinstance(first, Labelled):
        if name in NEUTRAL and "keepdims" not in keywords:
            return call(name, _as_numpy_asks, name, *arguments, **keywords)
        if name in KEEP_A_SERIES and first.ndim == 1 and not graph_of(everything[1:]):
            return first._move(lambda a: getattr(np, name)(a, *arguments[1:], **keywords), False)
        if name == "cumsum":
            return call(name, first.cumsum, *arguments[1:], **keywords)
        if name == "transpose" and len(everything) == 1:
            holes = None if first.holes is None else first.holes.T
            return Labelled(Table(first.bare().T, first._axes[::-1], holes))
        if name in ("shape", "ndim", "size"):
            return apply(name, first.bare(), *arguments[1:], **keywords)
    return apply(name, *map(_array, arguments), **{k: _array(v) for k, v in keywords.items()})


def _as_numpy_asks(name: str, a: Labelled, axis: Any = None, *, ddof: int = 0) -> Any:
    """np.sum(frame) calls frame.sum, with NumPy's defaults."""
    return _reduced({"amin": "min", "amax": "max"}.get(name, name), a, axis, ddof=ddof)


def _array(a: Any) -> Any:
    return a.whole() if isinstance(a, Labelled) else array_of(a) if is_pandas(a) else a


KINDS.append((_is_labelled, _apply))
