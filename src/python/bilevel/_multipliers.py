"""Lets F and the upper constraints ask for a multiplier, both when traced and on plain numbers."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from ._library import Array, TraceError

_source: ContextVar[Callable[[Any], Array] | None] = ContextVar("multipliers", default=None)


@contextlib.contextmanager
def given_by(source: Callable[[Any], Array] | None) -> Iterator[None]:
    token = _source.set(source)
    try:
        yield
    finally:
        _source.reset(token)


def multiplier(name: Any) -> Array:
    """For F and the upper constraints: the multiplier of a lower constraint, such as a price.

    `name` is its key in the dict of `lower_constraints`, or its index in a list. The sign is that
    of `result.constraints`. Where there are many multipliers, the best for F counts.
    """
    source = _source.get()
    if source is None:
        raise TraceError(
            "a multiplier is for F and upper_constraints, while a problem is being stated; after a "
            "solve, it is in result.constraints"
        )
    return source(name)
