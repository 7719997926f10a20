"""Convolutions, pooling, stacks of matrices and the special functions, against PyTorch and SciPy."""

import numpy as np
import pytest

import bilevel

generator = np.random.default_rng(0)


def slope(function, x):
    return bilevel.hypergradient(lambda x, y: function(x) + y, lambda x, y: y**2, x, 0.0)[1]


@pytest.mark.parametrize(
    ("images", "filters", "settings"),
    [
        ((3, 11, 4), (3, 4, 5), {}),
        ((3, 11, 4), (3, 2, 6), {"stride": 2, "padding": 3, "dilation": 2, "groups": 2}),
        ((3, 11, 4), (4, 1, 8), {"padding": 1, "groups": 4}),
        ((2, 9, 8, 3), (3, 2, 3, 4), {"stride": (2, 1), "padding": (0, 2), "dilation": (1, 3)}),
        ((2, 9, 8, 3), (2, 3, 3, 4), {"stride": (1, 3), "padding": (4, 1), "dilation": (3, 1)}),
        ((2, 9, 8, 6), (3, 3, 2, 6), {"padding": 1, "groups": 3}),
        ((2, 9, 8, 19), (3, 3, 1, 19), {"stride": 2, "padding": 1, "groups": 19}),
        ((4, 11, 9, 32), (3, 3, 32, 32), {"padding": (0, 2)}),  # by Winograd's transform
        ((4, 11, 9, 64), (3, 3, 32, 64), {"padding": (1, 0), "groups": 2}),
        ((4, 11, 9, 32), (3, 3, 32, 32), {"padding": 2, "dilation": (1, 2)}),
    ],
)
def test_a_convolution_and_its_gradients_are_pytorchs(images, filters, settings):
    torch = pytest.importorskip("torch")
    name = f"conv{len(images) - 2}d"
    arrays = {"images": generator.normal(size=images), "filters": generator.normal(size=filters)}
    a, w = (torch.tensor(array, requires_grad=True) for array in arrays.values())
    turned = w.movedim((-1, -2), (0, 1))
    expected = getattr(torch.nn.functional, name)(a.movedim(-1, 1), turned, **settings).movedim(
        1, -1
    )
    expected.sin().sum().backward()

    def convolve(x):
        return getattr(bilevel, name)(x["images"], x["filters"], **settings)

    np.testing.assert_allclose(convolve(arrays), expected.detach(), atol=1e-12)
    gradient = slope(lambda x: np.sin(convolve(x)).sum(), arrays)
    np.testing.assert_allclose(gradient["images"], a.grad, atol=1e-10)
    np.testing.assert_allclose(gradient["filters"], w.grad, atol=1e-10)


@pytest.mark.parametrize(
    ("shape", "size", "stride", "dilation"),
    [
        ((3, 11, 4), 3, None, 1),
        ((3, 11, 4), 3, 2, 2),
        ((2, 9, 8, 19), (3, 2), None, 1),
        ((2, 9, 8, 3), (2, 3), (1, 2), (3, 2)),
    ],
)
def test_pooling_is_pytorchs(shape, size, stride, dilation):
    torch = pytest.importorskip("torch")
    images = generator.normal(size=shape)
    for ours, theirs, more in (("max", "max", [dilation]), ("mean", "avg", [])):
        pool = getattr(torch.nn.functional, f"{theirs}_pool{len(shape) - 2}d")
        expected = pool(torch.tensor(images).movedim(-1, 1), size, stride, 0, *more).movedim(1, -1)
        pooled = getattr(bilevel, f"{ours}_pool")(images, size, stride, *more)
        np.testing.assert_allclose(pooled, expected, atol=1e-15)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda a, w: bilevel.conv2d(a, w, stride=(1, 1, 1)), "stride must be a whole number"),
        (lambda a, w: bilevel.conv2d(a, w, padding="same"), "padding must be a whole number"),
        (lambda a, w: bilevel.conv2d(a, w, dilation=(1, 0)), "dilation must be positive"),
        (lambda a, w: bilevel.conv2d(a, w, groups=2), "channels / groups"),
        (lambda a, w: bilevel.conv1d(a, w), "signals are"),
        (lambda a, w: bilevel.max_pool(a[0], (2, 2)), "size must be a whole number"),
        (lambda a, w: bilevel.mean_pool(a[0], 3, dilation=2), "spans 5 does not fit"),
    ],
)
def test_bad_windows_are_named(call, cause):
    with pytest.raises(bilevel.InputError, match=cause):
        call(np.ones((1, 4, 4, 2)), np.ones((2, 2, 2, 2)))


def test_the_gradients_through_stacks_of_matrices_are_pytorchs():
    torch = pytest.importorskip("torch")
    arrays = {"a": generator.normal(size=(50, 1, 3, 3)), "b": generator.normal(size=(2, 3, 4))}

    def loss(module, a, b):
        definite = a @ a.swapaxes(-1, -2) + module.diag(b[0, :, 0] ** 2 + 1)
        lopsided = definite + (a - a.swapaxes(-1, -2))
        solved = module.linalg.solve(lopsided, module.linalg.cholesky(definite) @ b)
        return module.sin(solved).sum() + (module.linalg.slogdet(lopsided)[1] ** 2).sum()

    tensors = {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}
    loss(torch, **tensors).backward()
    for name, gradient in slope(lambda x: loss(np, **x), arrays).items():
        np.testing.assert_allclose(gradient, tensors[name].grad, atol=1e-11)


def test_the_special_functions_are_scipys():
    special = pytest.importorskip("scipy.special")
    x = np.concatenate([generator.uniform(-30, 25, 500), [1e-30, -1e-30, 1e30]])
    for name in ("erf", "erfc", "ndtr"):
        function = getattr(special, name)
        np.testing.assert_allclose(bilevel.evaluate(function, x), function(x), rtol=1e-12)
    np.testing.assert_allclose(bilevel.erf(x), special.erf(x), rtol=1e-15)
    # Near the roots on the negative axis, SciPy's own error is absolute.
    for ours in (bilevel.lgamma(x), bilevel.evaluate(special.gammaln, x)):
        np.testing.assert_allclose(ours, special.gammaln(x), rtol=1e-13, atol=1e-15)
    digamma = slope(lambda x: bilevel.lgamma(x).sum(), x)
    np.testing.assert_allclose(digamma, special.digamma(x), rtol=1e-13, atol=1e-13)


def test_pooling_comes_after_a_batch_norm_whatever_the_signs_of_its_gains():
    images = np.random.default_rng(0).normal(size=(3, 4, 6, 3))
    gain, bias = np.array([2.0, -1.0, 0.0]), np.array([0.1, 0.2, 0.3])
    normed = (images - images.mean((0, 1, 2))) / np.sqrt(images.var((0, 1, 2)) + 1e-5) * gain + bias
    wanted = np.maximum(normed, 0).reshape(3, 2, 2, 3, 2, 3).max((2, 4))

    def F(x, y):
        return np.sum(bilevel.max_pool(bilevel.relu(bilevel.batch_norm(x, gain, bias)), 2) ** 2) + y

    value, _ = bilevel.hypergradient(F, lambda x, y: y**2, images, 0.0)
    assert value == pytest.approx(np.sum(wanted**2))
