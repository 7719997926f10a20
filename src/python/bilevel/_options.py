"""The library's table of options, as keywords."""

from __future__ import annotations

import difflib
import itertools
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._library import InputError, lib, text

_names = itertools.takewhile(bool, map(lib.bl_option_name, itertools.count()))
INDICES = {text(name).replace("-", "_"): index for index, name in enumerate(_names)}
DEFAULTS = {name: text(lib.bl_option_default(index)) for name, index in INDICES.items()}
_FOLDED = {name.lower(): name for name in INDICES}
# What other libraries call them.
_SYNONYMS = dict.fromkeys(["maxiter", "max_iter", "n_iter", "epochs"], "iters")
_SYNONYMS.update(learning_rate="lr", random_state="seed", n_jobs="threads", verbose="progress")
_SYNONYMS.update(bounds="x_bounds", tolerance="tol", args="data", resume="checkpoint")


class KeywordError(InputError, TypeError):
    """There is no such keyword."""


def option_named(name: str) -> str | None:
    return _FOLDED.get(name.lower().replace("-", "_"))


def unknown(name: str, known: Iterable[str], **others: Iterable[str]) -> KeywordError:
    """Names the nearest keyword, or else the one of the `others` that takes this one."""
    folded = {one.lower(): one for one in known}
    wanted = _SYNONYMS.get(name, name).lower().replace("-", "_")
    message = f'there is no option "{name}"'
    if owners := [owner for owner, names in others.items() if name in names]:
        message += f" here; give it to {owners[0]}"
    elif nearest := difflib.get_close_matches(wanted, folded, 1, 0.5):
        message += f'; did you mean "{folded[nearest[0]]}"?'
    else:
        message += "; help(bilevel.solve) lists them"
    return KeywordError(message, "bad_option")


def word_of(value: Any) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "on" if value else "off"
    return "auto" if value is None else str(value)


def described() -> str:
    """A paragraph for each option."""
    lines = (
        f"{name}={DEFAULTS[name]}: {text(lib.bl_option_help(index))}. "
        f"It takes {text(lib.bl_option_values(index))}."
        for name, index in INDICES.items()
    )
    return "\n".join(textwrap.fill(line, 96, subsequent_indent="    ") for line in lines)
