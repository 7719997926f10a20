"""Traced NumPy code gives NumPy's values, or an error that says what to write."""

import math
import random

import numpy as np
import pytest

import bilevel

generator = np.random.default_rng(0)
A, B, V = generator.normal(size=(4, 3)), generator.normal(size=(4, 3)), generator.normal(size=3)
S = B.T @ B + np.eye(3)
LABELS = np.array([2, 0, 1, 2])

EXPRESSIONS = """
a + 1 - v / 2 * -a; 2**a; abs(a) ** 1.5; 1 / a; +a; a @ v; v @ a.T; B.T @ a; a.dot(v); np.dot(2, a)
np.log1p(a * a) + np.expm1(a); np.tanh(a) + np.sinh(a) + np.cosh(a) + np.tan(a); np.sign(a)
np.log2(a * a) + np.log10(a * a); np.hypot(a, v); np.logaddexp(a, v); np.logaddexp(0, a)
np.where(a > 0, a, v); np.where((a < v) | ~(a >= -1) & (a != 0), 1, 2); np.where(a, 1, 0)
(a > 0) + (a > -1); (a > 0).astype(float) + (a > -1); np.maximum(a, 0) + np.minimum(a, np.inf)
np.clip(a, -0.5, v * v); a.clip(None, 0); a.sum(); a.sum(0); a.mean(axis=-1, keepdims=True)
a.max(); np.min(a, 1); a[None].sum((0, 2)); a.var(0, ddof=1); np.std(a); a.prod(0); np.sum(a > 0)
a.cumsum(); np.cumsum(a, 1); np.diff(a, 2, 0); a.argmax(1); np.average(a, 1, V * V); a.sum(())
np.linalg.norm(a); np.linalg.norm(v, 1); np.linalg.norm(a, np.inf, axis=1); np.linalg.norm(a, 3, 0)
a[1]; a[-1, -2]; a[1:3, :-1]; a[..., None, 0]; a[::-1]; a[:, ::2]; a[[3, -1, 0]]; a[A > 0]
a[np.arange(4), LABELS]; a[:, [0, 0]]; a[LABELS, :]; a[A[:, 0] > 0]; a[a.argmax(0)]; v[-9:9]
a[np.arange(4), a.argmax(1)]; np.take(a, [0, 2], 1); np.take_along_axis(a, LABELS[:, None], 1)
a.reshape(2, -1); a.reshape((12,)); a.ravel(); a.T; a[None].transpose(2, 0, 1); a.swapaxes(0, 1)
np.moveaxis(a[None], 0, -1); a[:1].squeeze(); np.expand_dims(v, 0); np.broadcast_to(v, (2, 3))
np.concatenate([a, B, a], 1); np.stack([v, V], -1); np.vstack([a, v]); np.hstack([v, 1, v[0]])
np.column_stack([v, V]); np.append(a, v); np.array([v[0], 1, v[2]]) @ v; v + [v[1], 2, 3]
np.exp(np.array([v[0], v[1]])); np.sum([v[0], v[1]]); sum(v); np.roll(a, 1); np.tile(v, 2)
np.flip(a, 1); v.repeat(2); np.split(a, 2)[1]; np.tril(a); np.triu(a, 1); np.zeros_like(a) + a
np.diag(v); np.diag(a); a.trace(); a.diagonal(); np.outer(v, V); np.inner(a, v); np.vdot(a, B)
np.tensordot(a, B, (0, 0)); np.einsum("ij,kj->ik", a, B); np.einsum("ij,ij->i", a, a)
np.einsum("i,ij,j", v, S, v); np.einsum("ij->j", a); np.einsum("ij,j,ik->kj", a, v, B)
np.linalg.solve(a.T @ a + S, v); np.linalg.solve(S, a.T); np.linalg.inv(a[:3])
np.linalg.cholesky(a.T @ a + S); np.linalg.slogdet(a.T @ a + S)[1]; len(a) * np.size(a) * v
"""


@pytest.mark.parametrize("text", EXPRESSIONS.strip().replace("\n", "; ").split("; "))
def test_an_expression_has_numpys_value(text):
    function = eval(f"lambda a, v: {text}")
    traced, expected = bilevel.evaluate(function, A, V), function(A, V)
    assert np.shape(traced) == np.shape(expected)
    np.testing.assert_allclose(traced, expected, rtol=1e-12, atol=1e-13)


STEPS = [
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


@pytest.mark.parametrize("seed", range(200))
def test_a_random_expression_has_numpys_value(seed):
    steps = random.Random(seed).choices(STEPS, k=4)

    def function(a):
        for step in steps:
            a = step(a)
        return a

    np.testing.assert_allclose(bilevel.evaluate(function, A), function(A), rtol=1e-10, atol=1e-12)


def test_the_extra_functions_agree_with_scipy():
    special = pytest.importorskip("scipy.special")
    for name in ("softmax", "log_softmax", "logsumexp"):
        for axis in (0, 1):
            expected = getattr(special, name)(A, axis=axis)
            np.testing.assert_allclose(getattr(bilevel, name)(A, axis), expected, atol=1e-14)
    np.testing.assert_allclose(bilevel.evaluate(special.expit, A), bilevel.sigmoid(A))
    expected = -special.log_softmax(A, 1)[np.arange(4), LABELS]
    np.testing.assert_allclose(bilevel.cross_entropy(A, LABELS), expected)
    with pytest.raises(bilevel.TraceError, match="bilevel.logsumexp"):
        bilevel.evaluate(special.logsumexp, A)


@pytest.mark.parametrize("library", ["scipy.sparse", "pandas", "torch"])
def test_data_may_come_from_other_libraries(library):
    module = pytest.importorskip(library)
    maker = {"scipy.sparse": "csr_matrix", "pandas": "DataFrame", "torch": "tensor"}[library]
    matrix = getattr(module, maker)(A)
    np.testing.assert_allclose(bilevel.evaluate(lambda v: matrix @ v, V), A @ V)
    np.testing.assert_allclose(bilevel.evaluate(lambda v: v @ matrix.T, V), A @ V)
    np.testing.assert_allclose(bilevel.evaluate(lambda m, v: m @ v, matrix, V), A @ V)


def add_in_place(v):
    total = np.zeros(3)
    total += v


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda v: v if v[0] > 0 else -v, "np.where"),
        (lambda v: max(v[0], 0), "np.maximum"),
        (lambda v: math.exp(v[0]), "np.exp"),
        (lambda v: np.sort(v), "sort cannot be traced"),
        (lambda v: np.sum(v, where=V > 0), "with where="),
        (lambda v: v[v > 0], "np.where"),
        (lambda v: V[v.argmax()], "bilevel.take"),
        (lambda v: np.zeros(2).__setitem__(0, v[0]), "np.stack"),
        (add_in_place, "a = a . b"),
    ],
)
def test_what_cannot_be_traced_is_explained_at_the_users_line(function, advice):
    with pytest.raises(bilevel.TraceError, match=advice) as caught:
        bilevel.evaluate(function, V)
    assert any(entry.frame.code.raw is function.__code__ for entry in caught.traceback)
    assert bilevel.evaluate(np.sum, V) == pytest.approx(V.sum())


def test_bad_numbers_are_named():
    with pytest.raises(bilevel.InputError, match=r"\[4, 3\]"):
        bilevel.evaluate(lambda a: a @ a, A)
    with pytest.raises(bilevel.InputError, match="element 1 .* is 3"):
        bilevel.cross_entropy(A, [0, 3, 1, 1])
    with pytest.raises(bilevel.Error, match="singular"):
        bilevel.evaluate(lambda v: np.linalg.solve(np.arange(9).reshape(3, 3), v), V)
    with pytest.raises(bilevel.Error, match="not positive definite"):
        bilevel.evaluate(np.linalg.cholesky, -S)
    with pytest.raises(bilevel.Error, match="negative determinant"):
        bilevel.logdet(-S)
