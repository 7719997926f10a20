"""Changes in place, which reach every value that would share the memory in NumPy."""

from __future__ import annotations

import copy
import functools
import operator
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import Array

if TYPE_CHECKING:
    from ._tracer import Tracer

# The functions that may give a view. Whether one does is asked of NumPy, once something changes.
VIEWS = frozenset(
    """index reshape ravel transpose swapaxes moveaxis squeeze expand_dims atleast_1d atleast_2d
    flip fliplr flipud diagonal broadcast_to split array_split hsplit vsplit""".split()
)


def _move(name: str, arguments: Any, keywords: Any, part: int | None, array: Any) -> Any:
    function: Any = operator.getitem if name == "index" else getattr(np, name)
    moved = function(array, *arguments, **keywords)
    return moved if part is None else moved[part]


def _is_basic(key: Any) -> bool:
    parts = key if isinstance(key, tuple) else (key,)
    return all(p is None or p is ... or isinstance(p, (int, np.integer, slice)) for p in parts)


def link(result: Any, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """Notes how the result of a function may be a view of its first argument."""
    if name not in VIEWS or not arguments or not hasattr(arguments[0], "views"):
        return
    if name == "index" and not _is_basic(arguments[1]):
        return
    for part, view in enumerate(result) if isinstance(result, list) else [(None, result)]:
        if view.ndim:
            move = functools.partial(_move, name, arguments[1:], keywords, part)
            view.source = (arguments[0], move)
            arguments[0].views.append(weakref.ref(view))


def _owner(a: Tracer) -> tuple[Tracer, Array]:
    """The value that owns the memory of a, and the position in it of each element of a."""
    if a.source:
        owner, outer = _owner(a.source[0])
        if np.may_share_memory(inner := a.source[1](outer), outer):
            return owner, inner
    return a, np.arange(a.size).reshape(a.shape)


def _set(a: Tracer, value: Any, positions: Array) -> None:
    a.handle, a.relation = value.handle, None
    for view in (alive for reference in a.views if (alive := reference()) is not None):
        if np.may_share_memory(inner := view.source[1](positions), positions):
            _set(view, view.source[1](copy.copy(a)), inner)


def store(a: Tracer, key: Any, value: Any) -> None:
    """a[key] = value."""
    owner, positions = _owner(a)
    targets = positions[key]
    if np.size(targets) == 0:
        return
    value = value.reshape(value.shape[max(value.ndim - np.ndim(targets), 0) :])
    value = np.broadcast_to(value, np.shape(targets))
    if np.array_equal(np.ravel(targets), np.arange(owner.size)):
        value = value.reshape(owner.shape)
    else:
        origins = np.full(owner.size, -1)
        origins[np.ravel(targets)] = np.arange(value.size)
        origins = origins.reshape(owner.shape)
        value = np.where(origins < 0, owner, value.reshape(-1)[np.maximum(origins, 0)])
    _set(owner, value, np.arange(owner.size).reshape(owner.shape))
