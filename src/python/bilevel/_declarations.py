"""What a problem may have beside its objectives: the terms of g, and sets for x."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ._library import Array, TraceError, lib


@dataclass(frozen=True)
class _Term:
    variable: Array
    kind: int
    weight: Any
    prox: Callable[[Array, Array], Array] | None = None
    value: Any = None


class Penalty:
    """A sum of terms of g. Multiply it by a weight, or add it to another."""

    __array_ufunc__ = None
    __pandas_priority__ = 5000

    def __init__(self, *terms: _Term) -> None:
        self.terms = terms

    def __add__(self, other: Penalty | int) -> Penalty:
        if isinstance(other, Penalty):
            return Penalty(*self.terms, *other.terms)
        if isinstance(other, int) and other == 0:  # as sum() begins
            return self
        raise TraceError("g may only add up penalties such as bilevel.l1(y); put the rest in f")

    def __mul__(self, weight: Array) -> Penalty:
        if any(term.prox for term in self.terms):
            raise TraceError("put the weight inside your prox and its value")
        return Penalty(*(replace(term, weight=term.weight * weight) for term in self.terms))

    def __truediv__(self, divisor: Array) -> Penalty:
        return self.__mul__(1 / divisor)

    __radd__, __rmul__ = __add__, __mul__


def _penalty(y: Array, kind: int, weight: Array) -> Penalty:
    return Penalty(_Term(y, kind, copy.copy(weight)))  # which the caller may go on to change


def l1(y: Array, weight: Array = 1.0) -> Penalty:
    """For g: the sum of weight * |y| over a whole lower variable. The weight may depend on x."""
    return _penalty(y, lib.BL_L1, weight)


def sumsq(y: Array, weight: Array = 1.0) -> Penalty:
    """For g: the sum of weight * y**2."""
    return _penalty(y, lib.BL_SUMSQ, weight)


def group_l2(y: Array, weight: Array = 1.0) -> Penalty:
    """For g: the sum of weight * the 2-norm along the last axis."""
    return _penalty(y, lib.BL_GROUP_L2, weight)


def proximal(y: Array, prox: Callable[[Array, Array], Array], value: Array = None) -> Penalty:
    """For g: a term of your own, with its value unless it only confines y.

    prox(point, step) gives the y that minimises step * term + |y - point|^2 / 2.
    """
    return Penalty(_Term(y, -1, 1.0, prox, copy.copy(value)))


@dataclass(frozen=True)
class Ball:
    """For x_set: the points within this Euclidean distance of 0."""

    radius: float = 1.0


@dataclass(frozen=True)
class Simplex:
    """For x_set: the points whose elements are at least 0 and add up to this total."""

    total: float = 1.0
