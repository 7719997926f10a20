"""Traced NumPy code gives NumPy's values, or an error that says what to write."""

import math

import numpy as np
import pytest

import bilevel

generator = np.random.default_rng(0)
A, B, V = generator.normal(size=(4, 3)), generator.normal(size=(4, 3)), generator.normal(size=3)
S = B.T @ B + np.eye(3)
STACK = generator.normal(size=(2, 4, 3, 3)) / 4 + 3 * np.eye(3)
LABELS = np.array([2, 0, 1, 2])

EXPRESSIONS = """
a + 1 - v / 2 * -a; 2**a; abs(a) ** 1.5; 1 / a; +a; a @ v; v @ a.T; B.T @ a; a.dot(v); np.dot(2, a)
np.log1p(a * a) + np.expm1(a); np.tanh(a) + np.sinh(a) + np.cosh(a) + np.tan(a); np.sign(a)
np.arctan(a); np.arctan2(a, v); np.arctan2(-1, a); np.arctan2(0 * v, v)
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
np.pad(a, 1); np.pad(a, ((0, 2), (1, 0))); np.pad(v, (2, 0), constant_values=-np.inf); np.pad(a, 0)
np.pad(a, (1, 2), constant_values=((1, 2), (0, 4))); np.pad(a, [[1], [2]], constant_values=(v[0], 1))
np.pad(a, (1, 2), "edge"); np.pad(a, ((0, 0), (7, 2)), "reflect"); np.pad(a, 5, "symmetric"); np.pad(a, 5, "wrap")
np.kron(a, B); np.kron(v, a); np.kron(V, v); np.kron(2, a); np.kron(v[0], v[1]); np.kron(STACK, a[None] + STACK[0, :, :1])
np.kron((a + 1).reshape(2, 1, 3, 1, 2, 1), a.reshape(1, 2, 2, 1, 1, 3)); np.convolve(v, 2)
np.linalg.solve(STACK * v, a[:3, :2] + STACK[..., :2]); np.linalg.solve(STACK[:, :1], STACK[:1] * v); np.linalg.inv(STACK * v)
np.linalg.cholesky(STACK + a.T @ a); np.linalg.slogdet(STACK * v**2)[1]; np.linalg.slogdet(STACK * v**2)[0] * v[0]
np.linalg.matrix_power(STACK * v, -2); np.linalg.matrix_power(STACK * v, 0)
np.linalg.cholesky(a.T @ a + S); np.linalg.slogdet(a.T @ a + S)[1]; len(a) * np.size(a) * v
"""


@pytest.mark.parametrize("text", EXPRESSIONS.strip().replace("\n", "; ").split("; "))
def test_an_expression_has_numpys_value(text):
    function = eval(f"lambda a, v: {text}")
    traced, expected = bilevel.evaluate(function, A, V), function(A, V)
    assert np.shape(traced) == np.shape(expected)
    np.testing.assert_allclose(traced, expected, rtol=1e-12, atol=1e-13)


MASKS = """
np.cumsum(a > 0); np.cumsum(a > 0, 1); np.diff(a > 0, axis=0); np.diff(a > 0, 2); (a > 0) @ (v < 0)
(a > 0).T @ (a > -1); np.dot(a > 0, V > 0); np.inner(v > -9, v < 9); np.vdot(a > 0, a > -1)
np.outer(v > 0, v > -1) + (v > -1); (a > 0) * (a < 1) + (a > 0); (a > 0) * True + (a > 0)
np.einsum("ij,ik", a > 0, a > -1); np.tensordot(a > 0, B > 0); np.trace(a > -9); (a > 0).sum(())
np.concatenate([v > 0, V > 0]) + np.tile(v > -1, 2); np.concatenate([v > 0, v]) + True; (a > 0) + 1
np.where(a > 1, a > 0, a < 0) + (a < 1); np.where(a > 0, True, False) + (a > 0); abs(a > 0) + (a > 0)
np.maximum(a > 0, a > 1) + (a > 0); (a > 0).max(0) + (v > -9); np.tril(a > 0) + (a > 0); 1 - (a > 0)
np.diag(v > -9) + np.eye(3, dtype=bool); np.stack([v > 0, v < 1]).prod(0) + True; (a > 0) ^ (a > -1)
np.pad(a > 0, 1, constant_values=2) + True; np.pad(v > 0, 1) + True; np.kron(v > 0, V > -1) + True
np.convolve(v > -9, a[:, 0] > -9); np.any(a > 1, 0); (a > -1).all(); np.count_nonzero(a > 0); a.astype(bool) + (a > 0); (a > 0).mean(0)
np.zeros_like(a > 0) + (a > 0) + (a > 0); np.average(a > 0, 0, a[:, 0] > -9); np.sum(a > 0, dtype=bool)
np.take(v, [True, False, True]); np.take(v, v > 0); (a > 0) + [True, False, True]; np.var(a > 0)
"""
CORNERS = """
np.linalg.cholesky(np.tril(a.T @ a + S) + np.triu(S, 1)); np.hypot(a * 1e200, 1e200) / 1e200
np.fmax(np.log(a), 0); np.fmin(0, np.sqrt(a)); np.fmax(np.log(a), np.log(-v)); np.sign(np.log(a))
np.hypot(a * 1e-200, 0) * 1e200; np.hypot(0 * v, 0); np.hypot(v, np.inf); np.take(a, (0, 1))
np.take(a, a.argmax(1), 1); np.take(a, -1 - v.argmax(), 0); a[a.argmin(0) - 4]; np.take(a, [[1]], 1)
np.column_stack([v[0], v[1]]); np.column_stack([a[..., None], a[..., None]]); np.column_stack([a, a[:, 0]])
np.average(a, 0, B * B); np.average(a[:3], 0, v * v); np.average(a, (1, 0), B.T**2 + 0 * a.T) if NEW else v
np.average(B, 1, v * v, keepdims=True); np.einsum("ij,ij->i", a, B[:, :1]); np.einsum("ij,ij", a[:1], B)
np.einsum("ii", a[:3]); np.einsum("ii->i", a[:3]); np.einsum("...j,j", a, v); np.einsum("i...,...", a, v)
np.einsum("Ba,a", a, v); np.einsum("ba", a); np.einsum(",i", v[0], v); np.einsum("...ii->...", a[None, 1:])
np.diagonal(np.stack([a, B])); np.linalg.diagonal(np.stack([a, B])) if NEW else v; np.diag(v, 1)
np.trace(np.stack([a, B])); np.linalg.trace(np.stack([a, B])) if NEW else v; np.trace(a, -1); np.tril(v)
np.linalg.solve(np.array([[1, 1e17], [0, 1]]), v[:2]); np.linalg.inv(a[:3] * [1e20, 1, 1e-20])
np.linalg.matrix_power(a[:3], 3); a.reshape(3, 4, order="F"); a.ravel("F"); np.diff(v, prepend=0)
np.linalg.solve(STACK, v) if NEW else v; np.linalg.solve(STACK, a.T) if NEW else v
np.linalg.solve(S * v, STACK) if NEW else v; np.linalg.cholesky(STACK + a.T @ a, upper=True) if NEW else v
a.prod(); np.prod(a, (0, 1), keepdims=True); np.logaddexp(a, -np.inf); np.triu(np.log(a))
"""
NEW = np.lib.NumpyVersion(np.__version__) >= "2.0.0"


@pytest.mark.parametrize("text", (MASKS + CORNERS[1:]).strip().replace("\n", "; ").split("; "))
def test_masks_and_corners_are_numpys(text):
    with np.errstate(invalid="ignore"):
        test_an_expression_has_numpys_value(text)


@pytest.mark.parametrize("mode", ["valid", "same", "full"])
@pytest.mark.parametrize("function", [np.convolve, np.correlate])
def test_vectors_of_any_lengths_slide_as_in_numpy(function, mode):
    for n, m in np.ndindex(5, 5):
        a, v = A.flat[: n + 1], B.flat[: m + 1]
        traced = bilevel.evaluate(lambda a, v: function(a, v, mode), a, v)
        np.testing.assert_allclose(traced, function(a, v, mode), atol=1e-14)


def test_the_corners_have_the_right_slopes():
    def slope(function, x):
        return bilevel.hypergradient(lambda x, y: function(x) + y, lambda x, y: y**2, x, 0.0)[1]

    assert slope(lambda x: np.hypot(x[0], x[1]), [3e200, 4e200]) == pytest.approx([0.6, 0.8])
    assert slope(lambda x: np.fmax(np.log(x), -9).sum(), [-1, 2]) == pytest.approx([0, 0.5])
    np.testing.assert_allclose(
        slope(lambda x: np.linalg.cholesky(x)[1, 0], [[4, 7], [2, 5]]), [[-1 / 8, 0], [1 / 2, 0]]
    )


IN_PLACE = """
kept = [h]; h += 1; r = kept[0]
r = h; h = h + 1; h *= 2
r = h[1:]; h *= 2
r = h; g = h.T[1]; g -= 5
r = h.reshape(-1)[::2]; g = h[:, 1:]; g **= 2
r = h.T.reshape(-1); h += 1
r = h[[0, 1]]; h /= 2
r = h.copy(); h += 1
r = +h; h += 1
r = h.flatten(); h += 1
r = h.astype(float); h += 1
r = h[0, 0]; h += 1
r = s = h.sum(); s += 1
r = h; h[1] += v; h[:, 0] = 7; h[[0, 2], 1] *= 2
r = h; h[h < 0] = 0
r = h; h[B > 0] = h[B > 0] * 2
r = h; h[1:] += h[:-1]
r = m = h > 0; m &= h < 1; m += h < -1
r = h; top, _ = np.split(h, 2); top += 1
r = a[0]; a += 1
r = h; exec("for row in h: row -= row.mean()")
"""


@pytest.mark.parametrize("text", IN_PLACE.strip().splitlines())
def test_a_change_in_place_reaches_what_it_does_in_numpy(text):
    def function(a, v):
        names = {"np": np, "B": B, "a": a, "v": v, "h": a * 1}
        exec(text, names)  # noqa: S102
        return names["r"]

    given = A.copy()
    np.testing.assert_allclose(bilevel.evaluate(function, given, V), function(A.copy(), V))
    assert (given == A).all()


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
        (lambda v: v[(v > 0) * (v < 1)], "np.where"),
        (lambda v: v[np.concatenate([v[:1] > 0, v[1:] < 0])], "np.where"),
        (lambda v: v[np.where(V > 0, v > 0, v < 0)], "np.where"),
        (lambda v: np.emath.sqrt(v), "sqrt cannot be traced"),
        (lambda v: np.pad(v, 1, "median"), "in the modes"),
        (lambda v: v.round(), "round cannot be traced"),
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
