"""A solved lower level as a module of PyTorch: its arguments' batch axes, types and devices."""

from __future__ import annotations

import functools
import math
from numbers import Number
from typing import Any

import numpy as np
import torch

from . import _data, _trees
from ._autograd import Call, Solve
from ._library import InputError, lib, text
from ._problem import Function
from ._response import Response
from ._tracer import array_of
from ._trees import Tree


def _tensor(name: str, part: Any) -> Any:
    if hasattr(part, "tocsr") or getattr(part, "layout", torch.strided) != torch.strided:
        raise InputError(f"{name} is sparse; give it to torch_layer, and None here", "bad_data")
    tensor = part if isinstance(part, torch.Tensor) else torch.tensor(np.array(array_of(part)))
    if tensor.is_complex():
        raise InputError(f"{name} must be real, not {tensor.dtype}", "bad_data")
    return tensor


def _batch_axes(name: str, tensor: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    split = tensor.ndim - len(shape)
    if split >= 0 and tensor.shape[split:] == shape:
        return tuple(tensor.shape[:split])
    if tensor.numel() == math.prod(shape) == 1:
        return ()
    raise InputError(
        f"{name} has the shape {tuple(tensor.shape)}, which does not end in {shape}", "bad_shape"
    )


def _as_rows(tensor: Any, own: tuple[int, ...], shape: tuple[int, ...], size: int) -> Any:
    rows = tensor.to("cpu", torch.float64).reshape(*own, size)
    return rows.expand(*shape, size).reshape(math.prod(shape), size)


class Layer(torch.nn.Module):  # type: ignore[misc]
    """See `bilevel.torch_layer`."""

    def __init__(
        self,
        f: Function,
        x0: Tree,
        y0: Tree,
        data: Tree,
        multipliers: bool,
        on_failure: str,
        keywords: dict[str, Any],
    ) -> None:
        super().__init__()
        if on_failure not in ("raise", "nan"):
            raise InputError(f'on_failure is "raise" or "nan", not {on_failure!r}', "bad_option")
        self._has_multipliers = multipliers
        self._response = Response(f, x0, y0, data, multipliers, on_failure == "nan", keywords)

    @staticmethod
    def status_name(status: int) -> str:
        """Such as "ok" or "infeasible"."""
        return text(lib.bl_status_name(int(status)))

    def forward(self, x: Tree, data: Tree = None) -> Tree:
        if torch.compiler.is_compiling():  # which cannot follow a solve into the library
            return torch.compiler.disable(self._respond)(x, data)
        return self._respond(x, data)

    def _respond(self, x: Tree, data: Tree) -> Tree:
        problem = self._response.problem
        given = _trees.leaves_like(problem._x, x, "x")
        declared = _trees.leaves(problem._x, "x")
        parts = [(name, _tensor(name, one), like) for (name, like), one in zip(declared, given)]
        typed = [
            tensor
            for (_, tensor, _), one in zip(parts, given)
            if not isinstance(one, (Number, list))
        ]
        kinds = [tensor.dtype for tensor in typed if tensor.is_floating_point()]
        dtype = functools.reduce(torch.promote_types, kinds or [torch.get_default_dtype()])
        device = next((tensor.device for tensor in typed if not tensor.is_cpu), "cpu")

        parts += self._data_parts(data)
        axes = {n: _batch_axes(n, one, like.shape) for n, one, like in parts if one is not None}
        try:
            shape = np.broadcast_shapes(*axes.values())
        except ValueError:
            raise InputError(f"the batch axes do not broadcast: {axes}", "bad_shape") from None
        rows = [_as_rows(one, axes[n], shape, like.size) for n, one, like in parts[: len(given)]]
        data_rows = [
            one if one is None else _as_rows(one, axes[n], shape if axes[n] else (), like.size)
            for n, one, like in parts[len(given) :]
        ]
        z, statuses = Solve.apply(Call(self._response, shape), torch.cat(rows, 1), *data_rows)
        return self._results(z.to(device, dtype), statuses.reshape(shape).to(device))

    def _data_parts(self, data: Tree) -> list[tuple[str, Any, Any]]:
        problem = self._response.problem
        declared = (problem._data or {}).get("given")
        if declared is None and data is not None:
            raise InputError("this layer was made without data=", "bad_argument")
        if declared is None:
            return []
        leaves = _trees.leaves(declared, "data")
        given = _trees.leaves_like(declared, data, "data", spread=data is None)
        plain = [
            (own, one)
            for own, one in zip(problem._data_leaves[-len(leaves) :], given)
            if one is not None and not isinstance(one, torch.Tensor)
        ]
        _data.check_replacement(problem._graph, [own for own, _ in plain], [a for _, a in plain])
        for (name, _), one in zip(leaves, given):
            if getattr(one, "requires_grad", False) and torch.is_grad_enabled():
                raise InputError(
                    f"{name} requires a gradient, and data gets none; make it a part of x, or "
                    "detach it",
                    "bad_argument",
                )
        return [
            (name, one if one is None else _tensor(name, one), like)
            for (name, like), one in zip(leaves, given)
        ]

    def _results(self, z: Any, statuses: Any) -> Tree:
        response = self._response
        parts = (
            part.reshape(statuses.shape + shape).clone(memory_format=torch.contiguous_format)
            for part, shape in zip(z.split(response.sizes, 1), response.shapes)
        )
        results = [_trees.rebuild(response.problem._y, parts)]
        if self._has_multipliers:
            results.append({name: next(parts) for name, _ in response.constraints})
        results += [statuses] * response.is_lenient
        return results[0] if len(results) == 1 else tuple(results)
