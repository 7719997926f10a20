"""NumPy's functions on traced values: arithmetic, comparisons, reductions and linear algebra."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._library import TraceError, lib
from ._shapes import axes_of, rule
from ._tracer import RULES, Tracer, lift, op


def _truth(value: Tracer, relation: Any = None) -> Tracer:
    marked = Tracer(value.graph, value.handle)
    marked.is_truth, marked.relation = True, relation
    return marked


def _is_true(a: Any) -> Any:
    return a if isinstance(a, Tracer) and a.is_truth else np.not_equal(a, 0)


def _comparison(name: str, relation: int, swaps: bool = False) -> Callable[[Any, Any], Tracer]:
    def compare(a: Any, b: Any) -> Tracer:
        left, right = lift(a, b)
        holds = op(name, right, left) if swaps else op(name, left, right)
        return _truth(holds, (left, relation, right))

    return compare


def _is_truth(a: Any) -> bool:
    return a.is_truth if isinstance(a, Tracer) else getattr(a, "dtype", None) == np.bool_


_OPS = {
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "true_divide": "div",
    "power": "pow",
    "float_power": "pow",
    "negative": "neg",
    "absolute": "abs",
    "fabs": "abs",
    "expit": "sigmoid",
    "fmin": "minimum",
    "fmax": "maximum",
}
for _name in "square sqrt exp expm1 log log1p sin cos tanh minimum maximum matmul".split():
    _OPS[_name] = _name
RULES.update({name: functools.partial(op, own) for name, own in _OPS.items()})
RULES.update(
    add=lambda a, b: np.logical_or(a, b) if _is_truth(a) and _is_truth(b) else op("add", a, b),
    less=_comparison("less", lib.BL_AT_MOST),
    less_equal=_comparison("less_equal", lib.BL_AT_MOST),
    greater=_comparison("less", lib.BL_AT_LEAST, swaps=True),
    greater_equal=_comparison("less_equal", lib.BL_AT_LEAST, swaps=True),
    equal=_comparison("equal", lib.BL_EQUAL_TO),
    not_equal=lambda a, b: _truth(1 - op("equal", a, b)),
    logical_not=lambda a: _truth(op("equal", a, 0)),
    logical_and=lambda a, b: _truth(op("mul", _is_true(a), _is_true(b))),
    logical_or=lambda a, b: _truth(op("maximum", _is_true(a), _is_true(b))),
    where=lambda condition, a, b: op("where", _is_true(condition), a, b),
    sign=lambda a: op("sub", a > 0, a < 0),
    positive=lambda a: a,
    copy=lambda a: a,
    conjugate=lambda a: a,
    reciprocal=lambda a: 1 / a,
    exp2=lambda a: 2**a,
    log2=lambda a: np.log(a) / math.log(2),
    log10=lambda a: np.log(a) / math.log(10),
    tan=lambda a: np.sin(a) / np.cos(a),
    sinh=lambda a: (np.expm1(a) - np.expm1(-a)) / 2,
    cosh=lambda a: (np.exp(a) + np.exp(-a)) / 2,
    hypot=lambda a, b: np.sqrt(np.square(a) + np.square(b)),
    log_expit=lambda a: -op("softplus", -a),
    logit=lambda a: np.log(a) - np.log1p(-a),
    xlogy=lambda a, b: op("where", _is_true(a), op("mul", a, op("log", lift(a, b)[1])), 0),
    outer=lambda a, b: op("mul", np.reshape(a, (-1, 1)), np.ravel(b)),
    vdot=lambda a, b: op("matmul", np.ravel(a), np.ravel(b)),
    inner=lambda a, b: (
        np.tensordot(a, b, (-1, -1)) if np.ndim(a) and np.ndim(b) else op("mul", a, b)
    ),
    trace=lambda a: op("trace", a),
    solve=lambda a, b: op("solve", a, b),
    inv=lambda a: op("solve", a, np.eye(len(a))),
    cholesky=lambda a: op("cholesky", a),
    slogdet=lambda a: (1.0, op("logdet", a)),  # which fails unless the sign is 1
)
RULES.update(bitwise_and=RULES["logical_and"], bitwise_or=RULES["logical_or"])


@rule("astype")
def _astype(a: Tracer, dtype: Any) -> Tracer:
    if np.dtype(dtype).kind != "f" and not a.is_truth:
        raise TraceError("a traced value can only be converted to float; as an index, use it as is")
    return a if np.dtype(dtype).kind == "b" else Tracer(a.graph, a.handle)


@rule("logaddexp")
def _logaddexp(a: Any, b: Any) -> Any:
    if np.isscalar(a) and a == 0:
        return op("softplus", b)
    if np.isscalar(b) and b == 0:
        return op("softplus", a)
    return op("logsumexp", np.stack(np.broadcast_arrays(*lift(a, b)), -1))


@rule("clip")
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for bound, limit in (
        (a_min, np.maximum),
        (min, np.maximum),
        (a_max, np.minimum),
        (max, np.minimum),
    ):
        a = a if bound is None else limit(a, bound)
    return a


def _reduce(name: str, a: Tracer, axis: Any = None, keepdims: bool = False) -> Any:
    axes = axes_of(a, axis)
    result = a
    if len(axes) == a.ndim and name in ("sum", "mean"):
        result = op(name, a)
    elif len(axes) == a.ndim:
        result = a.graph.build(f"{name}_along", a.reshape(-1), 0)
    else:
        for one in sorted(axes, reverse=True):
            result = a.graph.build(f"{name}_along", result, one)
    kept = [1 if i in axes else length for i, length in enumerate(a.shape)]
    return result.reshape(kept) if keepdims else result


def _reduction(name: str) -> Callable[..., Any]:
    return lambda a, axis=None, *, keepdims=False: _reduce(name, a, axis, keepdims)


RULES.update({name: _reduction(name) for name in ("sum", "mean", "min", "max")})
RULES.update(amin=RULES["min"], amax=RULES["max"])


@rule("var")
def _var(a: Tracer, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    count = math.prod(a.shape[i] for i in axes_of(a, axis))
    squares = np.square(a - np.mean(a, axis, keepdims=True))
    return np.sum(squares, axis, keepdims=keepdims) / (count - ddof)


@rule("std")
def _std(a: Tracer, axis: Any = None, **keywords: Any) -> Any:
    return np.sqrt(_var(a, axis, **keywords))


@rule("average")
def _average(a: Any, axis: int | None = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    a, weights = lift(a, weights)
    if axis is not None and weights.ndim == 1:
        return np.moveaxis(a, axis, -1) @ weights / np.sum(weights)
    return np.sum(a * weights, axis) / np.sum(weights, axis)


@rule("prod")
def _prod(a: Tracer, axis: int | None = None) -> Any:
    return math.prod(a.reshape(-1) if axis is None else np.moveaxis(a, axis, 0))


@rule("cumsum")
def _cumsum(a: Tracer, axis: int | None = None) -> Any:
    sums = a.reshape(-1) if axis is None else np.moveaxis(a, axis, 0)
    for gap in 2 ** np.arange((len(sums) - 1).bit_length()):
        sums = np.concatenate([sums[:gap], sums[gap:] + sums[:-gap]])
    return np.moveaxis(sums, 0, axis or 0)


@rule("diff")
def _diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    before = (slice(None),) * axes_of(a, axis)[0]
    for _ in range(n):
        a = a[(*before, slice(1, None))] - a[(*before, slice(-1))]
    return a


@rule("argmax")
def _argmax(a: Tracer, axis: int | None = None) -> Any:
    return op("argmax", a.reshape(-1) if axis is None else np.moveaxis(a, axis, -1))


@rule("norm")
def _norm(x: Tracer, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord in (None, "fro") or (ord == 2 and len(axes_of(x, axis)) == 1):
        return np.sqrt(np.sum(np.square(x), axis, keepdims=keepdims))
    if len(axes_of(x, axis)) != 1 or isinstance(ord, str) or ord <= 0:
        raise TraceError(f"the norm {ord!r} cannot be traced here; write it with np.sum")
    if ord == np.inf:
        return np.max(abs(x), axis, keepdims=keepdims)
    return np.sum(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


@rule("dot")
def _dot(a: Any, b: Any) -> Any:
    a, b = lift(a, b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return a @ b if b.ndim <= 2 else np.tensordot(a, b, (-1, -2))


@rule("tensordot")
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = lift(a, b)
    own, other = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    own, other = axes_of(a, own), axes_of(b, other)
    names = [chr(ord("a") + i) for i in range(a.ndim + b.ndim)]
    for i, j in zip(own, other, strict=True):
        names[a.ndim + j] = names[i]
    return _einsum("".join(names[: a.ndim]) + "," + "".join(names[a.ndim :]), a, b)


def _arranged(a: Any, names: str, groups: list[list[str]]) -> Any:
    """With one axis for each group of names, and summed over the names in none."""
    lengths = dict(zip(names, a.shape, strict=True))
    order = [name for group in groups for name in group]
    a = np.sum(a, tuple(i for i, name in enumerate(names) if name not in order))
    kept = [name for name in names if name in order]
    a = np.transpose(a, [kept.index(name) for name in order])
    return a.reshape([math.prod(lengths[name] for name in group) for group in groups])


@rule("einsum")
def _einsum(subscripts: str, *operands: Any, optimize: Any = None) -> Any:
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    terms, values = given.split(","), lift(*operands)
    if "." in subscripts or any(len(set(term)) < len(term) for term in terms):
        raise TraceError(
            "einsum cannot be traced with ... or a diagonal; name all axes, use np.diag"
        )
    if not arrow:
        result = "".join(sorted(name for name in "".join(terms) if given.count(name) == 1))
    lengths = {n: size for term, a in zip(terms, values) for n, size in zip(term, a.shape)}
    names, product = terms[0], values[0]
    for i in range(1, len(terms)):
        later, term = result + "".join(terms[i + 1 :]), terms[i]
        shared = [n for n in names if n in term and n in later]
        summed = [n for n in names if n in term and n not in later]
        left = [n for n in names if n not in term and n in later]
        right = [n for n in term if n not in names and n in later]
        batch = [shared] if shared else []
        product = _arranged(product, names, [*batch, left, summed])
        product = product @ _arranged(values[i], term, [*batch, summed, right])
        names = "".join(shared + left + right)
        product = product.reshape([lengths[name] for name in names])
    return _arranged(product, names, [[name] for name in result])
