"""The twins in PyTorch of the workloads in workloads.c and few_shot.c."""

from collections.abc import Callable
from functools import partial

import harness
import numpy as np
import torch
from harness import Array
from torch.nn import functional

Objective = Callable[[list[Array]], Array]
Problem = tuple[Callable[[], Array], list[Array]]


def tensor(array: Array) -> Array:
    return torch.tensor(array, dtype=torch.get_default_dtype())


def variables(arrays: list[Array]) -> list[Array]:
    return [tensor(array).requires_grad_() for array in arrays]


def unroll(
    y: list[Array], steps: int, f: Objective, s_l: float, F: Objective | None = None, s_u: float = 0
) -> list[Array]:
    """BDA with alpha = 0.5 / k, or without F plain descent."""
    for k in range(1, steps + 1):
        loss = s_l * f(y)
        if F:
            loss = (1 - 0.5 / k) * loss + 0.5 / k * s_u * F(y)
        slopes = torch.autograd.grad(loss, y, create_graph=True)
        y = list(map(torch.sub, y, slopes))
    return y


def tiny() -> Problem:
    (x,) = variables([0.3])

    def F(y: list[Array]) -> Array:
        return ((x - y[0][1]) ** 2 + (y[0][0] - 1) ** 2) / 2

    def f(y: list[Array]) -> Array:
        return y[0][0] * (y[0][0] / 2 - x)

    return lambda: F(unroll(variables([np.zeros(2)]), 16, f, 0.2, F, 0.7)), [x]


def cleaning(steps: int, by_bda: bool, hidden: bool) -> Problem:
    pixels, labels = harness.cleaning_sets(flags.data)
    pixels, labels = tensor(pixels), torch.tensor(labels)
    start = variables(harness.classifier_start(hidden))
    (x,) = variables([np.zeros(7000)])

    def losses(y: list[Array], which: int) -> Array:
        scores = harness.times(pixels[which], y[0]) + y[1]
        if hidden:
            scores = scores.relu() @ y[2] + y[3]
        return functional.cross_entropy(scores, labels[which], reduction="none")

    def F(y: list[Array]) -> Array:
        return losses(y, 1).mean() + 1e-4 * sum(part.square().sum() for part in y)

    def f(y: list[Array]) -> Array:
        return (x.sigmoid() * losses(y, 0)).mean()

    return lambda: F(unroll(start, steps, f, 0.3, F if by_bda else None, 0.3)), [x]


def conjugate_gradients(multiply: Callable[[Array], Array], right: Array) -> Array:
    """To a relative residual of 1e-4."""
    solution, residual, direction = torch.zeros_like(right), right, right
    square = first = right.square().sum()
    while square > 1e-8 * first:
        product = multiply(direction)
        distance = square / (direction * product).sum()
        solution, residual = solution + distance * direction, residual - distance * product
        square, before = residual.square().sum(), square
        direction = residual + square / before * direction
    return solution


def implicit_cleaning() -> Problem:
    """A stand-in for phi whose gradient is the implicit one. The bias is y's last row."""
    pixels, labels = harness.cleaning_sets(flags.data)
    pixels, labels = tensor(pixels), torch.tensor(labels)
    (x,) = variables([np.zeros(7000)])

    def slope(y: Array, weights: Array, which: int, again: bool = False) -> Array:
        scores = harness.times(pixels[which], y[:-1]) + y[-1]
        losses = functional.cross_entropy(scores, labels[which], reduction="none")
        value = (weights * losses).mean() + 1e-4 * y.square().sum()
        return torch.autograd.grad(value, y, create_graph=again)[0]

    def phi() -> Array:
        (y,) = variables([np.zeros((785, 10))])
        for _ in range(50):
            y = (y - 0.3 * slope(y, x.detach().sigmoid(), 0)).detach().requires_grad_()
        gradient = slope(y, x.sigmoid(), 0, True)
        v = conjugate_gradients(
            lambda v: torch.autograd.grad(gradient, y, v, retain_graph=True)[0], slope(y, 1, 1)
        )
        return -(gradient * v).sum()

    return phi, [x]


def embed(weights: list[Array], maps: Array, pools: bool) -> Array:
    for filters, gain, bias in zip(weights[0:12:3], weights[1:12:3], weights[2:12:3]):
        maps = functional.conv2d(maps, filters.permute(3, 2, 0, 1), None, 1 if pools else 2, 1)
        maps = functional.batch_norm(maps, None, None, gain, bias, True).relu()
        if pools:
            maps = functional.max_pool2d(maps, 2)
    return maps.mean((2, 3))


def head_loss(rows: Array, y: list[Array]) -> Array:
    return functional.cross_entropy(rows @ y[-2] + y[-1], torch.arange(len(rows)) % 5)


def episodes(tasks: int, rows: int) -> Array:
    """Stored with the channels last, which PyTorch's convolutions prefer."""
    return tensor(harness.digits(flags.data, tasks, rows, 28, 28, 1)).permute(0, 1, 4, 2, 3)


def few_shot() -> Problem:
    x, tasks = variables(harness.network_start()), episodes(16, 80)
    start = variables([np.zeros((64, 5)), np.zeros(5)])

    def task(images: Array) -> Array:
        rows = embed(x, images, True)
        f, F = partial(head_loss, rows[:5]), partial(head_loss, rows[5:])
        return F(unroll(start, 5, f, 0.1, F, 0.1))

    return lambda: sum(map(task, tasks)), x


def maml() -> Problem:
    x = variables([*harness.network_start(), harness.wave(0.1, 4, 64, 5), np.zeros(5)])
    tasks = episodes(8, 30)

    def loss(images: Array, y: list[Array]) -> Array:
        return head_loss(embed(y, images, False), y)

    def task(images: Array) -> Array:
        return loss(images[5:], unroll(x, 1, partial(loss, images[:5]), 0.4))

    return lambda: sum(map(task, tasks)), x


WORKLOADS: dict[str, Callable[[], Problem]] = {
    "tiny-bda": tiny,
    "clean-rhg": lambda: cleaning(50, False, False),
    "clean-bda": lambda: cleaning(50, True, False),
    "clean-cg": implicit_cleaning,
    "clean-mlp-bda": lambda: cleaning(20, True, True),
    "fewshot-bda": few_shot,
    "maml": maml,
}

if __name__ == "__main__":
    flags = harness.read_flags(WORKLOADS)
    torch.set_default_dtype(torch.float64 if flags.f64 else torch.float32)
    phi, upper = WORKLOADS[flags.workload]()
    harness.report(
        flags.workload, "torch", lambda: [g.numpy() for g in torch.autograd.grad(phi(), upper)]
    )
