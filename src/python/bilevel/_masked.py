"""Traced values that stand for masked arrays, and reductions that skip missing elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._dispatch import KINDS, apply, call
from ._elementwise import ELEMENTWISE
from ._library import Array
from ._tracer import Tracer, graph_in, graph_of, lift_into

# For each reduction, what stands for a missing element.
NEUTRAL = {"sum": 0, "mean": 0, "var": 0, "std": 0, "prod": 1, "min": np.inf, "max": -np.inf}
NEUTRAL.update(amin=np.inf, amax=-np.inf)
MOVES = "index reshape ravel transpose swapaxes moveaxis squeeze expand_dims flip take".split()


def skipping(
    name: str, a: Any, holes: Array, axis: Any = None, *, ddof: int = 0, keepdims: bool = False
) -> tuple[Any, Array]:
    """A reduction over the elements that are there, and where too few of them are."""
    counts = np.sum(~holes, axis, keepdims=keepdims) - ddof
    if name in ("var", "std"):
        mean = skipping("mean", a, holes, axis, keepdims=True)[0]
        squares = skipping("sum", np.square(a - mean), holes, axis, keepdims=keepdims)[0]
        result = squares / np.maximum(counts, 1)
        return np.sqrt(result) if name == "std" else result, counts <= 0
    filled = np.where(holes, NEUTRAL[name], a)
    result = apply("sum" if name == "mean" else name, filled, axis, keepdims=keepdims)
    return result / np.maximum(counts, 1) if name == "mean" else result, counts <= 0


class Masked(Tracer):
    """Its mask is known while tracing."""

    how_to_fill = "write .filled(0) or .compressed() first"

    def filled(self, fill_value: Any) -> Any:
        return np.where(self.mask, fill_value, self.bare())

    def compressed(self) -> Any:
        return self.bare()[~self.mask]

    def count(self, axis: Any = None) -> Any:
        return np.sum(~self.mask, axis)

    @property
    def mask(self) -> Array:
        return np.zeros(self.shape, bool) if self.holes is None else self.holes.copy()

    def updated(self, result: Any) -> Any:
        if not self.ndim or result.shape != self.shape:
            return result
        self.handle, self.holes, self.is_truth = result.handle, result.holes, result.is_truth
        return self


def _masked(a: Tracer, holes: Array) -> Tracer:
    if not a.ndim and not holes:
        return a
    result = Masked(a.graph, a.handle, a.is_truth)
    if np.any(holes):
        result.holes = np.broadcast_to(holes, a.shape)
    else:
        result.relation = a.relation
    return result


def _is_masked(a: Any) -> bool:
    return isinstance(a, (Masked, np.ma.MaskedArray))


def _holes(a: Any) -> Array:
    return a.mask if isinstance(a, Masked) else np.ma.getmaskarray(a)


def _bare(a: Any) -> Any:
    # Ones keep quotients and logarithms finite in the holes.
    return a.bare() if isinstance(a, Masked) else a.filled(1) if _is_masked(a) else a


def _whole(a: Any, beside: Any) -> Any:
    return lift_into(graph_in(beside), a) if _is_masked(a) else a


def _apply(name: str, *arguments: Any, **keywords: Any) -> Any:
    everything = (*arguments, *keywords.values())
    if name in ELEMENTWISE:
        holes: Any = False
        for operand in filter(_is_masked, everything):
            holes = holes | _holes(operand)
        result = apply(name, *map(_bare, arguments), **{k: _bare(v) for k, v in keywords.items()})
        return _masked(result, holes)
    first, *rest = arguments
    if isinstance(first, Masked) and not graph_of(everything[1:]):
        if name in NEUTRAL:
            parts = call(name, skipping, name, first.bare(), first.mask, *rest, **keywords)
            return _masked(*parts)
        if name in ("shape", "ndim", "size"):
            return apply(name, first.bare(), *rest, **keywords)
        if name in MOVES:
            move: Any = np.ndarray.__getitem__ if name == "index" else getattr(np, name)
            moved = apply(name, first.bare(), *rest, **keywords)
            return _masked(moved, move(first.mask, *rest, **keywords))
    wholes = {word: _whole(a, everything) for word, a in keywords.items()}
    return apply(name, *(_whole(a, everything) for a in arguments), **wholes)


KINDS.append((_is_masked, _apply))
