"""What a family of problems gives."""

import numpy as np

FAMILIES = []


class Planted:
    """`respond(x)` is the optimistic best response in closed form, and `best_x` minimises phi.

    `unit` is the size of a change in F that matters, and `holds(x, y)` tests the upper constraints.
    """

    def __init__(self, F, f, x0, y0, respond, best_x, unit=1.0, holds=None, **keywords):
        self.arguments, self.keywords = (F, f, x0, y0), keywords
        self.respond, self.best_x, self.unit, self.holds = respond, np.ravel(best_x), unit, holds
        self.sign = -1 if "F" in keywords.get("maximize", "") else 1

    def phi(self, x):
        low, high = self.keywords.get("x_bounds", (-np.inf, np.inf))
        x = np.clip(x, low, high)
        y = self.respond(x)
        is_allowed = not self.holds or self.holds(x, y)
        return self.sign * float(self.arguments[0](x, y)) if is_allowed else np.inf


def family(largest=500, takes_float=False):
    def register(make):
        FAMILIES.append((make.__name__.replace("_", " "), make, largest, takes_float))
        return make

    return register


def least_on_grid(phi, low, high):
    """Minimises each element of an element-wise phi, on ever finer grids."""
    low, high = np.broadcast_arrays(low, high)
    for points in (2001, 41, 41, 41, 41, 41):
        grid = np.linspace(low, high, points)
        best = np.take_along_axis(grid, np.argmin(phi(grid), axis=0)[None], 0)[0]
        step = grid[1] - grid[0]
        low, high = np.maximum(best - step, low), np.minimum(best + step, high)
    return best
