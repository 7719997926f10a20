"""Runs a module of PyTorch under its dispatcher, on tensors that stand for traced values.

An operation without a rule is taken apart by PyTorch's own decompositions. What does not depend on a
traced value is left to PyTorch.
"""

from __future__ import annotations

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from . import _layers
from ._aten import ATEN, Unfollowed
from ._graph import Graph
from ._library import Array, InputError, TraceError
from ._tracer import Tracer, array_of, graph_of, lift_into

OWN_BACKWARD = "A backward pass of your own cannot be followed; write its effect with .detach()"
ATEN["_is_all_true"] = lambda _: torch.tensor(True)  # distributions check their arguments by it


class _Traced(torch.Tensor):  # type: ignore[misc]
    """A tensor with a shape and a type, but no memory."""

    value: Tracer
    is_cut = False  # a view that autograd knows nothing of
    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def of(cls, value: Tracer, dtype: Any) -> Any:
        kind = torch.bool if value.is_truth else dtype
        tensor = torch.Tensor._make_wrapper_subclass(cls, value.shape, dtype=kind)
        tensor.value = value
        return tensor

    @classmethod
    def __torch_dispatch__(cls, *_: Any, **__: Any) -> Any:
        raise TraceError("a module kept a traced tensor from an earlier call")

    def __repr__(self) -> str:
        return repr(self.value)


class _AsInTraining(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Under any such mode, transformers leave their path for inference, which drops padding."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return function(*args, **kwargs or {})


class _AboveDispatch(_AsInTraining):
    """Sees the calls that never reach the dispatcher whole."""

    def __init__(self, capture: _Capture) -> None:
        super().__init__()
        self._capture = capture

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function == torch.Tensor.requires_grad.__get__ and isinstance(args[0], _Traced):
            return bool(args[0].is_floating_point())
        if function is torch.Tensor.register_hook:
            raise self._capture.refusal(f"has a hook on a gradient. {OWN_BACKWARD}")
        if function is torch.nn.functional.multi_head_attention_forward:
            given = inspect.signature(function).bind(*args, **kwargs or {})
            given.apply_defaults()
            if _layers.is_usual_attention(given.arguments):
                with torch.utils._python_dispatch._disable_current_modes():
                    return self._capture.apply(_layers.multi_head_attention, (), given.arguments)
        return function(*args, **kwargs or {})


def _real_type(module: Any) -> Any:
    kinds = [one.dtype for one in (*module.parameters(), *module.buffers())]
    return next((kind for kind in kinds if kind.is_floating_point), torch.get_default_dtype())


def _callers() -> Iterator[Any]:
    """The frames within the module's call, innermost first."""
    frame: Any = sys._getframe()
    while frame and frame.f_code is not _call.__code__:
        yield frame
        frame = frame.f_back


def _layer_at_work(module: Any) -> str:
    names = {id(layer): name for name, layer in module.named_modules()}
    owners = (frame.f_locals.get("self") for frame in _callers())
    layer = next((owner for owner in owners if id(owner) in names), module)
    kind = type(layer).__name__
    return (
        f"the layer {names[id(layer)]!r} ({kind})" if layer is not module else f"the module {kind}"
    )


class _Capture(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, graph: Graph, module: Any) -> None:
        super().__init__()
        self._graph, self._module, self.real = graph, module, _real_type(module)
        self._decomposed: list[str] = []
        # By address: a real tensor that traced values were stored in, and all its elements now.
        self._written: dict[int, tuple[Any, Tracer]] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Or the first operation would import the compiler, which takes seconds."""
        return False

    def refusal(self, cause: str) -> TraceError:
        """The graph keeps it too, since PyTorch's operators swallow a TypeError."""
        self._graph.refusal = f"{_layer_at_work(self._module)} {cause}"
        return TraceError(self._graph.refusal)

    def _is_traced(self, one: Any) -> bool:
        return isinstance(one, _Traced) or (
            isinstance(one, torch.Tensor) and one.untyped_storage().data_ptr() in self._written
        )

    def lowered(self, one: Any) -> Any:
        """What a rule gets for an argument. Real numbers are lifted, to be computed in our type."""
        if not isinstance(one, torch.Tensor):
            return one
        if isinstance(one, _Traced):
            return ATEN["detach"](one.value) if one.is_cut else one.value
        if self._is_traced(one):
            return self._written[one.untyped_storage().data_ptr()][1][_positions(one)]
        numbers = one.detach().numpy()
        return (
            lift_into(self._graph, numbers) if one.is_floating_point() and one.numel() else numbers
        )

    def _store(self, target: Any, value: Any) -> None:
        is_unseen = getattr(target, "is_cut", False) or not torch.is_grad_enabled()
        if is_unseen and self._is_traced(target) and target.is_floating_point():
            # Autograd does not see the change, and passes the gradient on to what was there.
            old = target.value if isinstance(target, _Traced) else self.lowered(target)
            value = ATEN["detach"](value) + np.where(np.isfinite(old), old - ATEN["detach"](old), 0)
        if isinstance(target, _Traced):
            target.value[...] = value
            return
        address = target.untyped_storage().data_ptr()
        if address not in self._written:
            # Its elements may be anything, as after torch.empty.
            whole = (
                target.new_empty(0).set_(target.untyped_storage()).nan_to_num(0, np.inf, -np.inf)
            )
            self._written[address] = target, lift_into(self._graph, whole.numpy())
        self._written[address][1][_positions(target)] = value

    def apply(self, rule: Callable[..., Any], args: Any, kwargs: Any, is_view: bool = False) -> Any:
        kinds = [one.dtype for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        is_real = any(kind.is_floating_point for kind in kinds) or float in map(type, args)
        dtype = next(
            (one for one in (*args, *kwargs.values()) if isinstance(one, torch.dtype)), None
        )

        if dtype in (torch.float32, torch.float64):
            self._graph.meet(torch.empty(0, dtype=dtype).numpy().dtype)

        def raised(one: Any) -> Any:
            if not isinstance(one, (Tracer, np.ndarray)):
                return one
            value = lift_into(self._graph, one)
            if not is_view:
                value = copy.copy(value if torch.is_grad_enabled() else ATEN["detach"](value))
            return _Traced.of(value, dtype or (self.real if is_real else torch.int64))

        try:
            return tree_map(
                raised, rule(*tree_map(self.lowered, args), **tree_map(self.lowered, kwargs))
            )
        except Unfollowed as cause:
            raise self.refusal(str(cause)) from None
        except InputError as error:
            raise InputError(f"in {_layer_at_work(self._module)}: {error}", error.status) from None

    def _decompose(self, operation: Any, args: Any, kwargs: Any) -> Any:
        self._decomposed.append(operation.overloadpacket.__name__)
        try:
            with self:
                result = operation.decompose(*args, **kwargs)
                if result is NotImplemented and operation in _decompositions():
                    result = _decompositions()[operation](*args, **kwargs)
            if result is NotImplemented:
                raise self.refusal(f"uses {self._decomposed[0]}, which the library lacks")
            return result
        finally:
            self._decomposed.pop()

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = operation.overloadpacket.__name__, kwargs or {}
        is_in_place = name.endswith("_") and not name.endswith("__")
        rule = (
            ATEN.get(name[:-1] if is_in_place else name) if operation.namespace == "aten" else None
        )
        if torch.Tag.nondeterministic_seeded in operation.tags and not rule:
            return self.apply(_layers.refuse_randomness, (name,), {})
        if not any(map(self._is_traced, tree_leaves((args, kwargs)))):
            return operation(*args, **kwargs)
        if operation.is_view and not isinstance(args[0], _Traced) and name != "detach":
            return operation(*args, **kwargs)
        if not torch.is_grad_enabled():
            self._check_for_own_backward()
        if not rule:
            return self._decompose(operation, args, kwargs)
        target = args[0] if is_in_place else kwargs.get("out")
        operands = {key: value for key, value in kwargs.items() if key != "out"}
        if operation.is_view and isinstance(args[0], _Traced):
            result = self._view(name.removesuffix("_"), args, operands)
        else:
            result = self.apply(rule, args, operands, operation.is_view)
        if result is NotImplemented or (target is not None and result.shape != target.shape):
            return self._decompose(operation, args, kwargs)
        if target is not None:
            self._store(target, result.value)
        return result if target is None else target

    def _view(self, name: str, args: Any, kwargs: Any) -> Any:
        """It shares its elements even where it takes no gradient."""
        whole = _Traced.of(args[0].value, args[0].dtype)
        rule = ATEN["alias" if name == "detach" else name]
        views = self.apply(rule, (whole, *args[1:]), kwargs, is_view=True)
        if name == "detach" or args[0].is_cut or not torch.is_grad_enabled():
            for view in tree_leaves(views) if views is not NotImplemented else []:
                view.is_cut = True
        return views

    def _check_for_own_backward(self) -> None:
        for frame in _callers():
            if frame.f_code is torch.autograd.Function.apply.__func__.__code__:
                name = frame.f_locals["cls"].__name__
                raise self.refusal(f"uses the autograd.Function {name}. {OWN_BACKWARD}")


@functools.cache
def _decompositions() -> Any:
    from torch._decomp import decomposition_table

    return decomposition_table


def _positions(tensor: Any) -> Array:
    """Of its elements in its memory."""
    axes = np.ix_(*(stride * np.arange(n) for n, stride in zip(tensor.shape, tensor.stride())))
    return np.asarray(sum(axes, tensor.storage_offset()))


def _tensor(value: Any, real: Any) -> Any:
    """A copy, as the module may change it. What is no array stays as it is."""
    if not hasattr(value, "shape") or isinstance(value, np.generic):
        return value
    array = array_of(value)
    kind = {"f": real, "b": torch.bool}.get(array.dtype.kind, torch.int64)
    return torch.tensor(np.ascontiguousarray(array).reshape(array.shape), dtype=kind)


def _call(module: Any, w: dict[str, Any], inputs: Any, keywords: Any) -> Any:
    buffers = {name: buffer.clone() for name, buffer in module.named_buffers()}
    return torch.func.functional_call(module, buffers | w, inputs, keywords)


def trace(graph: Graph, module: Any, w: dict[str, Any], inputs: Any, keywords: Any) -> Any:
    capture = _Capture(graph, module)
    graph.meet(torch.empty(0, dtype=capture.real).numpy().dtype)

    def enter(value: Any) -> Any:
        is_real = hasattr(value, "shape") and (graph_of(value) or array_of(value).dtype.kind == "f")
        # A transformer reads its additive mask, to see whether it is the causal one.
        is_mask = is_real and not graph_of(value) and np.isneginf(array_of(value)).any()
        if not is_real or is_mask or isinstance(value, np.generic):
            return _tensor(value, capture.real)
        return _Traced.of(copy.copy(lift_into(graph, value)), capture.real)

    # Without autograd above it, the dispatcher hands over whole layers such as an LSTM. The flag for
    # gradients then only tells where the module turns them off.
    with torch.inference_mode(), torch.enable_grad():
        own = {name: np.asarray(one) if np.isscalar(one) else one for name, one in w.items()}
        arguments = tree_map(enter, (own, inputs, keywords))
        with _AboveDispatch(capture), capture:
            result = _call(module, *arguments)
        return tree_map(capture.lowered, result)


def run(module: Any, w: dict[str, Any], inputs: Any, keywords: Any) -> Any:
    real = _real_type(module)
    own = {name: np.asarray(value) for name, value in w.items()}
    with torch.no_grad(), _AsInTraining():
        result = _call(module, *tree_map(lambda one: _tensor(one, real), (own, inputs, keywords)))
    return tree_map(lambda one: one.numpy()[()] if isinstance(one, torch.Tensor) else one, result)
