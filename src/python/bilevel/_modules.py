"""A module of PyTorch as a function of its parameters."""

from __future__ import annotations

from typing import Any

from . import _trees
from ._library import Array, InputError
from ._tracer import graph_of
from ._tracing import traced_graph


class Model:
    """Called as `model(w, *inputs)`, it is the module with the parameters w.

    On traced values it builds the module's operations in the graph, for the mode that the module is
    in then. On plain arrays it runs the module itself, and returns arrays. No call changes it.
    """

    def __init__(self, module: Any) -> None:
        self.module = module

    def __call__(self, w: dict[str, Array], *inputs: Any, **keywords: Any) -> Any:
        from . import _capture

        self._check(w)
        leaves = [leaf for _, leaf in _trees.leaves((w, inputs, keywords))]
        if graph := graph_of(leaves) or traced_graph.get():
            return _capture.trace(graph, self.module, w, inputs, keywords)
        return _capture.run(self.module, w, inputs, keywords)

    def load(self, w: dict[str, Array]) -> None:
        """Copies parameters, such as a result's y, into the module."""
        import torch

        self._check(w)
        with torch.no_grad():
            for name, value in w.items():
                self.module.get_parameter(name).copy_(torch.tensor(value))

    def _check(self, w: Any) -> None:
        if not isinstance(w, dict):
            raise InputError("a model takes a dict of parameters, then its inputs", "bad_argument")
        own = dict(self.module.named_parameters())
        for name, value in w.items():
            if name not in own:
                raise InputError(f"the module has no parameter {name!r}", "bad_argument")
            shape, wanted = tuple(getattr(value, "shape", ())), tuple(own[name].shape)
            if shape != wanted:
                raise InputError(f"{name} has the shape {shape}, not {wanted}", "bad_shape")


def from_torch(module: Any) -> tuple[Model, dict[str, Array]]:
    """A `torch.nn.Module` as a function `model(w, *inputs)` for F and f, and its parameters w.

    w has those that require a gradient, by name and in PyTorch's layouts. Any that a call leaves out
    keep the module's values, as do the buffers. `model.load(w)` copies them back.
    """
    import torch

    if not isinstance(module, torch.nn.Module) or isinstance(module, torch.jit.ScriptModule):
        raise InputError("from_torch takes a torch.nn.Module that is not scripted", "bad_argument")
    w = {}
    for name, parameter in module.named_parameters():
        if torch.nn.parameter.is_lazy(parameter):
            raise InputError(f"{name} has no shape yet; call the module once first", "bad_argument")
        if parameter.device.type != "cpu" or parameter.dtype not in (torch.float32, torch.float64):
            raise InputError(
                f"{name} is {parameter.dtype} on {parameter.device}; pass module.cpu().float()",
                "bad_argument",
            )
        if parameter.requires_grad:
            w[name] = parameter.detach().numpy().copy()
    return Model(module), w
