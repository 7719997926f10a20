"""A neural network as the lower level, under the defaults."""

import numpy as np
import pytest

import bilevel

pytestmark = pytest.mark.filterwarnings("error::bilevel.ResultWarning")

random = np.random.default_rng(0)
X = random.normal(size=(1400, 6))
t = np.sin(1.5 * X[:, 0]) + X[:, 1] + 0.4 * random.normal(size=1400)
TRAIN, VALID, TEST = slice(200), slice(200, 400), slice(400, None)


def start(hidden=48, seed=1, outputs=()):
    r = np.random.default_rng(seed)
    return {
        "W": r.normal(size=(6, hidden)) / 6**0.5,
        "b": np.zeros(hidden),
        "V": r.normal(size=(hidden, *outputs)) / hidden**0.5,
    }


def network(w, rows, activation=bilevel.relu):
    return activation(rows @ w["W"] + w["b"]) @ w["V"]


def error(w, part, activation=bilevel.relu):
    return np.mean((network(w, X[part], activation) - t[part]) ** 2)


def squares(w):
    return np.sum(w["W"] ** 2) + np.sum(w["V"] ** 2)


def decay(x0=-10.0, y0=None, unit=1.0, penalty=np.exp, activation=bilevel.relu, **more):
    return bilevel.Problem(
        lambda x, w: unit * error(w, VALID, activation),
        lambda x, w: unit * (error(w, TRAIN, activation) + penalty(x) * squares(w)),
        x0,
        y0 or start(),
        **more,
    )


def driver_of(problem, **options):
    solver = bilevel.Solver(problem, iters=0, **options)
    return solver.solve(diagnose=False).plan.split()[-1].rstrip(".")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"batch": 64},
        {"x0": 0.0},
        {"activation": np.tanh},
        {"unit": 1e-12, "dtype": np.float32},
        {"x0": 1e-5, "penalty": lambda x: x, "x_bounds": (0, None)},
    ],
)
def test_the_tuned_weight_decay_serves_another_start_too(settings):
    activation = settings.get("activation", bilevel.relu)
    got = bilevel.Solver(decay(**settings)).solve()
    assert (got.status, got.iterations) == ("trained", 50)
    assert "trained and not solved" in got.plan
    assert got.F == pytest.approx(settings.get("unit", 1) * error(got.y, VALID, activation), 1e-4)
    other = bilevel.Solver(decay(y0=start(seed=2), **settings))
    untuned = error(other.y, TEST, activation)
    other.x = got.x
    assert error(other.y, TEST, activation) < 0.8 * untuned
    assert error(got.y, TEST, activation) < 0.8 * untuned


@pytest.mark.parametrize("batch", [None, 64])
def test_wrong_labels_get_the_low_weights(batch):
    labels = (X[:, 0] > 0) + 2 * (X[:, 1] > 0)
    is_wrong = np.arange(200) % 5 < 2
    noisy = (labels[TRAIN] + is_wrong * (1 + np.arange(200) % 3)) % 4
    got = bilevel.solve(
        lambda x, w: np.mean(bilevel.cross_entropy(network(w, X[VALID]), labels[VALID])),
        lambda x, w: (
            np.mean(bilevel.sigmoid(x) * bilevel.cross_entropy(network(w, X[TRAIN]), noisy))
            + 1e-4 * squares(w)
        ),
        np.zeros(200),
        start(outputs=(4,)),
        batch=batch,
    )
    assert np.mean(got.x[is_wrong, None] < got.x[~is_wrong]) > 0.85
    assert np.mean(network(got.y, X[TEST]).argmax(axis=1) == labels[TEST]) > 0.8


def test_a_shift_of_the_inputs_is_undone():
    def f(x, w):
        return np.mean((network(w, X[TRAIN] + x) - t[TRAIN]) ** 2) + 5e-3 * squares(w)

    got = bilevel.solve(lambda x, w: error(w, VALID), f, np.eye(6)[1], start())
    assert error(got.y, TEST) < 0.4


def test_a_tuning_that_does_harm_keeps_the_given_x():
    solver = bilevel.Solver(decay(-5.0), optimizer="adam", lr=40, iters=1)
    untuned = solver.y
    got = solver.solve()
    assert got.x == -5 and np.array_equal(got.y["W"], untuned["W"])
    assert got.notes[-1].endswith("the given x is kept.")


def test_the_result_does_not_depend_on_threads():
    rows = np.tile(X, (4, 1))
    problem = bilevel.Problem(
        lambda x, w: error(w, VALID),
        lambda x, w: np.mean((network(w, rows) - np.tile(t, 4)) ** 2) + np.exp(x) * squares(w),
        -1.0,
        start(),
        dtype=np.float32,
    )
    one, two = (bilevel.Solver(problem, threads=count, iters=3).solve() for count in (1, 2))
    assert one.x == two.x and np.array_equal(one.y["W"], two.y["W"])


def test_the_options_of_the_inner_steps_apply():
    got = bilevel.Solver(decay(), inner="gd", lower_step=0.05, iters=0).solve()
    assert "gradient descent" in got.notes[0]
    steps = int(got.notes[0].split("from ")[1].split()[0])
    unrolled = bilevel.Solver(decay(), method="rhg", K=steps, lower_step=0.05)
    assert got.y["W"] == pytest.approx(unrolled.y["W"], abs=1e-6)
    with pytest.raises(bilevel.Error, match="lower-step may be too large"):
        bilevel.Solver(decay(), inner="gd", lower_step=100).solve()
    with pytest.raises(bilevel.Error, match="line search"):
        bilevel.Solver(decay(), optimizer="lbfgs").solve()


def test_convolutions_are_layers():
    images = X[:48].reshape(8, 6, 6, 1)

    def f(x, w):
        hidden = bilevel.relu(bilevel.batch_norm(bilevel.conv2d(images, w[0])))
        return np.mean((bilevel.conv2d(hidden, w[1]) - x) ** 2)

    y0 = [X[:6].reshape(3, 3, 1, 4), X[6:12].reshape(3, 3, 4, 1)]
    assert "neural network" in bilevel.solve(f, f, 1.0, y0, iters=0).plan


def test_a_recurrence_is_a_layer_if_its_steps_share_the_weights():
    def recurrent(x, w):
        def step(state, rows):
            return np.tanh(state @ w + rows), None

        last, _ = bilevel.scan(step, np.zeros((10, 20)), X[:200].reshape(6, 10, 20))
        return np.mean((last[:, 0] - t[:10] / 3) ** 2) + np.exp(x) * np.sum(w**2)

    def control(x, u):
        def step(state, now):
            return np.tanh(X[1:7] @ state / 3) + 0.1 * np.cos(X[7:13] * state) @ now, state

        return np.sum(bilevel.scan(step, X[0], u)[1] ** 2) + np.exp(x) * np.sum(u**2)

    assert "network" in bilevel.solve(recurrent, recurrent, -5.0, np.eye(20) / 2, iters=0).plan
    assert driver_of(bilevel.Problem(control, control, 1.0, np.zeros((45, 6)))) == "multistart"


def test_what_newtons_method_solves_is_not_trained():
    assert driver_of(decay(-4.0, start(4), activation=np.tanh)) == "multistart"
    assert driver_of(decay(), K=3) == "nested"

    def factorisation(x, w):
        fit = w[0] @ w[1] - X[:150]
        return np.sum(fit**2) + np.exp(x) * (np.sum(w[0] ** 2) + np.sum(w[1] ** 2))

    def control(x, u):
        state, cost = X[0], np.exp(x) * np.sum(u**2)
        for k in range(len(u)):
            state = np.tanh(X[1:7] @ state / 3) + 0.1 * np.cos(X[7:13] * state) @ u[k]
            cost = cost + np.sum(state**2)
        return cost

    for f, y0 in ((factorisation, [X[:150, :2], X[:2]]), (control, np.zeros((45, 6)))):
        assert driver_of(bilevel.Problem(f, f, 1.0, y0)) == "multistart"
