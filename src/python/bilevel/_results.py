"""What solves return, and how it shows in a terminal, a notebook or a plot."""

import html
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _trees
from ._library import Array
from ._trees import Tree


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    flat = np.ravel(value)
    shown = ", ".join(f"{number:.6g}" for number in (flat if flat.size <= 4 else flat[:2]))
    return (
        shown
        if np.ndim(value) == 0
        else f"[{shown}{f', ... {flat.size} in all' * (flat.size > 4)}]"
    )


@dataclass(repr=False)
class Result:
    """The end of a solve.

    status: "converged", "out_of_iterations", "out_of_time", "stalled", "lower_unsolved",
        "trained" for a network, or "stopped" by the callback.
    error: an estimate of how far F is from a local optimum, or NaN.
    F_bound, gap: from branch and bound, an F that no x beats, and its relative distance; else NaN.
    proved: whether x is proved to be the global optimum.
    constraints: by name, a dict with the "slack" and the "multiplier".
    history: arrays for "iteration", "F", "f", "hypergradient_norm" and "seconds".
    warnings: why the result may be wrong. `notes` tell what was chosen and measured.
    plan: a line on what was recognised in the problem, and which driver ran.
    reports: by name, the values of a problem file's `report` lines.
    """

    method: str
    x: Tree
    y: Tree
    F: float
    f: float
    status: str
    error: float
    iterations: int
    seconds: float
    constraints: dict[str, dict[str, Array]]
    history: dict[str, Array]
    notes: list[str]
    warnings: list[str]
    plan: str
    F_bound: float = np.nan
    gap: float = np.nan
    proved: bool = False
    reports: dict[str, Array] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"reports": {}} | state)

    def plot(self, **keywords: Any) -> Any:
        """As Comparison.plot."""
        return Comparison({self.method: self}).plot(**keywords)

    def __repr__(self) -> str:
        return repr(Comparison({self.method: self}))

    def _repr_html_(self) -> str:
        return Comparison({self.method: self})._repr_html_()

    def _figures(self, has_bounds: bool) -> dict[str, Any]:
        variables = dict(_trees.leaves(self.x, "x") + _trees.leaves(self.y, "y"))
        bounds = ("F_bound", "gap") if has_bounds else ()
        others = ("F", *bounds, "f", "status", "iterations", "seconds")
        return variables | self.reports | {name: getattr(self, name) for name in others}


class Comparison(dict[str, Result]):
    """The result of each method, by its name."""

    def plot(self, figure: str = "F", over: str = "iteration", ax: Any = None) -> Any:
        """Draws one column of the histories over another, and returns Matplotlib's axes."""
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots()[1]
        for name, result in self.items():
            ax.plot(result.history[over], result.history[figure], marker=".", label=name)
        ax.set(xlabel=over, ylabel=figure)
        ax.legend()
        return ax

    def _rows(self) -> list[list[str]]:
        has_bounds = not np.isnan([result.F_bound for result in self.values()]).all()
        columns = [result._figures(has_bounds) for result in self.values()]
        names = columns[0] if columns else {}
        return [["", *self], *([name, *(_cell(c[name]) for c in columns)] for name in names)]

    def _warnings(self) -> list[str]:
        return [f"warning: {name}: {text}" for name, one in self.items() for text in one.warnings]

    def __repr__(self) -> str:
        rows = self._rows()
        first, *widths = (max(map(len, column)) for column in zip(*rows))
        lines = [
            row[0].ljust(first) + "".join(c.rjust(w + 2) for c, w in zip(row[1:], widths))
            for row in rows
        ]
        return "\n".join(lines + self._warnings())

    def _repr_html_(self) -> str:
        rows = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in self._rows())
        notes = "".join(f"<p>{html.escape(text)}</p>" for text in self._warnings())
        return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>{notes}"
