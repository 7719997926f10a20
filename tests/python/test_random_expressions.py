"""Seeded chains of operations on arrays, masks, frames, masked arrays and sparse matrices."""

import random

import numpy as np
import pytest

import bilevel

generator = np.random.default_rng(0)
A, V = generator.normal(size=(4, 3)), generator.normal(size=3)
T, Q = generator.normal(size=(2, 4, 4))

ARRAYS = [
    np.sin,
    np.tanh,
    np.abs,
    np.transpose,
    np.ravel,
    np.flip,
    lambda a: a * a - 1,
    lambda a: np.where(a > 0.1, a, -2 * a),
    lambda a: a[..., None] + V,
    lambda a: a - a.mean(0),
    lambda a: a.max(-1, keepdims=True),
    lambda a: a[::2],
    lambda a: a[-1:],
    lambda a: np.concatenate([a, a / 2], -1),
    lambda a: a.cumsum(0),
    lambda a: a @ np.ones((a.shape[-1], 2)),
    lambda a: np.dot(a.reshape(len(a), -1).T, a.reshape(len(a), -1)),
]
# From here on, each step keeps the shape (4, 4). These take both masks and numbers.
MASKS = [
    lambda a: a > 0.1,
    lambda a: (a < 1.5) & (Q > 0),
    lambda a: a != 0,
    lambda a: a + a.T,
    lambda a: a * a[::-1],
    lambda a: a + (Q > 0),
    lambda a: a @ a,
    lambda a: a.cumsum(1),
    lambda a: np.diff(np.concatenate([a, a[:1]]), axis=0),
    lambda a: np.where(Q > 0, a, a.T),
    lambda a: np.maximum(a, np.roll(a, 1)),
    lambda a: np.outer(a[0], a.max(0)),
    lambda a: np.einsum("ij,kj->ik", a, a),
    lambda a: np.tril(a) + np.diag(np.diag(a)),
    lambda a: np.stack([a.any(0), a[1], a.min(1), abs(a[2])]),
]


def frames():
    pd = pytest.importorskip("pandas")
    names = list("cadb")
    frame, other = pd.DataFrame(Q, names, names), pd.DataFrame(T, sorted(names), names[::-1])
    series = other["a"].sort_values()
    return lambda a: a + frame, [
        np.tanh,
        lambda a: a.T,
        lambda a: a * other,
        lambda a: a - series,
        lambda a: a.mul(series, axis=0),
        lambda a: a @ other,
        lambda a: frame @ a,
        lambda a: a - a.mean(),
        lambda a: a / (1 + a.std()),
        lambda a: a.sub(a.sum(axis=1), axis=0),
        lambda a: a.iloc[::-1],
        lambda a: a[["d", "c", "b", "a"]],
        lambda a: a.sort_index(),
        lambda a: a.cumsum(),
        lambda a: a.diff().fillna(1),
        lambda a: (a + other[1:]).fillna(0) + (a + other[:2]).mean(),
        lambda a: a.to_numpy() + frame,
        lambda a: (a > 0.1) * a["b"],
    ]


def masked():
    hidden = np.ma.array(Q, mask=np.eye(4))
    return lambda a: a * hidden, [
        np.tanh,
        lambda a: a.T,
        lambda a: a[::-1] + hidden,
        lambda a: a - a.mean(),
        lambda a: a * a.sum(0),
        lambda a: a / (1 + a.var(1, keepdims=True)),
        lambda a: a - a.max(0),
        lambda a: a.filled(2) * hidden,
    ]


def matrices():
    sp = pytest.importorskip("scipy.sparse")
    kept = Q * (Q > -0.3)
    csr, array, matrix = sp.csr_matrix(kept), sp.csc_array(kept), np.asmatrix(kept)
    return lambda a: a, [
        np.tanh,
        lambda a: a.T,
        lambda a: a * a,
        lambda a: a**2,
        lambda a: csr * a,
        lambda a: a * csr.T,
        lambda a: csr @ a,
        lambda a: a @ array,
        lambda a: csr.dot(a),
        lambda a: matrix * a,
        lambda a: a + matrix,
        lambda a: np.multiply(a, matrix),
        lambda a: a - a.mean(1),
        lambda a: a + a[:, 0],
    ]


FAMILIES = {
    "arrays": lambda: (lambda a: A + a[0, 0], ARRAYS),
    "masks": lambda: (lambda a: a > 0, MASKS),
    "frames": frames,
    "masked": masked,
    "matrices": matrices,
}


@pytest.mark.parametrize("seed", range(120))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_random_expression_has_its_plain_value(family, seed):
    first, choices = FAMILIES[family]()
    steps = [first, *random.Random(seed).choices(choices, k=4)]

    def function(a):
        for step in steps:
            a = step(a)
        return a.filled(0) if family == "masked" else a

    expected = np.asarray(function(T), float)
    np.testing.assert_allclose(bilevel.evaluate(function, T), expected, rtol=1e-10, atol=1e-12)
