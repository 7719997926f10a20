"""A response as functions of PyTorch's autograd, also for its `func` transforms.

Each takes a call, its own matrices with a row for each member, and then the data.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import torch

from ._library import Error
from ._response import MemberFailure, Response


class Call:
    def __init__(self, response: Response, shape: tuple[int, ...]) -> None:
        self.response, self.shape = response, shape

    def run(self, name: str, own: tuple[Any, ...], data: tuple[Any, ...]) -> Any:
        arrays = [None if part is None else part.numpy(force=True) for part in data]
        try:
            results = getattr(self.response, name)(*(a.numpy(force=True) for a in own), arrays)
        except MemberFailure as failure:
            raise self._placed(failure.args[0], failure.args[1], len(own[0])) from None
        is_one = isinstance(results, np.ndarray)
        return torch.from_numpy(results) if is_one else tuple(map(torch.from_numpy, results))

    def _placed(self, row: int, cause: Error, rows: int) -> Error:
        """The axes of a vmap come first, as one."""
        count = math.prod(self.shape)
        shape = (rows // count,) * (rows > count) + self.shape
        index = tuple(map(int, np.unravel_index(row, shape)))
        place = f"member {index[0] if len(index) == 1 else index}: " if index else ""
        error = type(cause)(place + str(cause), cause.status)
        error.index = index  # type: ignore[attr-defined]
        return error


class _OnRows(torch.autograd.Function):  # type: ignore[misc]
    arity: int

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Any) -> None:
        context.call, *tensors = inputs
        if isinstance(output, tuple) and not output[1].is_floating_point():
            tensors.append(output[1])
        context.save_for_backward(*tensors)
        context.save_for_forward(*tensors)

    @classmethod
    def vmap(cls, info: Any, axes: tuple[Any, ...], call: Call, *tensors: Any) -> Any:
        size = info.batch_size
        count = tensors[0].shape[axes[1] == 0]

        def joined(place: int, tensor: Any, axis: int | None) -> Any:
            if tensor is None or (place >= cls.arity and axis is None and len(tensor) == 1):
                return tensor
            tensor = tensor if axis is None else tensor.movedim(axis, 0)
            return tensor.expand(size, count, -1).flatten(0, 1)

        results = cls.apply(call, *map(joined, range(len(tensors)), tensors, axes[1:]))
        if isinstance(results, tuple):
            return tuple(part.unflatten(0, (size, count)) for part in results), (0, 0)
        return results.unflatten(0, (size, count)), 0


class Solve(_OnRows):
    """From x to z and the statuses."""

    arity = 1

    @staticmethod
    def forward(call: Call, x: Any, *data: Any) -> Any:
        return call.run("solve", (x,), data)

    @staticmethod
    def backward(context: Any, cotangent: Any, _: Any) -> tuple[Any, ...]:
        x, *data, statuses = context.saved_tensors
        cotangent = torch.where(statuses[:, None] == 0, cotangent, 0)
        return None, _PullBack.apply(context.call, x, cotangent, *data), *[None] * len(data)

    @staticmethod
    def jvp(context: Any, _: None, direction: Any, *__: Any) -> tuple[Any, None]:
        x, *data, statuses = context.saved_tensors
        nothing = x.new_zeros(len(x), sum(context.call.response.sizes))
        direction = torch.where(statuses[:, None] == 0, direction, 0)
        return _Slopes.apply(context.call, x, nothing, direction, *data)[0], None


class _PullBack(_OnRows):
    """From x and a cotangent of z to the gradient."""

    arity = 2

    @staticmethod
    def forward(call: Call, x: Any, cotangent: Any, *data: Any) -> Any:
        return call.run("pull_back", (x, cotangent), data)

    @staticmethod
    def backward(context: Any, direction: Any) -> tuple[Any, ...]:
        """A Hessian is symmetric, so this too is a derivative along a direction."""
        x, cotangent, *data = context.saved_tensors
        of_z, of_gradient = _Slopes.apply(context.call, x, cotangent, direction, *data)
        return None, of_gradient, of_z, *[None] * len(data)

    @staticmethod
    def jvp(context: Any, _: None, direction: Any, change: Any, *__: Any) -> Any:
        x, cotangent, *data = context.saved_tensors
        of_gradient = _Slopes.apply(context.call, x, cotangent, direction, *data)[1]
        return of_gradient + _PullBack.apply(context.call, x, change, *data)


class _Slopes(_OnRows):
    """From x, a cotangent and a direction to the derivatives of z and of the gradient along it."""

    arity = 3

    @staticmethod
    def forward(call: Call, x: Any, cotangent: Any, direction: Any, *data: Any) -> Any:
        return call.run("slopes", (x, cotangent, direction), data)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _OnRows.setup_context(context, inputs, output)
        context.set_materialize_grads(False)

    @staticmethod
    def backward(context: Any, of_z: Any, of_gradient: Any) -> tuple[Any, ...]:
        x, _, direction, *data = context.saved_tensors
        if of_gradient is not None:
            _Slopes.jvp()
        if of_z is None:
            return (None,) * (4 + len(data))
        by_x = _Slopes.apply(context.call, x, of_z, direction, *data)[1]
        by_direction = _PullBack.apply(context.call, x, of_z, *data)
        return None, by_x, None, by_direction, *[None] * len(data)

    @staticmethod
    def jvp(*_: Any) -> None:
        raise Error(
            "the layer has two derivatives, of which at most one is in forward mode", "bad_argument"
        )
