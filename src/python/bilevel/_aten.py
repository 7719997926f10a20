"""PyTorch's basic operations on traced values. Each rule takes its operation's own arguments.

A rule that returns NotImplemented leaves the case to PyTorch's decompositions.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _functions
from ._dispatch import Rule
from ._elementwise import is_true, numbers
from ._tracer import Tracer, graph_in, graph_of, lift, lift_into, op

ATEN: dict[str, Callable[..., Any]] = {}  # by the operation's name


class Unfollowed(Exception):
    """Its message goes on from the name of the layer."""


def aten(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        ATEN.update(dict.fromkeys(names, function))
        return function

    return register


@aten("_local_scalar_dense", "is_nonzero", "item", "equal", "nonzero", "masked_select")
def _refuse_to_read(*_: Any) -> Any:
    raise Unfollowed(
        "reads a traced value, as in an `if`, .item() or a mask as an index, which would keep one "
        "outcome for good; write torch.where"
    )


# Element by element.

_SAME = "abs sign exp expm1 exp2 log log1p log2 log10 sqrt square reciprocal sin cos tan sinh cosh"
_SAME += (
    " tanh minimum maximum hypot logaddexp isnan logical_not logical_and logical_or logical_xor"
)
_SAME += " matmul dot kron where tril triu flip diagonal trace"
_RENAMED = "neg:negative pow:power mul:multiply atan:arctan atan2:arctan2 asin:arcsin acos:arccos"
_RENAMED += " lt:less le:less_equal gt:greater ge:greater_equal eq:equal ne:not_equal"
_RENAMED += " bitwise_not:logical_not bitwise_and:logical_and bitwise_or:logical_or"
_RENAMED += " mm:matmul bmm:matmul mv:matmul vdot:dot"
ATEN.update({name: getattr(np, name) for name in _SAME.split()})
ATEN.update({name: getattr(np, own) for name, own in (p.split(":") for p in _RENAMED.split())})
ATEN.update({name: functools.partial(op, name) for name in ("relu", "sigmoid", "erf", "lgamma")})
ATEN.update(
    add=lambda a, b, alpha=1: a + (b if alpha == 1 else alpha * b),
    sub=lambda a, b, alpha=1: a - (b if alpha == 1 else alpha * b),
    rsub=lambda a, b, alpha=1: b - alpha * a,
    div=lambda a, b, rounding_mode=None: NotImplemented if rounding_mode else a / b,
    rsqrt=lambda a: 1 / np.sqrt(a),
    clamp=lambda a, min=None, max=None: np.clip(a, min, max),
    clamp_min=np.maximum,
    clamp_max=np.minimum,
    masked_fill=lambda a, mask, value: np.where(mask, value, a),
    log_sigmoid=lambda a: -op("softplus", -a),
    leaky_relu=lambda a, negative_slope=0.01: np.where(a > 0, a, negative_slope * a),
    silu=lambda a: a * op("sigmoid", a),
    detach=lambda a: a if a.is_truth else op("stop_gradient", a),
    einsum=lambda equation, tensors, path=None: np.einsum(equation, *tensors),
    addmm=lambda c, a, b, beta=1, alpha=1: alpha * (a @ b) + (beta * c if beta else 0),
    linalg_solve=lambda a, b, left=True: np.linalg.solve(a, b) if left else NotImplemented,
    linalg_inv=np.linalg.inv,
    linalg_cholesky=lambda a, upper=False: NotImplemented if upper else np.linalg.cholesky(a),
)
ATEN["baddbmm"] = ATEN["addmm"]


@aten("hardtanh")
def _hardtanh(a: Tracer, min_val: float = -1, max_val: float = 1) -> Any:
    return np.where(a <= min_val, min_val, np.where(a >= max_val, max_val, a))


@aten("softplus")
def _softplus(a: Tracer, beta: float = 1, threshold: float = 20) -> Any:
    return np.where(beta * a > threshold, a, op("softplus", beta * a) / beta)


@aten("gelu")
def _gelu(a: Any, approximate: str = "none") -> Any:
    if approximate == "tanh":
        return a * (0.5 + 0.5 * np.tanh(math.sqrt(2 / math.pi) * (a + 0.044715 * a * a * a)))
    return a * (0.5 + 0.5 * op("erf", a * math.sqrt(0.5)))


# Along axes.


def _axes(a: Any, dim: Any) -> Any:
    """No axes at all stand for every one."""
    return tuple(dim) or None if isinstance(dim, (list, tuple)) else dim if a.ndim else None


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(a: Any, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
        return function(a, _axes(a, dim), keepdims=keepdim)

    return reduce


def _extreme(of_pair: Any, along: Any, place: Any) -> Callable[..., Any]:
    """The first of tied extremes gets the derivative, as its index is returned."""

    def reduce(a: Any, dim: Any = None, keepdim: bool = False) -> Any:
        if not isinstance(dim, int):
            return along(a) if dim is None else of_pair(a, dim)
        index = place(a, dim, keepdims=True)
        places = np.expand_dims(np.arange(a.shape[dim]), tuple(range(1, a.ndim - dim % a.ndim)))
        value = np.sum(np.where(index == places, a, 0), dim, keepdims=keepdim)
        return value, index.reshape(value.shape)

    return reduce


def _spread(function: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(
        a: Any, dim: Any = None, unbiased: Any = 1, keepdim: bool = False, **more: Any
    ) -> Any:
        dim, unbiased = (None, dim) if isinstance(dim, bool) else (dim, unbiased)
        ddof = unbiased if more.get("correction") is None else more["correction"]
        return function(a, _axes(a, dim), ddof=ddof, keepdims=keepdim)

    return reduce


@aten("linalg_vector_norm", "norm")
def _norm(a: Any, ord: Any = 2, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    if ord == np.inf:
        return np.max(abs(a), _axes(a, dim), keepdims=keepdim)
    if ord in (2, None):
        return np.sqrt(np.sum(a * a, _axes(a, dim), keepdims=keepdim))
    if ord <= 0:
        raise Unfollowed(f"uses the norm of order {ord}, which the library lacks")
    return np.sum(abs(a) ** ord, _axes(a, dim), keepdims=keepdim) ** (1 / ord)


for _name in "sum mean amax amin prod any all argmax argmin".split():
    ATEN[_name] = _reduction(getattr(np, _name))
ATEN.update(
    max=_extreme(np.maximum, np.max, np.argmax),
    min=_extreme(np.minimum, np.min, np.argmin),
    var=_spread(np.var),
    std=_spread(np.std),
    cumsum=lambda a, dim, dtype=None: np.cumsum(a, dim),
    softmax=lambda a, dim, *_, **__: _functions.softmax(a, dim),
    log_softmax=lambda a, dim, *_, **__: _functions.log_softmax(a, dim),
    logsumexp=lambda a, dim, keepdim=False: (
        _functions.logsumexp(a, dim[0], keepdim) if len(dim) == 1 else NotImplemented
    ),
)
ATEN.update(_softmax=ATEN["softmax"], _log_softmax=ATEN["log_softmax"])


# Moving elements.


def _along(a: Any, dim: int, key: Any) -> Any:
    return a[(slice(None),) * (dim % a.ndim) + (key,)]


@aten("slice")
def _slice(a: Any, dim: int = 0, start: Any = None, end: Any = None, step: int = 1) -> Any:
    return _along(a, dim, slice(start, end, step))


@aten("split_with_sizes", "unsafe_split_with_sizes", "split", "unsafe_split")
def _split(a: Any, sizes: Any, dim: int = 0) -> Any:
    starts = (
        list(range(0, a.shape[dim], sizes))
        if isinstance(sizes, int)
        else [0, *itertools.accumulate(sizes[:-1])]
    )
    return [_slice(a, dim, *ends) for ends in zip(starts, [*starts[1:], None])]


@aten("squeeze")
def _squeeze(a: Any, dim: Any = None) -> Any:
    axes = range(a.ndim) if dim is None or not a.ndim else np.atleast_1d(dim)
    return np.squeeze(a, tuple(int(axis) for axis in axes if a.shape[axis] == 1))


@aten("expand")
def _expand(a: Any, size: list[int], implicit: bool = False) -> Any:
    own = (0,) * (len(size) - a.ndim) + a.shape
    return np.broadcast_to(a, [n if wanted < 0 else wanted for n, wanted in zip(own, size)])


@aten("index")
def _index(a: Any, indices: list[Any]) -> Any:
    table = lift_into(graph_in([a, indices]), a)
    if any(graph_of(index) and index.is_truth for index in indices):
        _refuse_to_read()
    if len(indices) > 1 and all(index is None for index in indices[:-1]):
        return (
            np.take(table, indices[-1], len(indices) - 1)
            if graph_of(indices)
            else _along(table, len(indices) - 1, indices[-1])
        )
    return table[tuple(slice(None) if index is None else index for index in indices)]


@aten("index_put", "_index_put_impl")
def _index_put(a: Any, indices: list[Any], values: Any, accumulate: bool = False, *_: Any) -> Any:
    if accumulate:
        return NotImplemented
    changed = np.copy(lift_into(graph_in([a, indices, values]), a))
    key = tuple(slice(None) if index is None else index for index in indices)
    changed[key[0] if len(key) == 1 else key] = values
    return changed


@aten("gather")
def _gather(a: Any, dim: int, index: Any, sparse_grad: bool = False) -> Any:
    a = lift(a, index)[0]
    for axis in set(range(a.ndim)) - {dim % a.ndim}:
        a = _slice(a, axis, 0, index.shape[axis])
    return np.take_along_axis(a, index, dim)


@aten("unfold")
def _unfold(a: Any, dim: int, size: int, step: int) -> Any:
    windows = np.arange(0, a.shape[dim] - size + 1, step)[:, None] + np.arange(size)
    return np.moveaxis(_along(a, dim, windows), dim % a.ndim + 1, -1)


@aten("constant_pad_nd")
def _constant_pad(a: Any, pad: list[int], value: float = 0) -> Any:
    return _pad(a, pad, "constant", value)


@aten("pad")
def _pad(a: Any, pad: list[int], mode: str = "constant", value: Any = None) -> Any:
    """The last axis comes first, and a negative width cuts."""
    widths = [(0, 0)] * (a.ndim - len(pad) // 2) + list(zip(pad[-2::-2], pad[::-2]))
    for axis, (before, after) in enumerate(widths):
        a = _slice(a, axis, max(-before, 0), a.shape[axis] + min(after, 0))
    kept = np.maximum(widths, 0)
    if mode == "constant":
        return np.pad(a, kept, constant_values=value or 0)
    return np.pad(a, kept, {"replicate": "edge", "circular": "wrap"}.get(mode, mode))


@aten("to", "_to_copy", "type_as")
def _converted(a: Tracer, *arguments: Any, **keywords: Any) -> Any:
    """Traced whole numbers are reals too, so a conversion to an integer type changes nothing."""
    given = [*arguments, *keywords.values()]
    wants_mask = any(str(one) == "torch.bool" or getattr(one, "dtype", 0) == bool for one in given)
    is_typed = any(hasattr(one, "is_floating_point") or hasattr(one, "dtype") for one in given)
    return is_true(a) if wants_mask else numbers(a) if is_typed else a


def _filled(a: Any, size: Any, number: Any, dtype: Any = None, **_: Any) -> Any:
    is_mask = a.dtype == bool if dtype is None else str(dtype) == "torch.bool"
    graph = graph_in([a, number])
    filled = np.broadcast_to(lift_into(graph, number), a.shape if size is None else size)
    return np.copy(Tracer(graph, filled.handle, is_mask))


for _name, _number in {"zeros": 0, "empty": 0, "ones": 1}.items():
    ATEN[f"{_name}_like"] = functools.partial(_filled, size=None, number=_number)
    ATEN[f"new_{_name}"] = functools.partial(_filled, number=_number)
for _name in ("view", "reshape", "_unsafe_view", "_reshape_alias"):
    ATEN[_name] = lambda a, size, *_: (
        np.reshape(a, size) if isinstance(size, list) else NotImplemented
    )
ATEN.update(
    new_full=_filled,
    full_like=lambda a, number, **keywords: _filled(a, None, number, **keywords),
    fill=lambda a, number: _filled(a, None, number),
    zero=lambda a: _filled(a, None, 0),
    copy=lambda a, source, *_: np.copy(np.broadcast_to(lift(source, a)[0], a.shape)),
    clone=lambda a, **_: np.copy(a),
    contiguous=lambda a, **_: a,
    alias=lambda a: a,
    permute=np.transpose,
    transpose=np.swapaxes,
    t=np.transpose,
    unsqueeze=np.expand_dims,
    select=_along,
    unbind=lambda a, dim=0: [_along(a, dim, i) for i in range(a.shape[dim])],
    cat=lambda tensors, dim=0: np.concatenate(tensors, dim),
    stack=lambda tensors, dim=0: np.stack(tensors, dim),
    repeat=np.tile,
    roll=lambda a, shifts, dims=(): np.roll(a, shifts, tuple(dims) or None),
    index_select=lambda a, dim, index: np.take(lift(a, index)[0], index, dim),
    one_hot=lambda a, num_classes=-1: (
        numbers(a[..., None] == np.arange(num_classes)) if num_classes > 0 else _refuse_to_read()
    ),
    _nested_tensor_from_mask_left_aligned=lambda *_: False,
)
