"""The way to a layer of PyTorch, which is imported only here."""

from typing import Any

from ._problem import Function
from ._trees import Tree


def torch_layer(
    f: Function,
    x0: Tree,
    y0: Tree,
    *,
    data: Tree = None,
    multipliers: bool = False,
    on_failure: str = "raise",
    **keywords: Any,
) -> Any:
    """A `torch.nn.Module`, called as `layer(x)` or `layer(x, data)`, for the y that minimises f.

    x0, y0 and data are those of one member. In a call, each part of x and of data may have batch
    axes in front, which broadcast. y has those axes, and the floating type and the device of x.

    data: what f and the constraints take third. It gets no gradient. In a call, None keeps a part.
    multipliers: also return a dict with those of the lower constraints.
    on_failure: "raise", or "nan" to give a member that fails NaN and no gradient. The statuses are
        then returned last, with 0 for success; `layer.status_name` names the others.

    The other keywords are those of Problem and of Solver. Unless a method is given, y is the best
    response that a search finds from y0, which may be a function of x. Of many solutions it is any
    one, and without constraints or kinks the nearest to y0.
    """
    from ._torch_layer import Layer

    return Layer(f, x0, y0, data, multipliers, on_failure, keywords)
