"""The layer of PyTorch, against closed forms and PyTorch's own checks."""

import copy
import io

import numpy as np
import pytest

import bilevel

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script")

random = np.random.default_rng(0)
A, b = random.normal(size=(12, 4)), random.normal(size=12)
LABELS = np.sign(b)


def drawn(*shape):
    return torch.tensor(np.random.default_rng(shape).normal(size=shape), requires_grad=True)


def ridge(x, w, targets=b):
    return np.sum((A @ w - targets) ** 2) + np.exp(x) * np.sum(w**2)


def exact_ridge(x, targets=torch.tensor(b)):  # noqa: B008
    matrix = torch.tensor(A.T @ A) + x.exp()[..., None, None] * torch.eye(4)
    return (matrix.inverse() @ (targets @ torch.tensor(A))[..., None])[..., 0]


def distance(x, y):
    return np.sum((y - x) ** 2)


def on_simplex(x, y):
    return {"total": y.sum() == 1, "floor": y >= 0}


KINDS = {
    "ridge": (lambda x, w: ridge(x[0], w, b + x[1] * x[2] - x[3]), {}),
    "simplex": (distance, {"lower_constraints": on_simplex}),
    "twice an equation": (
        distance,
        {"lower_constraints": lambda x, y: [y[:2] == x[3], y[0] == y[1]]},
    ),
    "moving bounds": (
        lambda x, y: np.sum((A @ y - b) ** 2),
        {"y_bounds": lambda x: (-(x**2) / 9, np.array([0.1, np.inf, 0.05, np.inf]))},
    ),
    "moving rows": (distance, {"lower_constraints": lambda x, y: np.sin(x) @ y <= -1}),
    "logistic": (lambda x, w: np.sum(np.logaddexp(0, LABELS * (A @ w))) + np.exp(x) @ w**2, {}),
    "lasso": (lambda x, w: np.sum((A @ (w - x)) ** 2) + 9 * np.sum(abs(w)), {}),
    "ball": (distance, {"lower_constraints": lambda x, y: y @ y <= 1}),
    "hinge": (lambda x, y: distance(x, y) + np.sum(np.maximum(1 - A[:3] @ y, 0)), {}),
    "wells": (lambda x, y: np.sum((y**2 - 1) ** 2 - x * y), {}),
    "many solutions": (lambda x, y: np.sum((A[:2] @ y - x[:2] * x[2:]) ** 2), {}),
    "steps": (lambda x, y: np.sum(np.cosh(y - x)), {"K": 5, "lower_step": 0.1}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_both_derivatives_pass_pytorchs_checks(kind):
    f, keywords = KINDS[kind]
    layer = bilevel.torch_layer(f, np.ones(4), np.zeros(4), **keywords)
    torch.manual_seed(0)
    assert torch.autograd.gradcheck(layer, drawn(2, 4), eps=1e-4, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(layer, drawn(2, 4), eps=1e-4, check_fwd_over_rev=True)


@pytest.mark.parametrize("kind", KINDS)
def test_a_member_depends_on_neither_the_others_nor_the_threads(kind):
    f, keywords = KINDS[kind]
    x, results = drawn(9, 4), []
    for threads, order in ((1, list(range(9))), (3, list(range(9))[::-1]), (2, [4])):
        y = bilevel.torch_layer(f, np.ones(4), np.zeros(4), threads=threads, **keywords)(x[order])
        slope = torch.autograd.grad(y.sin().sum(), x)[0]
        results.append(dict(zip(order, torch.cat([y, slope[order]], 1).tolist())))
    assert results[0] == results[1] and results[0][4] == results[2][4]


def test_batch_axes_broadcast_and_data_may_differ():
    layer = bilevel.torch_layer(ridge, 0.0, np.zeros(4), data=b)
    x, targets = drawn(3, 1), drawn(5, 12).detach()
    for given in (targets, targets[0], None, targets.numpy()):
        expected = exact_ridge(x, torch.as_tensor(b if given is None else given))
        torch.testing.assert_close(layer(x, given), expected)
    assert layer(torch.zeros(0, 2)).shape == (0, 2, 4)
    with pytest.raises(bilevel.InputError, match="do not broadcast"):
        layer(torch.zeros(4), targets)
    with pytest.raises(bilevel.InputError, match=r"\(5, 11\), which does not end in \(12,\)"):
        layer(x, targets[:, 1:])
    with pytest.raises(bilevel.InputError, match="data gets none"):
        layer(x, drawn(12))


def test_each_member_may_have_its_own_matrix():
    layer = bilevel.torch_layer(
        lambda x, w, rows: np.sum((rows @ w - x) ** 2), np.zeros(6), np.zeros(3), data=np.eye(6, 3)
    )
    x, rows = drawn(6), drawn(7, 6, 3).detach()
    for given in (rows, rows[0], rows[1], rows.flip(0)):
        got, expected = layer(x, given), torch.linalg.pinv(given) @ x
        torch.testing.assert_close(got, expected)
        torch.testing.assert_close(
            *(torch.autograd.grad(y.sin().sum(), x) for y in (got, expected))
        )


def test_transforms_give_the_closed_forms_derivatives():
    from torch.func import grad, hessian, jacfwd, jacrev, vmap

    layer = bilevel.torch_layer(ridge, 0.0, np.zeros(4), data=b)
    x, targets = drawn(3).detach(), drawn(3, 12).detach()
    for transformed in (
        lambda f: vmap(f)(x, targets),
        lambda f: vmap(f, (None, 1))(x[0], targets.T),
        lambda f: vmap(vmap(f, (0, None)), (None, 0))(x, targets),
        lambda f: vmap(grad(lambda *given: f(*given).sin().sum()))(x, targets),
        lambda f: hessian(lambda x: f(x).sin().sum())(x),
        lambda f: jacrev(jacrev(f))(x),
        lambda f: jacrev(jacfwd(f))(x),
    ):
        torch.testing.assert_close(
            transformed(layer), transformed(exact_ridge), rtol=1e-6, atol=1e-8
        )
    for refused in (jacrev(jacrev(jacrev(layer))), jacfwd(jacfwd(layer))):
        with pytest.raises(bilevel.Error, match="two derivatives"):
            refused(x[0])


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_second_derivative_is_right_in_any_units_and_beside_a_kink(unit):
    layer = bilevel.torch_layer(
        lambda x, y: (y - (x / unit) ** 3) ** 2, unit, 0.0, y_bounds=(0, 8.0001)
    )
    for at, expected in ((2, 12), (2.0001, 0), (-1, 0)):
        bend = torch.autograd.functional.hessian(layer, torch.tensor(at * unit, dtype=float))
        assert bend.item() * unit**2 == pytest.approx(expected, rel=1e-5, abs=1e-9)


def test_multipliers_have_derivatives():
    layer = bilevel.torch_layer(
        distance, np.ones(3), np.zeros(3), lower_constraints=on_simplex, multipliers=True
    )
    x = torch.tensor([[0.9, 0.5, -1], [0.2, 0.3, 0.1]], dtype=float, requires_grad=True)
    y, prices = layer(x)
    np.testing.assert_allclose(y[0].detach(), [0.7, 0.3, 0], atol=1e-14)
    np.testing.assert_allclose(prices["total"].detach(), [-0.4, 0.8 / 3])
    np.testing.assert_allclose(prices["floor"].detach(), [[0, 0, 2.4], [0, 0, 0]])
    assert torch.autograd.gradcheck(lambda x: (layer(x)[0], *layer(x)[1].values()), x)


def test_a_failure_has_an_index_or_a_status():
    keywords = {"lower_constraints": lambda x, y: [y >= x["floor"], y <= 1]}
    arguments = (lambda x, y: (y - x["aim"]) ** 2, {"floor": 0.0, "aim": 0.0}, 0.0)
    x = {"floor": torch.tensor([[0, 0.1, 0.2], [0.3, 2, np.nan]]), "aim": torch.tensor(0.5)}
    with pytest.raises(bilevel.Error, match=r"member \(1, 1\): .*feasible") as raised:
        bilevel.torch_layer(*arguments, **keywords)(x)
    assert (raised.value.index, raised.value.status) == ((1, 1), "infeasible")
    layer = bilevel.torch_layer(*arguments, on_failure="nan", **keywords)
    x["aim"].requires_grad_()
    y, statuses = layer(x)
    assert list(map(layer.status_name, statuses[1])) == ["ok", "infeasible", "bad_data"]
    assert torch.equal(y.isnan(), statuses != 0)
    y.square().nansum().backward()
    assert x["aim"].grad.item() == pytest.approx(4)


def test_a_start_may_depend_on_x():
    layer = bilevel.torch_layer(lambda x, y: (y.sum() - 1) ** 2, np.ones(3), lambda x: x)
    x = drawn(4, 3)
    got, expected = layer(x), x + (1 - x.sum(1, True)) / 3
    torch.testing.assert_close(got, expected, rtol=1e-6, atol=1e-6)
    slopes = [torch.autograd.grad(y.sin().sum(), x) for y in (got, expected)]
    torch.testing.assert_close(*slopes, rtol=1e-5, atol=1e-5)


def test_y_has_the_type_of_x():
    layer = bilevel.torch_layer(lambda x, y: (y - x[0] * x[1] / 4) ** 2, (3.0, 0.5), 0.0)
    assert layer((torch.tensor(3), torch.tensor(1))).item() == pytest.approx(0.75)
    for dtype in (torch.bfloat16, torch.float16, torch.float32, torch.float64):
        x = torch.tensor(2.0, dtype=dtype, requires_grad=True)
        y = layer((3.0, x))
        y.backward()
        assert y.dtype == dtype and (y.item(), x.grad.item()) == pytest.approx((1.5, 0.75))


def test_the_type_of_the_work_may_be_pytorchs():
    x = drawn(3)
    for ours, numpys in ((torch.float32, np.float32), (torch.double, np.float64)):
        layers = (bilevel.torch_layer(ridge, 0.0, np.zeros(4), dtype=one) for one in (ours, numpys))
        assert torch.equal(*(layer(x) for layer in layers))
    with pytest.raises(bilevel.InputError, match="float32 or float64"):
        bilevel.torch_layer(ridge, 0.0, np.zeros(4), dtype=torch.bfloat16)


def test_it_runs_in_a_compiled_network():
    layer, x = bilevel.torch_layer(ridge, 0.0, np.zeros(4)), drawn(3)
    found = torch.compile(lambda x: layer(2 * x).sin().sum(), backend="aot_eager")(x)
    expected = exact_ridge(2 * x).sin().sum()
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(torch.autograd.grad(found, x), torch.autograd.grad(expected, x))


def test_it_is_saved_and_copied_with_its_network():
    layer = bilevel.torch_layer(lambda x, y: np.sum((y - x) ** 4 + y), np.ones(4), np.zeros(4))
    net, x, stream = (
        torch.nn.Sequential(torch.nn.Linear(4, 4), layer),
        torch.ones(2, 4),
        io.BytesIO(),
    )
    expected = net(x)
    torch.save(net, stream)
    for other in (
        copy.deepcopy(net),
        torch.load(io.BytesIO(stream.getvalue()), weights_only=False),
    ):
        assert torch.equal(other(x), expected)


def test_the_jacobian_under_a_norm_is_that_of_the_projection():
    ball = lambda x, y: [np.linalg.norm(y) <= 1]
    layer = bilevel.torch_layer(distance, np.zeros(3), np.zeros(3), lower_constraints=ball)
    x = drawn(20, 3).detach()
    got, wanted = (
        torch.func.vmap(torch.func.jacrev(one))(x)
        for one in (layer, lambda x: x / x.norm().clamp(min=1))
    )
    # Rounding grows toward the kink, as the multiplier vanishes.
    assert ((got - wanted).abs().amax((1, 2)) * (x.norm(dim=1) - 1).abs()).max() < 5e-5
