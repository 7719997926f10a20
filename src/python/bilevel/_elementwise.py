"""NumPy's functions on traced values that go element by element."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._dispatch import RULES, rule
from ._library import TraceError, lib
from ._tracer import Tracer, lift, like, op


def truth(value: Tracer) -> Tracer:
    """Zeros and ones as a mask."""
    return Tracer(value.graph, value.handle, True)


def _not(a: Any) -> Tracer:
    return truth(op("equal", a, 0))


def is_true(a: Tracer) -> Tracer:
    return a if a.is_truth else _not(_not(a))


def numbers(a: Tracer) -> Tracer:
    """A mask as zeros and ones, which add up."""
    return Tracer(a.graph, a.handle)


def _comparison(name: str, relation: int, swaps: bool = False) -> Callable[[Any, Any], Tracer]:
    def compare(a: Any, b: Any) -> Tracer:
        left, right = lift(a, b)
        holds = truth(op(name, right, left) if swaps else op(name, left, right))
        holds.relation = (left.handle, relation, right.handle)
        return holds

    return compare


def _logic(name: str) -> Callable[[Any, Any], Tracer]:
    return lambda a, b: truth(op(name, *map(is_true, lift(a, b))))


def _or_logic(name: str, on_masks: str) -> Callable[[Any, Any], Tracer]:
    """An op that gives a mask for two masks."""

    def combine(a: Any, b: Any) -> Tracer:
        a, b = lift(a, b)
        return truth(op(on_masks, a, b)) if a.is_truth and b.is_truth else op(name, a, b)

    return combine


@rule("where")
def _where(condition: Any, a: Any = None, b: Any = None) -> Tracer:
    if a is None:
        raise TraceError("a traced condition would make the shape vary; write np.where(it, a, 0)")
    condition, a, b = lift(condition, a, b)
    return like(op("where", is_true(condition), a, b), a, b)


def _ignoring_nan(extreme: Any) -> Callable[[Any, Any], Any]:
    def choose(a: Any, b: Any) -> Any:
        a, b = lift(a, b)
        return extreme(_where(np.isnan(a), b, a), _where(np.isnan(b), a, b))

    return choose


def _logaddexp(a: Any, b: Any) -> Any:
    if np.isscalar(a) and a == 0:
        return op("softplus", b)
    if np.isscalar(b) and b == 0:
        return op("softplus", a)
    return op("logsumexp", np.stack(np.broadcast_arrays(*lift(a, b)), -1))


def _times(a: Any, logarithm: Tracer) -> Tracer:
    """a * logarithm, where 0 * log(0) is 0."""
    a = lift(a, logarithm)[0]
    return _where((a == 0) & ~np.isfinite(logarithm), 0, a * logarithm)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for bound, limit in (
        (a_min, np.maximum),
        (min, np.maximum),
        (a_max, np.minimum),
        (max, np.minimum),
    ):
        a = a if bound is None else limit(a, bound)
    return a


def _astype(a: Tracer, dtype: Any, copy: bool = True) -> Tracer:
    if np.dtype(dtype).kind == "b":
        return is_true(a)
    if np.dtype(dtype).kind != "f" and not a.is_truth:
        raise TraceError("a traced value can only be converted to float; as an index, use it as is")
    a.graph.meet(dtype)
    return numbers(a)


_OPS = {"subtract": "sub", "divide": "div", "power": "pow", "negative": "neg", "expit": "sigmoid"}
_OPS.update({name: name for name in "square sqrt exp expm1 log log1p sin cos tanh".split()})
_OPS.update({name: name for name in "tan arctan arctan2 erf erfc".split()}, gammaln="lgamma")
ELEMENTWISE: dict[str, Callable[..., Any]] = {
    name: functools.partial(op, own) for name, own in _OPS.items()
}
ELEMENTWISE.update(
    add=_or_logic("add", "maximum"),
    multiply=_or_logic("mul", "minimum"),
    maximum=_or_logic("maximum", "maximum"),
    minimum=_or_logic("minimum", "minimum"),
    fmax=_ignoring_nan(np.maximum),
    fmin=_ignoring_nan(np.minimum),
    absolute=lambda a: like(op("abs", a), a),
    fabs=lambda a: op("abs", a),
    less=_comparison("less", lib.BL_AT_MOST),
    less_equal=_comparison("less_equal", lib.BL_AT_MOST),
    greater=_comparison("less", lib.BL_AT_LEAST, swaps=True),
    greater_equal=_comparison("less_equal", lib.BL_AT_LEAST, swaps=True),
    equal=_comparison("equal", lib.BL_EQUAL_TO),
    not_equal=lambda a, b: _not(op("equal", a, b)),
    isnan=lambda a: _not(op("equal", a, a)),
    isfinite=lambda a: truth(op("less", abs(a), np.inf)),
    logical_not=_not,
    logical_and=_logic("minimum"),
    logical_or=_logic("maximum"),
    logical_xor=lambda a, b: _not(_logic("equal")(a, b)),
    sign=lambda a: _where(np.isnan(a), op("stop_gradient", a), op("sub", a > 0, a < 0)),
    positive=lambda a: a,
    copy=lambda a: a,
    conjugate=numbers,
    reciprocal=lambda a: 1 / a,
    exp2=lambda a: 2**a,
    log2=lambda a: np.log(a) / math.log(2),
    log10=lambda a: np.log(a) / math.log(10),
    sinh=lambda a: (np.expm1(a) - np.expm1(-a)) / 2,
    cosh=lambda a: (np.exp(a) + np.exp(-a)) / 2,
    arcsin=lambda a: np.arctan2(a, np.sqrt((1 - a) * (1 + a))),
    arccos=lambda a: np.arctan2(np.sqrt((1 - a) * (1 + a)), a),
    hypot=lambda a, b: op("hypot", *lift(a, b)),
    logaddexp=_logaddexp,
    log_expit=lambda a: -op("softplus", -a),
    ndtr=lambda a: op("erfc", a * -math.sqrt(0.5)) / 2,
    logit=lambda a: np.log(a) - np.log1p(-a),
    xlogy=lambda a, b: _times(a, op("log", lift(a, b)[1])),
    clip=_clip,
    astype=_astype,
)
for _alias, _name in {
    "*": "multiply",  # the operators have names of their own, as matrices read them otherwise
    "**": "power",
    "float_power": "power",
    "conj": "conjugate",
    "invert": "logical_not",
    "bitwise_and": "logical_and",
    "bitwise_or": "logical_or",
    "bitwise_xor": "logical_xor",
}.items():
    ELEMENTWISE[_alias] = ELEMENTWISE[_name]
RULES.update(ELEMENTWISE)
