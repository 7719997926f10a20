"""Finds the rule for a function of NumPy's, given the kinds of its arguments."""

import copy
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from . import _views
from ._library import TraceError

Rule = TypeVar("Rule", bound=Callable[..., Any])
RULES: dict[str, Callable[..., Any]] = {}  # for plain arrays, by the name after "np."
# Arrays with meanings of their own, such as frames: a test for one, and what takes over from apply.
KINDS: list[tuple[Callable[[Any], bool], Callable[..., Any]]] = []


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def apply(name: str, *arguments: Any, **keywords: Any) -> Any:
    if name not in RULES:
        raise TraceError(
            f"{name} cannot be traced. Write it with NumPy's arithmetic, reductions, linear algebra "
            "and np.where, or with bilevel's own functions, such as bilevel.logsumexp"
        )
    if keywords.pop("out", None) is not None:
        raise TraceError("a traced value cannot be stored in an array; write a = a + b, not a += b")
    for is_of_kind, apply_to_kind in KINDS:
        if any(map(is_of_kind, (*arguments, *keywords.values()))):
            return apply_to_kind(name, *arguments, **keywords)
    result = call(name, RULES[name], *arguments, **keywords)
    if hasattr(result, "handle"):
        result = copy.copy(result)  # a rule may return its operand, which += must not change
    _views.link(result, name, arguments, keywords)
    return result


def call(name: str, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Refuses the arguments that a rule does not have."""
    try:
        return function(*arguments, **keywords)
    except TypeError:
        signature = inspect.signature(function)
        try:
            signature.bind(*arguments, **keywords)
        except TypeError:
            extra = [f"{word}=" for word in keywords if word not in signature.parameters]
            given = ", ".join(extra) or f"{len(arguments)} arguments"
            raise TraceError(f"{name} cannot be traced with {given}") from None
        raise
