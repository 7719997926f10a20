"""What every race has in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Array = Any


@dataclass(frozen=True)
class Race:
    """Both sides return an x. `judge` gives F there, by a lower solve that is not the library's."""

    peer_name: str
    peer: Callable[[], Array]
    ours: Callable[[], Any]
    judge: Callable[[Array], float]
