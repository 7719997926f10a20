"""Functions that NumPy lacks. Each takes traced values, and plain arrays too."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _data
from ._graph import Graph
from ._library import Array
from ._tracer import Tracer, array_of, graph_of, lift, lift_into
from ._tracing import Trace


def evaluate(function: Callable[..., Any], *arrays: Any) -> Array:
    """Traces `function` on the arrays, and returns its value as the library computes it."""
    graph = Graph()
    values = tuple(_data.traced(graph, "an argument", array) for array in arrays)
    trace = Trace(graph, "the function", function, values)
    numbers = graph.run([lift_into(graph, trace.result).handle])[0]
    trace.check({value.handle: array for value, array in zip(values, arrays)}, {}, is_strict=True)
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


def stop_gradient(a: Array) -> Array:
    """The value of a, with a derivative of zero."""
    return _op("stop_gradient", [a])


def take(a: Array, rows: Array) -> Array:
    """a[rows], also where only the rows are traced."""
    if graph_of(rows) or array_of(rows).dtype != bool:
        return _on(lambda table, index: table[index], a, rows)
    return _on(lambda table: table[array_of(rows)], a)


def logdet(a: Array) -> Array:
    """The logarithm of a matrix's determinant, which must be positive."""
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


def conv2d(images: Array, filters: Array, stride: int = 1, padding: int = 0) -> Array:
    """Images are [count, height, width, channels], and filters [height, width, channels, outputs]."""
    return _op("conv2d", [images, filters], stride, padding)


def max_pool(images: Array, size: int, stride: int | None = None) -> Array:
    """The largest pixel of each square window. The stride is the size unless given."""
    return _op("max_pool", [images], size, stride or size)


def mean_pool(images: Array, size: int, stride: int | None = None) -> Array:
    """The mean of each square window. The stride is the size unless given."""
    return _op("mean_pool", [images], size, stride or size)


def batch_norm(a: Array, gain: Array = 1.0, bias: Array = 0.0, batch: Array = None) -> Array:
    """Standardises each position of the last axis, by the statistics of `batch` or else of a."""
    return _op("batch_norm", [a, a if batch is None else batch, gain, bias])
