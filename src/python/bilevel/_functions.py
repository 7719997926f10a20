"""Functions that NumPy lacks. Each takes traced values, and plain arrays too."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _rules  # noqa: F401
from ._library import Array, doubles, error_of, lib
from ._tracer import Graph, Tracer, graph_of, lift


def evaluate(function: Callable[..., Any], *arrays: Any) -> Array:
    """Traces `function` on the arrays, and returns its value as the library computes it."""
    graph = Graph()
    with graph.tracing():
        result = graph.lift(function(*(graph.data("an argument", array) for array in arrays)))
    compiled = lib.bl_function_create(graph.pointer, 1, [result.handle])
    numbers = np.empty(result.shape)
    try:
        status = lib.bl_function_run(compiled) or lib.bl_function_read(
            compiled, result.handle, doubles(numbers), numbers.size
        )
        if status:
            raise error_of(status, lib.bl_function_error(compiled))
    finally:
        lib.bl_function_destroy(compiled)
    return numbers[()]


def _on(build: Callable[..., Any], *operands: Any) -> Array:
    return build(*lift(*operands)) if graph_of(operands) else evaluate(build, *operands)


def _op(name: str, operands: list[Any], *numbers: int) -> Array:
    return _on(lambda *values: values[0].graph.build(name, *values, *numbers), *operands)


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
    return _on(lambda table, index: table[index], a, rows)


def logdet(a: Array) -> Array:
    """The logarithm of a matrix's determinant, which must be positive."""
    return _op("logdet", [a])


def softmax(a: Array, axis: int = -1) -> Array:
    """exp(a) over its sum along an axis."""
    return np.moveaxis(_op("softmax", [np.moveaxis(a, axis, -1)]), -1, axis)


def log_softmax(a: Array, axis: int = -1) -> Array:
    """The logarithm of softmax, without overflow."""
    return np.moveaxis(_op("log_softmax", [np.moveaxis(a, axis, -1)]), -1, axis)


def logsumexp(a: Array, axis: int | None = None, keepdims: bool = False) -> Array:
    """log(sum(exp(a))) without overflow, along an axis or over all elements."""
    result = _op("logsumexp", [np.ravel(a) if axis is None else np.moveaxis(a, axis, -1)])
    return (
        np.expand_dims(result, tuple(range(np.ndim(a))) if axis is None else axis)
        if keepdims
        else result
    )


def cross_entropy(logits: Array, labels: Array) -> Array:
    """The loss of each row of logits, for labels that are whole numbers from 0."""

    def build(scores: Tracer, classes: Tracer) -> Tracer:
        checked = scores.graph.build("as_labels", classes, scores.shape[-1])
        return scores.graph.build("cross_entropy", scores, checked)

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
