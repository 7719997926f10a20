"""What a problem may have beside its objectives: the terms of g, and sets for x."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._library import Array, TraceError, lib

PLAIN = -2  # the kind of a term that is any expression


@dataclass(frozen=True)
class _Term:
    variable: Array
    kind: int
    weight: Any
    prox: Callable[[Array, Array], Array] | None = None
    value: Any = None

    def written_out(self) -> Array:
        """As an ordinary expression."""
        y = self.variable
        if self.prox:
            raise TraceError("a prox of your own belongs in g, and is for a whole lower variable")
        if self.kind == PLAIN:
            return self.weight * y
        if self.kind == lib.BL_GROUP_L2:
            return np.sum(self.weight * np.sqrt(np.sum(y * y, axis=-1)))
        return np.sum(self.weight * (abs(y) if self.kind == lib.BL_L1 else y * y))


class Penalty:
    """A sum of terms, for f or g. Multiply it by a weight, or add it to another or to a number."""

    __array_ufunc__ = None
    __pandas_priority__ = 5000

    def __init__(self, *terms: _Term) -> None:
        self.terms = terms

    def __add__(self, other: Any) -> Penalty:
        if isinstance(other, Penalty):
            return Penalty(*self.terms, *other.terms)
        if isinstance(other, int) and other == 0:  # as sum() begins
            return self
        return Penalty(*self.terms, _Term(other, PLAIN, 1.0))

    def __neg__(self) -> Penalty:
        return Penalty(*(_Term(term.written_out(), PLAIN, -1.0) for term in self.terms))

    def __sub__(self, other: Any) -> Penalty:
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> Penalty:
        return (-self).__add__(other)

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
    """The sum of weight * |y|, for any expression y. The weight may depend on x."""
    return _penalty(y, lib.BL_L1, weight)


def sumsq(y: Array, weight: Array = 1.0) -> Penalty:
    """The sum of weight * y**2."""
    return _penalty(y, lib.BL_SUMSQ, weight)


def group_l2(y: Array, weight: Array = 1.0) -> Penalty:
    """The sum of weight * the 2-norm along the last axis."""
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
