"""NumPy's products and linear algebra on traced values."""

import math
from typing import Any, NamedTuple

import numpy as np

from ._dispatch import RULES, rule
from ._elementwise import is_true, numbers
from ._library import Array, InputError, TraceError
from ._shapes import axes_of
from ._tracer import Tracer, lift, like, op


class Slogdet(NamedTuple):
    sign: Array
    logabsdet: Tracer


def _summed(total: Tracer, *factors: Tracer) -> Tracer:
    """A sum of products of masks tells whether any product holds."""
    return is_true(total) if all(a.is_truth for a in factors) else total


@rule("matmul", "linalg.matmul")
def _matmul(a: Any, b: Any) -> Tracer:
    a, b = lift(a, b)
    return _summed(op("matmul", a, b), a, b)


@rule("dot")
def _dot(a: Any, b: Any) -> Any:
    a, b = lift(a, b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return a @ b if b.ndim <= 2 else _tensordot(a, b, (-1, -2))


@rule("inner")
def _inner(a: Any, b: Any) -> Any:
    a, b = lift(a, b)
    return _tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


@rule("outer", "linalg.outer")
def _outer(a: Any, b: Any) -> Any:
    a, b = lift(a, b)
    return a.reshape(-1, 1) * b.reshape(-1)


@rule("kron")
def _kron(a: Any, b: Any) -> Tracer:
    a, b = lift(a, b)
    return like(op("kron", a, b), a, b)


def _signals(name: str, a: Any, v: Any) -> list[Tracer]:
    signals = lift(a, v)
    if any(one.ndim > 1 for one in signals):
        shapes = " and ".join(str(one.shape) for one in signals)
        raise InputError(f"{name} takes two vectors, not the shapes {shapes}", "bad_shape")
    return [one.reshape(-1) for one in signals]


@rule("correlate")
def _correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = _signals("correlate", a, v)
    if len(v) > len(a):
        return _correlate(v, a, mode)[::-1]
    width = len(v)
    zeros = {"valid": (0, 0), "same": (width // 2, (width - 1) // 2), "full": (width - 1,) * 2}
    if mode not in zeros:
        raise InputError(
            f'the mode must be "valid", "same" or "full", not {mode!r}', "bad_argument"
        )
    padded = a.build("pad", 0, *zeros[mode]).reshape(1, -1, 1)
    return _summed(padded.build("conv1d", v.reshape(-1, 1, 1), 1, 0).reshape(-1), a, v)


@rule("convolve")
def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    longer, shorter = sorted(_signals("convolve", a, v), key=len, reverse=True)
    return _correlate(longer, shorter[::-1], mode)


@rule("tensordot", "linalg.tensordot")
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = lift(a, b)
    own, other = (range(-axes, 0), range(axes)) if isinstance(axes, (int, np.integer)) else axes
    own, other = axes_of(a, own), axes_of(b, other)
    names = [chr(ord("a") + i) for i in range(a.ndim + b.ndim)]
    for i, j in zip(own, other, strict=True):
        if a.shape[i] != b.shape[j]:
            raise InputError(f"the axes {axes} of {a.shape} and {b.shape} differ", "bad_shape")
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


def _spelled_out(subscripts: str, values: list[Tracer]) -> tuple[list[str], str]:
    """The names of the axes of each operand and of the result, with digits for those of "..."."""
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    if not arrow:
        result = "..." + "".join(sorted(n for n in given if n.isalpha() and given.count(n) == 1))
    terms = [
        term.replace("...", "543210"[6 - (a.ndim - len(term) + 3) :])
        for term, a in zip(given.split(","), values, strict=True)
    ]
    unnamed = sorted({name for term in terms for name in term if name.isdigit()}, reverse=True)
    return terms, result.replace("...", "".join(unnamed))


def _without_repeats(a: Any, names: str) -> tuple[Any, str]:
    """An axis that is named twice stands for a diagonal."""
    while twice := next((name for name in names if names.count(name) > 1), ""):
        i, j = names.index(twice), names.rindex(twice)
        a = np.diagonal(a, 0, i, j)
        names = names[:i] + names[i + 1 : j] + names[j + 1 :] + twice
    return a, names


@rule("einsum")
def _einsum(subscripts: str, *operands: Any, optimize: Any = None) -> Any:
    if not isinstance(subscripts, str):
        raise TraceError('einsum can only be traced with a string, as in "ij,j->i"')
    given = lift(*operands)
    spelled, result = _spelled_out(subscripts, given)
    values, terms = zip(*map(_without_repeats, map(numbers, given), spelled))
    lengths: dict[str, int] = {}
    for term, a in zip(terms, values):
        for name, length in zip(term, a.shape, strict=True):
            lengths[name] = max(length, lengths.get(name, 1))
    full = [np.broadcast_to(a, [lengths[n] for n in term]) for term, a in zip(terms, values)]
    names, product = terms[0], full[0]
    for i in range(1, len(terms)):
        later, term = result + "".join(terms[i + 1 :]), terms[i]
        shared = [n for n in names if n in term and n in later]
        summed = [n for n in names if n in term and n not in later]
        left = [n for n in names if n not in term and n in later]
        right = [n for n in term if n not in names and n in later]
        batch = [shared] if shared else []
        product = _arranged(product, names, [*batch, left, summed])
        product = product @ _arranged(full[i], term, [*batch, summed, right])
        names = "".join(shared + left + right)
        product = product.reshape([lengths[name] for name in names])
    return _summed(_arranged(product, names, [[name] for name in result]), *given)


@rule("trace")
def _trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    if (a.ndim, offset) == (2, 0):
        return op("trace", a)
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1)


@rule("linalg.cholesky")
def _cholesky(a: Any, *, upper: bool = False) -> Any:
    """NumPy reads one triangle, where the library takes the mean of both."""
    if upper:
        return np.swapaxes(_cholesky(np.swapaxes(a, -1, -2)), -1, -2)
    return op("cholesky", np.where(np.tri(*a.shape[-2:], dtype=bool), a, np.swapaxes(a, -1, -2)))


@rule("linalg.matrix_power")
def _matrix_power(a: Any, n: int) -> Any:
    if n < 0:
        return _matrix_power(np.linalg.inv(a), -n)
    if n < 2:
        return a if n else lift(a, np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape))[1]
    half = _matrix_power(a, n // 2)
    return half @ half @ a if n % 2 else half @ half


RULES.update(
    {
        "vdot": lambda a, b: _matmul(*(part.reshape(-1) for part in lift(a, b))),
        "linalg.trace": lambda a, *, offset=0: _trace(a, offset, -2, -1),
        "linalg.solve": lambda a, b: op("solve", a, b),
        "linalg.inv": lambda a: op("solve", a, np.eye(a.shape[-1] if a.ndim else 1)),
        # logdet fails unless the sign is 1.
        "linalg.slogdet": lambda a: Slogdet(np.ones(a.shape[:-2])[()], op("logdet", a)),
    }
)
