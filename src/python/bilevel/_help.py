"""Completes what help() and editors show of the calls that pass their keywords on."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from . import _options
from ._problem import KEYWORDS, Problem
from ._solver import Solver

Call = TypeVar("Call", bound=Callable[..., Any])
OPTIONS = f"The options of a Solver, each with its default:\n\n{_options.described()}"
LOADER = "loader: loader(iteration, index) gives the data of a task, for the option `tasks`."


def _keyword(name: str, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)


def with_all_keywords(function: Call) -> Call:
    stated = inspect.signature(Problem).parameters
    signature = inspect.signature(function)
    own = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
    passed = [_keyword(name, stated[name].default) for name in KEYWORDS]
    options = [_keyword(name, default) for name, default in _options.DEFAULTS.items()]
    parameters = [*own[:-1], *passed, _keyword("loader", None), *options, own[-1]]
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    paragraphs = (inspect.getdoc(Problem) or "").split("\n\n")[2:-1]
    function.__doc__ = "\n\n".join([inspect.getdoc(function) or "", *paragraphs, LOADER, OPTIONS])
    return function


Solver.__doc__ = f"{inspect.getdoc(Solver)}\n\n{OPTIONS}"
