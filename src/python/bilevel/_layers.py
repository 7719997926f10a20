"""PyTorch's layers on traced values, each with its operation's own arguments.

The library keeps channels last and examples first. A layer turns its input that way and its result
back, and the graph cancels the turns between one layer and the next.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _functions
from ._aten import ATEN, Unfollowed, aten
from ._tracer import Tracer, graph_of, lift, op
from ._transforms import scan

BUILT_IN_EPSILON = 1e-5  # that of bilevel.batch_norm


def refuse_randomness(name: str) -> Any:
    raise Unfollowed(
        f"draws random numbers ({name}), so f would be no function. Call .eval() on the module or "
        "on that layer, or set its dropout to 0"
    )


@aten("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout")
def _dropout(a: Any, p: float, train: bool) -> Any:
    return refuse_randomness("dropout") if train and p > 0 else a


def _affine(a: Any, gain: Any, bias: Any) -> Any:
    a = a if gain is None else a * gain
    return a if bias is None else a + bias


@aten("linear")
def _linear(a: Any, weight: Any, bias: Any = None) -> Any:
    return _affine(a @ weight.T, None, bias)


@aten("bilinear")
def _bilinear(a: Any, b: Any, weight: Any, bias: Any = None) -> Any:
    return _affine(np.einsum("...i,oij,...j->...o", a, weight, b), None, bias)


@aten("embedding")
def _embedding(
    weight: Any, indices: Any, padding_idx: int = -1, by_frequency: bool = False, *_: Any
) -> Any:
    if by_frequency:
        raise Unfollowed("scales its gradient by frequency, which is no derivative")
    if padding_idx >= 0:
        is_padding = np.arange(len(weight))[:, None] == padding_idx
        weight = np.where(is_padding, op("stop_gradient", weight), weight)
    return _functions.take(weight, indices)


# Windows.


def _over_channels(spatial: int, layer: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a layer [examples, *positions, channels], also where there is one example only."""

    def turned(a: Any, *arguments: Any, **keywords: Any) -> Any:
        if a.ndim == spatial + 1:
            return turned(a[None], *arguments, **keywords)[0]
        return np.moveaxis(layer(np.moveaxis(a, 1, -1), *arguments, **keywords), -1, 1)

    return turned


def _each(a: Any, numbers: Any) -> tuple[int, ...]:
    return tuple(int(n) for n in np.broadcast_to(numbers, a.ndim - 2))


def _padded(a: Any, before: Any, after: Any, value: float = 0) -> Any:
    widths = [(0, 0), *zip(before, after), (0, 0)]
    return np.pad(a, widths, constant_values=value) if np.any(widths) else a


def _convolve(
    a: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Any:
    if padding == "same":
        reach = np.multiply(_each(a, dilation), np.subtract(weight.shape[2:], 1))
        a, padding = _padded(a, 0 * reach, reach % 2), reach // 2
    padding = 0 if isinstance(padding, str) else padding
    filters = np.transpose(weight, (*range(2, weight.ndim), 1, 0))
    convolve = _functions.conv1d if a.ndim == 3 else _functions.conv2d
    maps = convolve(a, filters, _each(a, stride), _each(a, padding), _each(a, dilation), groups)
    return _affine(maps, None, bias)


def _convolve_back(
    a: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    extra: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Any:
    """A transposed convolution is the adjoint of the plain one."""
    reach = np.multiply(_each(a, dilation), np.subtract(weight.shape[2:], 1)) + 1
    lengths = np.subtract(a.shape[1:-1], 1) * stride - 2 * np.array(padding) + reach + extra
    shape = (len(a), *lengths.tolist(), weight.shape[1] * groups)
    images = np.broadcast_to(lift(0, a, weight)[0], shape).build("watch")
    maps = _convolve(images, weight, None, stride, padding, dilation, groups)
    maps = maps[tuple(map(slice, a.shape))]
    return _affine(maps.build("vjp", images, lift(a, images)[0]), None, bias)


def _overhang(a: Any, reach: Any, stride: Any, padding: Any, ceil_mode: bool) -> Any:
    """The padding at the far end. A window may start within the image or the near padding only."""
    lengths, near = np.array(a.shape[1:-1]), np.array(padding)
    counts = -((reach - lengths - 2 * near) // stride) + 1
    counts -= (counts - 1) * stride >= lengths + near
    return np.maximum((counts - 1) * stride + reach - lengths - near, near) if ceil_mode else near


def _max_pool(
    a: Any,
    size: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Any:
    size, stride, padding, dilation = (
        _each(a, n) for n in (size, stride or size, padding, dilation)
    )
    far = _overhang(a, np.subtract(size, 1) * dilation + 1, stride, padding, ceil_mode)
    return _functions.max_pool(_padded(a, padding, far, -np.inf), size, stride, dilation)


def _mean_pool(
    a: Any,
    size: Any,
    stride: Any = (),
    padding: Any = 0,
    ceil_mode: bool = False,
    counts_padding: bool = True,
    divisor: Any = None,
) -> Any:
    size, stride, padding = (_each(a, n) for n in (size, stride or size, padding))
    far = _overhang(a, np.array(size), stride, padding, ceil_mode)
    means = _functions.mean_pool(_padded(a, padding, far), size, stride)
    if divisor:
        return means * (math.prod(size) / divisor)
    counted = _padded(np.ones((1, *a.shape[1:-1], 1)), padding, padding, counts_padding)
    shares = _functions.mean_pool(_padded(counted, 0 * far, far - padding), size, stride)
    return means if np.allclose(shares, 1) else means / shares


def _adaptive(reduce: Callable[..., Any], pool: Callable[..., Any]) -> Callable[..., Any]:
    def layer(a: Any, counts: Any) -> Any:
        size, rest = np.divmod(a.shape[1:-1], counts)
        if not rest.any():
            return pool(a, size.tolist())
        for axis, count in enumerate(_each(a, counts), 1):
            rows, length = np.moveaxis(a, axis, 0), a.shape[axis]
            ends = [(i * length // count, -(-(i + 1) * length // count)) for i in range(count)]
            a = np.stack([reduce(rows[begin:end], 0) for begin, end in ends], axis)
        return a

    return layer


def _without_indices(layer: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: (layer(*arguments), None)


for _n in (1, 2):
    ATEN[f"conv{_n}d"] = _over_channels(_n, _convolve)
    ATEN[f"conv_transpose{_n}d"] = _over_channels(_n, _convolve_back)
    ATEN[f"max_pool{_n}d"] = _over_channels(_n, _max_pool)
    ATEN[f"avg_pool{_n}d"] = _over_channels(_n, _mean_pool)
    ATEN[f"adaptive_avg_pool{_n}d"] = _over_channels(_n, _adaptive(np.mean, _mean_pool))
    ATEN[f"adaptive_max_pool{_n}d"] = _without_indices(
        _over_channels(_n, _adaptive(np.max, _max_pool))
    )


# Norms.


def _standardised(a: Any, axes: tuple[int, ...], epsilon: float) -> Any:
    centred = a - np.mean(a, axes, keepdims=True)
    return centred * (1 / np.sqrt(np.mean(centred * centred, axes, keepdims=True) + epsilon))


def _channel_norm(
    first_axis: int,
    a: Any,
    gain: Any,
    bias: Any,
    mean: Any,
    variance: Any,
    training: bool,
    _: float,
    epsilon: float,
    *__: Any,
) -> Any:
    """The running statistics are read, and never updated."""
    a = np.moveaxis(a, 1, -1)
    if not training:
        scale = _affine(1 / np.sqrt(variance + epsilon), gain, None)
        a = a * scale + _affine(-mean * scale, None, bias)
    elif first_axis == 0 and epsilon == BUILT_IN_EPSILON:
        a = _functions.batch_norm(a, 1.0 if gain is None else gain, 0.0 if bias is None else bias)
    else:
        a = _affine(_standardised(a, tuple(range(first_axis, a.ndim - 1)), epsilon), gain, bias)
    return np.moveaxis(a, -1, 1)


ATEN.update(
    batch_norm=functools.partial(_channel_norm, 0),
    instance_norm=functools.partial(_channel_norm, 1),
)


@aten("layer_norm")
def _layer_norm(
    a: Any, shape: list[int], gain: Any = None, bias: Any = None, epsilon: float = 1e-5, *_: Any
) -> Any:
    return _affine(_standardised(a, tuple(range(-len(shape), 0)), epsilon), gain, bias)


@aten("group_norm")
def _group_norm(
    a: Any, groups: int, gain: Any = None, bias: Any = None, epsilon: float = 1e-5, *_: Any
) -> Any:
    a = np.moveaxis(a, 1, -1)

    def group_means(values: Any) -> Any:
        """For each channel, so that the long passes go along all the channels."""
        means = np.mean(values.reshape(len(a), -1, a.shape[-1]), 1).reshape(len(a), groups, -1)
        means = np.broadcast_to(np.mean(means, -1, keepdims=True), means.shape)
        return means.reshape(len(a), *[1] * (a.ndim - 2), -1)

    centred = a - group_means(a)
    scale = _affine(1 / np.sqrt(group_means(centred * centred) + epsilon), gain, None)
    return np.moveaxis(_affine(centred, scale, bias), -1, 1)


# Attention.


def _additive(mask: Any, keeps: bool) -> Any:
    """A boolean mask tells which keys to keep, or which to leave out."""
    return np.where(mask == keeps, 0.0, -np.inf) if mask.dtype == bool else mask


def _attention_weights(query: Any, key: Any, mask: Any, scale: float | None) -> Any:
    scale = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    scores = (scale * query) @ np.swapaxes(key, -1, -2)
    if mask is None:
        return _functions.softmax(scores)
    sees_any = np.any(mask > -np.inf, -1, keepdims=True)
    weights = _functions.softmax(scores + np.where(sees_any, mask, 0))
    return weights * sees_any if graph_of(sees_any) or not sees_any.all() else weights


@aten("scaled_dot_product_attention")
def _attention(
    query: Any,
    key: Any,
    value: Any,
    mask: Any = None,
    dropout: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    _dropout(query, dropout, True)
    if enable_gqa:
        key, value = (np.repeat(a, query.shape[-3] // a.shape[-3], -3) for a in (key, value))
    mask = np.tri(query.shape[-2], key.shape[-2], dtype=bool) if is_causal else mask
    return (
        _attention_weights(query, key, None if mask is None else _additive(mask, True), scale)
        @ value
    )


def is_usual_attention(given: dict[str, Any]) -> bool:
    extras = ("bias_k", "bias_v", "static_k", "static_v")
    is_batched = given["query"].ndim == 3
    return is_batched and not given["add_zero_attn"] and all(given[n] is None for n in extras)


def multi_head_attention(**given: Any) -> tuple[Any, Any]:
    """PyTorch's own puts the positions first, which would keep one example's ops from fusing."""
    _dropout(None, given["dropout_p"], given["training"])
    heads, width = given["num_heads"], given["query"].shape[-1]

    def project(index: int, name: str) -> Any:
        rows = slice(index * width, (index + 1) * width)
        weight, bias = given[f"{name[0]}_proj_weight"], given["in_proj_bias"]
        weight = weight if given["use_separate_proj_weight"] else given["in_proj_weight"][rows]
        a = _linear(np.swapaxes(given[name], 0, 1), weight, None if bias is None else bias[rows])
        return np.swapaxes(a.reshape(*a.shape[:2], heads, -1), 1, 2)

    query, key, value = (project(i, name) for i, name in enumerate(("query", "key", "value")))
    masks = []
    if (mask := given["attn_mask"]) is not None:
        masks.append(mask if mask.ndim == 2 else mask.reshape(-1, heads, *mask.shape[1:]))
    if (mask := given["key_padding_mask"]) is not None:
        masks.append(mask[:, None, None])
    total = sum(_additive(mask, False) for mask in masks) if masks else None
    weights = _attention_weights(query, key, total, None)
    joined = np.swapaxes(weights @ value, 1, 2).reshape(len(query), -1, width)
    output = np.swapaxes(_linear(joined, given["out_proj_weight"], given["out_proj_bias"]), 0, 1)
    if not given["need_weights"]:
        return output, None
    return output, np.mean(weights, 1) if given["average_attn_weights"] else weights


# Recurrent layers. A cell takes its state, and each gate's term from the input and from the state.


def _lstm_cell(state: list[Any], outer: list[Any], inner: list[Any]) -> list[Any]:
    enter, forget, new, leave = (a + b for a, b in zip(outer, inner))
    c = op("sigmoid", forget) * state[1] + op("sigmoid", enter) * np.tanh(new)
    return [op("sigmoid", leave) * np.tanh(c), c]


def _gru_cell(state: list[Any], outer: list[Any], inner: list[Any]) -> list[Any]:
    reset, update = (op("sigmoid", outer[i] + inner[i]) for i in range(2))
    new = np.tanh(outer[2] + reset * inner[2])
    return [new + update * (state[0] - new)]


def _simple_cell(name: str) -> Callable[..., list[Any]]:
    return lambda state, outer, inner: [op(name, outer[0] + inner[0])]


def _run_cell(
    cell: Callable[..., list[Any]], a: Tracer, start: list[Any], weights: list[Any], reverse: bool
) -> Any:
    """Each gate has products of its own, as the derivative of a slice would cost a whole pass."""
    size = start[-1].shape[-1]
    gates = [slice(i, i + size) for i in range(0, len(weights[0]), size)]
    biases = weights[2:4] if len(weights) > 3 else [np.zeros(len(weights[0]))] * 2
    outer_bias, inner_bias = biases if cell is _gru_cell else (biases[0] + biases[1], None)

    def step(state: list[Any], outer: list[Any]) -> tuple[list[Any], Any]:
        inner = [
            _linear(state[0], weights[1][gate], None if inner_bias is None else inner_bias[gate])
            for gate in gates
        ]
        state = cell(state, outer, inner)
        if len(weights) % 2:
            state[0] = _linear(state[0], weights[-1])
        return state, state[0]

    terms = [_linear(a, weights[0][gate], outer_bias[gate]) for gate in gates]
    return scan(step, start, terms, reverse=reverse)


def _recurrent(
    cell: Callable[..., list[Any]],
    a: Any,
    starts: Any,
    parameters: list[Any],
    _: bool,
    layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> tuple[Any, ...]:
    _dropout(a, dropout, train and layers > 1)
    starts, ways = starts if isinstance(starts, list) else [starts], 1 + bidirectional
    count, lasts = len(parameters) // (layers * ways), []
    a = np.swapaxes(a, 0, 1) if batch_first else a
    for layer in range(layers):
        outputs = []
        for at in range(layer * ways, (layer + 1) * ways):
            weights = parameters[at * count : (at + 1) * count]
            last, output = _run_cell(cell, a, [s[at] for s in starts], weights, at % ways == 1)
            lasts.append(last)
            outputs.append(output)
        a = np.concatenate(outputs, -1)
    return np.swapaxes(a, 0, 1) if batch_first else a, *map(np.stack, zip(*lasts))


ATEN.update(
    lstm=functools.partial(_recurrent, _lstm_cell),
    gru=functools.partial(_recurrent, _gru_cell),
    rnn_tanh=functools.partial(_recurrent, _simple_cell("tanh")),
    rnn_relu=functools.partial(_recurrent, _simple_cell("relu")),
)
