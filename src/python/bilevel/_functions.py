"""Functions that NumPy lacks. Each takes traced values, and plain arrays too."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _data, _trees
from ._graph import Graph
from ._library import Array, InputError, lib
from ._tracer import Tracer, array_of, graph_of, lift, lift_into
from ._tracing import Trace

PerAxis = int | Sequence[int]  # one number for all the spatial axes, or one for each


def evaluate(function: Callable[..., Any], *arrays: Any) -> Array:
    """Traces `function` on the arrays, and returns its value as the library computes it."""
    graph = Graph()
    given = [leaf for array in arrays for _, leaf in _trees.leaves(array)]
    values = [_data.traced(graph, "an argument", leaf) for leaf in given]
    rest = iter(values)
    trace = Trace(graph, "the function", function, tuple(_trees.rebuild(a, rest) for a in arrays))
    numbers = graph.run([lift_into(graph, trace.result).handle])[0]
    trace.check({value.handle: array for value, array in zip(values, given)}, {}, is_strict=True)
    return numbers[()]


def _on(build: Callable[..., Any], *operands: Any) -> Array:
    """Frames and matrices count as plain arrays here, whether traced or not."""
    if graph_of(operands):
        return build(*lift(*operands))
    graph = Graph(merges_arrays=False)  # hashing would take longer than one op
    return graph.run([build(*(lift_into(graph, one) for one in operands)).handle])[0][()]


def _op(name: str, operands: list[Any], *numbers: int) -> Array:
    return _on(lambda first, *others: first.build(name, *others, *numbers), *operands)


def sigmoid(a: Array) -> Array:
    """1 / (1 + exp(-a))."""
    return _op("sigmoid", [a])


def softplus(a: Array) -> Array:
    """log(1 + exp(a)), without overflow."""
    return _op("softplus", [a])


def relu(a: Array) -> Array:
    """The larger of a and 0, with a slope of 0 at 0."""
    return _op("relu", [a])


def erf(a: Array) -> Array:
    """The error function."""
    return _op("erf", [a])


def lgamma(a: Array) -> Array:
    """The logarithm of the magnitude of the gamma function."""
    return _op("lgamma", [a])


def stop_gradient(a: Array) -> Array:
    """The value of a, with a derivative of zero."""
    return _op("stop_gradient", [a])


def take(a: Array, rows: Array) -> Array:
    """a[rows], also where only the rows are traced."""
    if graph_of(rows) or array_of(rows).dtype != bool:
        return _on(lambda table, index: table[index], a, rows)
    return _on(lambda table: table[array_of(rows)], a)


def logdet(a: Array) -> Array:
    """The logarithm of the determinant of a matrix, or of each of a stack. It must be positive."""
    return _op("logdet", [a])


def _along(name: str, a: Array, axis: int) -> Array:
    return _on(lambda one: np.moveaxis(np.moveaxis(one, axis, -1).build(name), -1, axis), a)


def softmax(a: Array, axis: int = -1) -> Array:
    """exp(a) over its sum along an axis."""
    return _along("softmax", a, axis)


def log_softmax(a: Array, axis: int = -1) -> Array:
    """The logarithm of softmax, without overflow."""
    return _along("log_softmax", a, axis)


def logsumexp(a: Array, axis: int | None = None, keepdims: bool = False) -> Array:
    """log(sum(exp(a))) without overflow, along an axis or over all elements."""

    def build(one: Any) -> Any:
        result = (one.ravel() if axis is None else np.moveaxis(one, axis, -1)).build("logsumexp")
        axes = tuple(range(one.ndim)) if axis is None else axis
        return np.expand_dims(result, axes) if keepdims else result

    return _on(build, a)


def cross_entropy(logits: Array, labels: Array) -> Array:
    """The loss of each row of logits, for labels that are whole numbers from 0."""

    def build(scores: Tracer, classes: Tracer) -> Tracer:
        return scores.build("cross_entropy", classes.build("as_labels", scores.shape[-1]))

    return _on(build, logits, labels)


def _per_axis(caller: str, axes: int, **settings: Any) -> list[tuple[int, ...]]:
    """The library reads an entry for each axis, so their number is checked here."""
    result = []
    for name, given in settings.items():
        try:
            entries = tuple(map(operator.index, given if np.ndim(given) else [given] * axes))
        except (TypeError, ValueError):
            entries = ()
        if len(entries) != axes or max(map(abs, entries)) >= 2**31:
            wanted = "a whole number below 2**31" + (", or a pair" if axes == 2 else "")
            raise InputError(f"{caller}: {name} must be {wanted}, not {given!r}", "bad_argument")
        result.append(entries)
    return result


def _conv(axes: int, images: Array, filters: Array, groups: int, **settings: PerAxis) -> Array:
    caller = f"conv{axes}d"

    def build(one: Tracer, weights: Tracer) -> Tracer:
        if one.ndim != axes + 2:
            layout = (
                "signals are [count, length" if axes == 1 else "images are [count, height, width"
            )
            raise InputError(f"{caller}: {layout}, channels], not {list(one.shape)}", "bad_shape")
        count = _per_axis(caller, 1, groups=groups)[0]
        return one.build("conv", weights, *_per_axis(caller, axes, **settings), *count)

    return _on(build, images, filters)


def conv1d(
    signals: Array,
    filters: Array,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Array:
    """Signals are [count, length, channels], and filters [width, channels / groups, outputs]."""
    return _conv(1, signals, filters, groups, stride=stride, padding=padding, dilation=dilation)


def conv2d(
    images: Array,
    filters: Array,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Array:
    """Images are [count, height, width, channels].

    Filters are [height, width, channels / groups, outputs]. A pair is for the height and the width.
    """
    return _conv(2, images, filters, groups, stride=stride, padding=padding, dilation=dilation)


def _pool(
    kind: str, images: Array, size: PerAxis, stride: PerAxis | None, dilation: PerAxis
) -> Array:
    def build(one: Tracer) -> Tracer:
        steps = size if stride is None else stride
        axes = 1 if one.ndim == 3 else 2
        windows = _per_axis(kind, axes, size=size, stride=steps, dilation=dilation)
        pooling = getattr(lib, f"BL_{kind.upper()}")
        return Tracer(one.graph, one.graph.build("pool", pooling, one.handle, *windows))

    return _on(build, images)


def max_pool(
    images: Array, size: PerAxis, stride: PerAxis | None = None, dilation: PerAxis = 1
) -> Array:
    """The largest of each window, over signals or images. The stride is the size unless given."""
    return _pool("max_pool", images, size, stride, dilation)


def mean_pool(
    images: Array, size: PerAxis, stride: PerAxis | None = None, dilation: PerAxis = 1
) -> Array:
    """The mean of each window, over signals or images. The stride is the size unless given."""
    return _pool("mean_pool", images, size, stride, dilation)


def batch_norm(a: Array, gain: Array = 1.0, bias: Array = 0.0, batch: Array = None) -> Array:
    """Standardises each position of the last axis, by the statistics of `batch` or else of a."""
    return _op("batch_norm", [a, a if batch is None else batch, gain, bias])
