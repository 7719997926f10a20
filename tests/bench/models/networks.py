"""Weighting examples for stock networks: one hypergradient by BDA, ours and PyTorch's."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

STEP = 0.001


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.body = nn.Sequential(
            *(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)),
            nn.ReLU(inplace=True),
            *(nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)),
        )
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.shortcut = nn.Sequential(*shortcut if stride > 1 else ())

    def forward(self, images: Any) -> Any:
        return torch.relu(self.body(images) + self.shortcut(images))


def resnet_18() -> Any:
    widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
    return nn.Sequential(
        *(nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU(inplace=True)),
        nn.MaxPool2d(3, 2, 1),
        *map(Block, widths, widths[1:]),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10)),
    )


class Reader(nn.Module):  # type: ignore[misc]
    def __init__(self, body: Any) -> None:
        super().__init__()
        self.words, self.body, self.head = nn.Embedding(1000, 128), body, nn.Linear(128, 10)

    def forward(self, tokens: Any) -> Any:
        states = self.body(self.words(tokens))
        return self.head(states[0][:, -1] if isinstance(states, tuple) else states.mean(1))


def mlp() -> Any:
    return nn.Sequential(
        nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)
    )


def transformer() -> Any:
    layer = nn.TransformerEncoderLayer(128, 4, 512, dropout=0, batch_first=True)
    return Reader(nn.TransformerEncoder(layer, 2))


# The module, the shape of the training set and of the validation set, and K.
NETWORKS: dict[str, tuple[Callable[[], Any], tuple[int, ...], int]] = {
    "mlp": (mlp, (2048, 784), 20),
    "resnet-18": (resnet_18, (64, 3, 64, 64), 10),
    "lstm": (lambda: Reader(nn.LSTM(128, 128, batch_first=True)), (128, 50), 20),
    "transformer": (transformer, (32, 64), 20),
}


def _setting(name: str) -> tuple[Any, Any, Any, int]:
    make, shape, steps = NETWORKS[name]
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    net = make()
    if isinstance(net, Reader):
        inputs = random.integers(1000, size=(2, *shape))
    else:
        inputs = random.standard_normal((2, *shape), np.float32)
    return net, inputs, random.integers(10, size=(2, shape[0])), steps


def ours(name: str, **options: Any) -> Any:
    import bilevel

    net, inputs, labels, steps = _setting(name)
    model, w0 = bilevel.from_torch(net)

    def losses(w: Any, which: int) -> Any:
        return bilevel.cross_entropy(model(w, inputs[which]), labels[which])

    problem = bilevel.Problem(
        lambda x, w: np.mean(losses(w, 1)),
        lambda x, w: np.mean(bilevel.sigmoid(x) * losses(w, 0)),
        np.zeros(labels.shape[1]),
        w0,
        dtype=np.float32,
    )
    sizes: dict[str, Any] = {"lower_step": STEP, "upper_step": STEP, "alpha": "0.5/k"}
    return bilevel.Solver(problem, method="bda", K=steps, **sizes, **options)


def peer(name: str, is_turned: bool) -> Callable[[], Any]:
    """The other spelling has channels last, or its own LSTM in place of oneDNN's."""
    net, *arrays, steps = _setting(name)
    inputs, labels = ([torch.from_numpy(part) for part in both] for both in arrays)
    if is_turned and name == "resnet-18":
        net = net.to(memory_format=torch.channels_last)
        inputs = [images.contiguous(memory_format=torch.channels_last) for images in inputs]
    torch.backends.mkldnn.enabled = name == "resnet-18" or not is_turned

    def losses(w: Any, which: int) -> Any:
        logits = torch.func.functional_call(net, w, inputs[which])
        return nn.functional.cross_entropy(logits, labels[which], reduction="none")

    def hypergradient() -> Any:
        x, w = torch.zeros(len(labels[0]), requires_grad=True), dict(net.named_parameters())
        # No other kernel for attention has a second derivative.
        with nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
            for k in range(1, steps + 1):
                lower = torch.mean(torch.sigmoid(x) * losses(w, 0))
                blend = 0.5 / k * losses(w, 1).mean() + (1 - 0.5 / k) * lower
                slopes = torch.autograd.grad(blend, list(w.values()), create_graph=True)
                w = {key: w[key].add(slope, alpha=-STEP) for key, slope in zip(w, slopes)}
            return torch.autograd.grad(losses(w, 1).mean(), x)[0].numpy()

    return hypergradient
