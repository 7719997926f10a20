"""Distils ten images: a classifier that is trained on them alone must do well on the real ones."""

from typing import Any

import numpy as np

import bilevel

random = np.random.default_rng(0)
shapes = random.random((10, 64)) < 0.4  # an 8 x 8 pattern for each class
labels = np.arange(2000) % 10
images = shapes[labels] + random.normal(size=(2000, 64))


def scores(model: Any, pixels: Any) -> Any:
    return pixels @ model["weights"] + model["bias"]


def training_loss(distilled: Any, model: Any) -> Any:
    losses = bilevel.cross_entropy(scores(model, distilled), np.arange(10))
    return losses.mean() + 1e-2 * (np.sum(model["weights"] ** 2) + np.sum(model["bias"] ** 2))


def real_loss(distilled: Any, model: Any) -> Any:
    return bilevel.cross_entropy(scores(model, images[:1000]), labels[:1000]).mean()


start = {"weights": np.zeros((64, 10)), "bias": np.zeros(10)}
result = bilevel.solve(real_loss, training_loss, images[:10], start, x_bounds=(0, 1), iters=15)
accuracy = np.mean(scores(result.y, images[1000:]).argmax(1) == labels[1000:])
print(f"Trained on ten images, it gets {accuracy:.1%} of unseen ones right.")
assert accuracy > 0.9
