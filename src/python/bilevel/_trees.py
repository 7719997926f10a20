"""Nested dicts, lists and tuples of arrays. A list of plain numbers is one array."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

from ._library import InputError

Tree = Any


def _is_numbers(tree: Tree) -> bool:
    return isinstance(tree, Number) or (isinstance(tree, list) and all(map(_is_numbers, tree)))


def _branches(tree: Tree) -> dict[Any, Tree] | None:
    if isinstance(tree, dict) and not hasattr(tree, "tocsr"):
        return tree
    if isinstance(tree, (list, tuple)) and not _is_numbers(tree):
        return dict(enumerate(tree))
    return None


def leaves(tree: Tree, name: str = "") -> list[tuple[str, Any]]:
    """Each leaf, with its path after `name`."""
    branches = _branches(tree)
    if branches is None:
        return [(name, tree)]
    return [leaf for key, part in branches.items() for leaf in leaves(part, f"{name}[{key!r}]")]


def leaves_like(model: Tree, tree: Tree, name: str, spread: bool = False) -> list[Any]:
    """The parts of `tree` at the leaves of `model`. With `spread`, one may stand for many."""
    branches = _branches(model)
    if branches is None:
        return [tree]
    given = dict(enumerate(tree)) if isinstance(tree, (list, tuple)) else _branches(tree)
    if spread and given is None:
        given = dict.fromkeys(branches, tree)
    if (
        given is None
        or given.keys() - branches.keys()
        or (not spread and len(given) < len(branches))
    ):
        raise InputError(f"{name} must have the parts {list(branches)}", "bad_shape")
    return [
        leaf
        for key, part in branches.items()
        for leaf in leaves_like(part, given.get(key), f"{name}[{key!r}]", spread)
    ]


def rebuild(model: Tree, parts: Iterator[Any]) -> Tree:
    """A tree like `model` with these leaves."""
    branches = _branches(model)
    if branches is None:
        return next(parts)
    built = [rebuild(part, parts) for part in branches.values()]
    if isinstance(model, dict):
        return dict(zip(model, built))
    return type(model)(*built) if hasattr(model, "_fields") else type(model)(built)
