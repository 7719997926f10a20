"""NumPy's functions on traced values that work along axes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._dispatch import RULES, rule
from ._elementwise import is_true, numbers
from ._library import InputError, TraceError
from ._shapes import axes_of
from ._tracer import Tracer, lift, like, op


def _kept(result: Any, a: Tracer, axis: Any, keepdims: bool) -> Any:
    axes = axes_of(a, axis)
    lengths = [1 if i in axes else length for i, length in enumerate(a.shape)]
    return result.reshape(lengths) if keepdims else result


def _reduce(name: str, a: Tracer, axis: Any, keepdims: bool) -> Any:
    axes = axes_of(a, axis)
    result = numbers(a)
    if len(axes) == a.ndim and name in ("sum", "mean"):
        result = op(name, a)
    elif len(axes) == a.ndim:
        result = a.reshape(-1).build(f"{name}_along", 0)
    else:
        for one in sorted(axes, reverse=True):
            result = result.build(f"{name}_along", one)
    return _kept(result, a, axis, keepdims)


def _total(name: str) -> Callable[..., Any]:
    def reduce(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        if dtype is None:
            return _reduce(name, a, axis, keepdims)
        total = _reduce(name, a.astype(dtype), axis, keepdims)
        return is_true(total) if np.dtype(dtype) == bool else total

    return reduce


def _extreme(name: str, prepare: Callable[[Tracer], Tracer] = lambda a: a) -> Callable[..., Any]:
    def reduce(a: Tracer, axis: Any = None, *, keepdims: bool = False) -> Any:
        a = prepare(a)
        return like(_reduce(name, a, axis, keepdims), a)

    return reduce


RULES.update(sum=_total("sum"), mean=_total("mean"), min=_extreme("min"), max=_extreme("max"))
RULES.update(amin=RULES["min"], amax=RULES["max"])
RULES.update(all=_extreme("min", is_true), any=_extreme("max", is_true))


@rule("count_nonzero")
def _count_nonzero(a: Tracer, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _reduce("sum", is_true(a), axis, keepdims)


@rule("var")
def _var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    count = math.prod(a.shape[i] for i in axes_of(a, axis))
    squares = np.square(a - np.mean(a, axis, keepdims=True))
    return np.sum(squares, axis, keepdims=keepdims) / max(count - ddof, 0)


@rule("std")
def _std(a: Tracer, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(_var(a, axis, ddof=ddof, keepdims=keepdims))


@rule("average")
def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return np.mean(a, axis, keepdims=keepdims)
    a, weights = map(numbers, lift(a, weights))
    if weights.shape != a.shape:
        axes = axes_of(a, axis)
        if axis is None or weights.shape != tuple(a.shape[i] for i in axes):
            raise InputError(
                f"weights of shape {weights.shape} do not fit {a.shape} along the axis {axis}",
                "bad_shape",
            )
        lengths = [length if i in axes else 1 for i, length in enumerate(a.shape)]
        weights = np.transpose(weights, np.argsort(axes).tolist()).reshape(lengths)
    return np.sum(a * weights, axis, keepdims=keepdims) / np.sum(weights, axis, keepdims=keepdims)


@rule("prod")
def _prod(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    axes = axes_of(a, axis)
    factors = np.moveaxis(a, axes, range(len(axes)))
    factors = numbers(factors.reshape(-1, *factors.shape[len(axes) :]))
    while len(factors) > 1:  # by halves, so that the ops are few
        half = len(factors) // 2
        products = factors[:half] * factors[half : 2 * half]
        factors = np.concatenate([products, factors[-1:]]) if len(factors) % 2 else products
    return _kept(factors[0], a, axis, keepdims)


@rule("cumsum")
def _cumsum(a: Any, axis: int | None = None) -> Any:
    sums: Any = numbers(a.reshape(-1) if axis is None else np.moveaxis(a, axis, 0))
    for gap in 2 ** np.arange((len(sums) - 1).bit_length()):
        sums = np.concatenate([sums[:gap], sums[gap:] + sums[:-gap]])
    return np.moveaxis(sums, 0, axis or 0)


@rule("diff")
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if n == 0:
        return a
    parts = lift(*(part for part in (prepend, a, append) if part is not None))
    edge = list(np.shape(a))
    edge[axis] = 1
    a = np.concatenate([p if p.ndim else np.broadcast_to(p, edge) for p in parts], axis)
    before = (slice(None),) * axes_of(a, axis)[0]
    for _ in range(n):
        later, earlier = a[(*before, slice(1, None))], a[(*before, slice(-1))]
        a = later != earlier if a.is_truth else later - earlier
    return a


@rule("argmax")
def _argmax(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    result = op("argmax", a.reshape(-1) if axis is None else np.moveaxis(a, axis, -1))
    return _kept(result, a, axis, keepdims)


@rule("argmin")
def _argmin(a: Tracer, axis: int | None = None, *, keepdims: bool = False) -> Any:
    return _argmax(-a, axis, keepdims=keepdims)


@rule("linalg.norm")
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord in (None, "fro") or (ord == 2 and len(axes_of(x, axis)) == 1):
        return np.sqrt(np.sum(np.square(x), axis, keepdims=keepdims))
    if len(axes_of(x, axis)) != 1 or isinstance(ord, str) or ord <= 0:
        raise TraceError(f"the norm {ord!r} cannot be traced here; write it with np.sum")
    if ord == np.inf:
        return np.max(np.fabs(x), axis, keepdims=keepdims)
    return np.sum(np.fabs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)
