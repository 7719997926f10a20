"""Traced values that stand for an np.matrix or a sparse matrix of SciPy's, whose * is a product."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ._dispatch import KINDS, apply
from ._elementwise import ELEMENTWISE
from ._library import TraceError
from ._tracer import Tracer, graph_in, lift, lift_into

REDUCTIONS = "sum mean min max amin amax var std prod all any argmax argmin".split()
# The others give an array even for a matrix.
KEEPERS = """matmul dot index reshape transpose swapaxes squeeze flatten cumsum diff trace diagonal
    take repeat tile flip roll append linalg.inv linalg.solve linalg.cholesky""".split()


class Matrix(Tracer):
    """It has two axes, whatever is done to it."""

    is_sparse = False

    def multiply(self, other: Any) -> Any:
        return apply("multiply", self, other)

    def updated(self, result: Any) -> Any:
        if self.is_sparse or result.shape != self.shape:
            return result
        self.handle, self.is_truth = result.handle, result.is_truth
        return self

    def ravel(self) -> Any:
        return self.flatten()

    @property
    def A(self) -> Any:
        return self.bare()

    @property
    def A1(self) -> Any:
        return self.bare().reshape(-1)


def matrix(a: Any, is_sparse: bool = False) -> Any:
    if not isinstance(a, Tracer) or a.ndim not in (1, 2):
        return a
    result = Matrix(a.graph, np.atleast_2d(a).handle, a.is_truth)
    result.is_sparse, result.relation = is_sparse, a.relation
    return result


def is_sparse_matrix(a: Any) -> bool:
    """SciPy's sparse arrays are not: their * goes element by element."""
    if isinstance(a, Tracer):
        return isinstance(a, Matrix) and a.is_sparse
    sparse = sys.modules.get("scipy.sparse")
    return bool(sparse and isinstance(a, sparse.spmatrix) and not getattr(a, "_is_array", False))


def is_matrix(a: Any) -> bool:
    return isinstance(a, (Matrix, np.matrix)) or is_sparse_matrix(a)


def _star(a: Any, b: Any) -> Any:
    left, right = lift(a, b)
    if left.ndim == 0 or right.ndim == 0:
        return apply("multiply", a, b)
    if right.ndim == 1 and not is_sparse_matrix(a):
        b = right = right.reshape(1, -1)
    if left.shape[-1] != right.shape[0]:
        raise TraceError(
            f"* on a matrix is the matrix product, which {left.shape} and {right.shape} do not have. "
            "For that of their elements, take an array or a csr_array in place of the matrix"
        )
    return apply("matmul", a, b)


def _apply(name: str, *arguments: Any, **keywords: Any) -> Any:
    if name == "*":
        return _star(*arguments)
    everything = (*arguments, *keywords.values())
    bare = [lift_into(graph_in(everything), a) if is_matrix(a) else a for a in everything]
    plain, options = bare[: len(arguments)], dict(zip(keywords, bare[len(arguments) :]))
    is_sparse = any(map(is_sparse_matrix, everything))
    is_dense = any(is_matrix(a) and not is_sparse_matrix(a) for a in everything)
    if name == "**" and is_matrix(arguments[0]) and len(set(plain[0].shape)) == 1:
        if not isinstance(plain[1], (int, np.integer)):
            raise TraceError("** on a matrix is the matrix power; write np.power for its elements")
        return matrix(np.linalg.matrix_power(*plain))
    result = apply(name, *plain, **options)
    has_sparse_array = any(hasattr(a, "tocsr") and not is_matrix(a) for a in everything)
    if name in ("matmul", "dot") and (has_sparse_array or not is_dense):
        return result
    if name in REDUCTIONS and result.ndim:
        result = apply(name, *plain, **{**options, "keepdims": True})
    elif name == "index" and result.ndim == 1 and _picks_a_column(arguments[1]):
        result = result.reshape(-1, 1)
    elif name not in ELEMENTWISE and name not in KEEPERS:
        return result
    return matrix(result, is_sparse)


def _picks_a_column(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) > 1 and np.isscalar(key[1])


KINDS.append((is_matrix, _apply))
