"""Plain arrays whose comparisons remember by how much they hold, to check constraints by."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ._library import Array


def _comparison(name: str, slack: Callable[[Array], Array]) -> Callable[..., Any]:
    def compare(a: Array, b: Any) -> Any:
        holds = watched(getattr(np, name)(a, b))
        if isinstance(holds, Watched):
            holds.slack = slack(np.asarray(a, float) - np.asarray(b, float))
        return holds

    return compare


class Watched(np.ndarray[Any, Any]):  # type: ignore[misc, unused-ignore]
    """Results stay watched, unless pandas or SciPy makes them."""

    slack: Array = None

    def __array_function__(self, *arguments: Any) -> Any:
        return watched(super().__array_function__(*arguments))

    def __getitem__(self, key: Any) -> Any:
        return watched(super().__getitem__(key))

    __lt__, __le__ = _comparison("less", np.negative), _comparison("less_equal", np.negative)
    __gt__, __ge__ = _comparison("greater", np.positive), _comparison("greater_equal", np.positive)
    __eq__ = _comparison("equal", np.abs)


def watched(a: Any) -> Any:
    is_plain = type(a) is np.ndarray or isinstance(a, np.generic)
    return np.asarray(a).view(Watched) if is_plain else a
