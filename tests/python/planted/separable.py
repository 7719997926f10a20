"""Families that are sums of problems in one x and one y, whose answers a grid finds."""

import numpy as np

import bilevel

from .problem import Planted, family, least_on_grid


def summed(upper, lower, respond, x0, y0, box, **keywords):
    best = least_on_grid(lambda x: upper(x, respond(x)), *np.outer(box, np.ones(len(x0))))
    F, f = lambda x, y: np.sum(upper(x, y)), lambda x, y: np.sum(lower(x, y))
    return Planted(F, f, x0, y0, respond, best, x_bounds=box, **keywords)


def steered(r, n, lower, respond, box=(-4, 4), y0=0.0, **keywords):
    s, t = r.uniform(*box, (2, n)) / 2
    return summed(
        lambda x, y: (y - t) ** 2 + 0.3 * (x - s) ** 2,
        lower,
        respond,
        r.uniform(*box, n),
        np.full(n, y0),
        box,
        **keywords,
    )


def gap(x, y):
    return (y - x) ** 2 / 2


@family(takes_float=True)
def soft_threshold(r, n):
    def respond(x):
        return np.sign(x) * np.maximum(abs(x) - 0.5, 0)

    return steered(r, n, gap, respond, g=lambda x, y: bilevel.l1(y, 0.5))


@family(takes_float=True)
def bounds_on_y(r, n):
    return steered(r, n, gap, lambda x: np.clip(x, -1, 1), y_bounds=(-1, 1))


@family(200)
def bounds_from_x(r, n):
    c = r.normal(size=n)
    return steered(
        r, n, lambda x, y: gap(c, y), lambda x: np.minimum(x, c), y_bounds=lambda x: (None, x)
    )


@family(60)
def lower_inequalities(r, n):
    return steered(
        r, n, gap, lambda x: np.minimum(x, 1 - x), lower_constraints=lambda x, y: x + y <= 1
    )


@family(60)
def repeated_constraints(r, n):
    def twice(x, y):
        return [y >= 0, 2 * y >= 0]

    return steered(r, n, gap, lambda x: np.maximum(x, 0), lower_constraints=twice)


@family(takes_float=True)
def degenerate_corner(r, n):
    """At the answer, each bound binds with a multiplier of 0."""
    w = r.uniform(0.5, 2, n)
    return summed(
        lambda x, y: w * (x - 1) ** 2 + 4 * w * y,
        gap,
        lambda x: np.maximum(x, 0),
        r.uniform(-2, 2, n),
        np.ones(n),
        (-2, 2),
        y_bounds=(0, None),
    )


@family(40)
def linear_follower(r, n):
    return steered(
        r,
        n,
        lambda x, y: y,
        lambda x: np.maximum(x, -x / 2),
        lower_constraints=lambda x, y: [y >= x, y >= -x / 2],
    )


@family(takes_float=True)
def exponential_follower(r, n):
    return steered(r, n, lambda x, y: np.exp(y) - x * y, np.log, box=(0.1, 5))


@family(200)
def barrier(r, n):
    return steered(r, n, lambda x, y: x * y - np.log(y), lambda x: 1 / x, box=(0.2, 5), y0=1.0)


@family(100)
def double_wells(r, n):
    def respond(x):
        return 2 / np.sqrt(3) * np.cos(np.arccos(-3 * np.sqrt(3) * x / 8) / 3 + 2 * np.pi / 3)

    return steered(r, n, lambda x, y: (y**2 - 1) ** 2 + x * y, respond, box=(0.1, 1), y0=1.0)


@family(60)
def rippled_follower(r, n):
    def lower(x, y):
        return (y - x) ** 2 - np.cos(2 * np.pi * (y - x))

    return steered(r, n, lower, lambda x: x, y0=3.0, y_bounds=(-5, 10))


@family(100)
def rippled_leader(r, n):
    t = r.uniform(-2, 2, n)
    return summed(
        lambda x, y: 0.3 * (y - t) ** 2 + np.sin(3 * x),
        gap,
        lambda x: x,
        r.uniform(-4, 4, n),
        np.zeros(n),
        (-4, 4),
    )


@family(40)
def kinked_leader(r, n):
    t = r.uniform(-2, 2, n)
    return summed(
        lambda x, y: abs(y - t) + 0.3 * x**2, gap, lambda x: x, np.zeros(n), np.zeros(n), (-4, 4)
    )


@family(takes_float=True)
def ignored_elements(r, n):
    """Half of y is not in f, so F sets it."""
    t, is_used = r.normal(size=n), 1.0 * (np.arange(n) % 2 == 0)
    return summed(
        lambda x, y: (y - t) ** 2 + (x - y) ** 2 + 0.1 * x**2,
        lambda x, y: is_used * gap(x, y),
        lambda x: np.where(is_used, x, (t + x) / 2),
        np.zeros(n),
        np.zeros(n),
        (-4, 4),
    )
