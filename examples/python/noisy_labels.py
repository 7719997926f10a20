"""Weights noisy examples for a stock PyTorch network, so that it does well on a few clean ones."""

from typing import Any

import numpy as np
import torch
from torch import nn

import bilevel

random = np.random.default_rng(0)
points = random.normal(size=(1600, 2))
truth = (points[:, 0] * points[:, 1] > 0).astype(int)
is_wrong = (random.random(400) < 0.7) & (points[:400, 0] > 0.5)
torch.manual_seed(0)
net = nn.Sequential(nn.Linear(2, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 2))
model, w0 = bilevel.from_torch(net)


def training_loss(x: Any, w: Any) -> Any:
    losses = bilevel.cross_entropy(model(w, points[:400]), truth[:400] ^ is_wrong)
    return np.mean(bilevel.sigmoid(x) * losses)


def clean_loss(x: Any, w: Any) -> Any:
    return np.mean(bilevel.cross_entropy(model(w, points[400:600]), truth[400:600]))


result = bilevel.solve(clean_loss, training_loss, np.zeros(400), w0, dtype=np.float32)
model.load(result.y)
accuracy = np.mean(net(torch.tensor(points[600:]).float()).argmax(1).numpy() == truth[600:])
weights = [bilevel.sigmoid(result.x[rows]).mean() for rows in (is_wrong, ~is_wrong)]
print(f"Wrong labels weigh {weights[0]:.2f}, right ones {weights[1]:.2f}; accuracy {accuracy:.1%}.")
assert accuracy > 0.9 and weights[0] < weights[1] / 2
