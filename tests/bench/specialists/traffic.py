"""Network design on a grid of roads, beside gradient projection on paths (Jayakrishnan, 1994)."""

import numpy as np
from race import Array, Race
from scipy import linalg, optimize
from scipy.sparse import csgraph

import bilevel

SIDE = 5
NODES = SIDE * SIDE
WIDENED = slice(None, None, 8)


class Roads:
    """Links take the Bureau of Public Roads' time. The flows on paths last from call to call."""

    def __init__(self, seed: int) -> None:
        random = np.random.default_rng(seed)
        places = np.array(np.divmod(np.arange(NODES), SIDE)).T
        self.tails, self.heads = np.nonzero(abs(places[:, None] - places).sum(axis=2) == 1)
        self.links = np.zeros((NODES, NODES), int)
        self.links[self.tails, self.heads] = np.arange(self.tails.size)
        self.free = random.uniform(0.02, 0.06, self.tails.size)
        self.capacity = random.uniform(5, 20, self.tails.size)
        self.trips = random.uniform(0, 1, (NODES, NODES)) * (1 - np.eye(NODES))
        self.widening = np.eye(self.tails.size)[:, WIDENED]
        self.flows: dict[tuple[int, int], dict[frozenset[int], float]] = {}
        self.volume = np.zeros(self.tails.size)

    def times(self, x: Array, volume: Array, factor: float = 0.15) -> Array:
        return self.free * (1 + factor * (volume / (self.capacity + self.widening @ x)) ** 4)

    def cost(self, x: Array, volume: Array) -> Array:
        return self.times(x, volume) @ volume + 0.03 * x @ x

    def reroute(self, x: Array, trip: tuple[int, int], best: frozenset[int]) -> None:
        flows = self.flows.setdefault(trip, {})
        if not flows:
            flows[best] = self.trips[trip]
            self.volume[list(best)] += flows[best]
        for path in flows.keys() - {best}:
            times = self.times(x, self.volume)
            left, joined = list(path - best), list(best - path)
            slopes = 4 * (times - self.free) / (self.volume + 1e-12)
            gain = times[left].sum() - times[joined].sum()
            moved = min(flows[path], max(gain, 0) / (slopes[left + joined].sum() + 1e-12))
            self.volume[left] -= moved
            self.volume[joined] += moved
            flows[best] = flows.get(best, 0) + moved
            flows[path] -= moved
            if not flows[path]:
                del flows[path]

    def settle(self, x: Array, gap: float) -> None:
        while True:
            lengths = np.zeros((NODES, NODES))
            lengths[self.tails, self.heads] = times = self.times(x, self.volume)
            least, before = csgraph.dijkstra(lengths, return_predecessors=True)
            if self.flows and np.sum(least * self.trips) > (1 - gap) * times @ self.volume:
                return
            for origin, end in np.argwhere(self.trips):
                nodes = [end]
                while nodes[-1] != origin:
                    nodes.append(before[origin, nodes[-1]])
                self.reroute(x, (origin, end), frozenset(self.links[nodes[1:], nodes[:-1]]))

    def cost_and_gradient(self, x: Array, gap: float = 1e-4) -> tuple[float, Array]:
        """By Tobin and Friesz's sensitivity, on the swaps between paths in use.

        The usual gap is the loosest that leaves five digits of the optimum.
        """
        self.settle(x, gap)
        swaps = []
        for first, *others in self.flows.values():
            for path in others:
                swaps.append(np.zeros(self.volume.size))
                swaps[-1][list(path)] += 1
                swaps[-1][list(first)] -= 1
        basis = linalg.orth(np.transpose(swaps))
        delay = self.times(x, self.volume) - self.free
        curvature = basis.T * (4 * delay / self.volume) @ basis
        adjoint = basis @ np.linalg.solve(curvature, basis.T @ (self.free + 5 * delay))
        by_capacity = -4 * delay / (self.capacity + self.widening @ x) * (self.volume - adjoint)
        return self.cost(x, self.volume), by_capacity[WIDENED] + 0.06 * x


def network_design(seed: int) -> Race:
    """Ten of 80 links may be widened. The library sees flows by origin: 2,000 variables."""
    roads = Roads(seed)
    incidence = np.eye(NODES)[:, roads.tails] - np.eye(NODES)[:, roads.heads]
    supply = np.diag(roads.trips.sum(axis=1)) - roads.trips.T
    x0 = np.zeros(roads.widening.shape[1])

    def beckmann(x: Array, flow: Array) -> Array:
        volume = flow.sum(axis=1)
        return roads.times(x, volume, 0.03) @ volume

    def peer() -> Array:
        box = optimize.Bounds(0, 25)
        cost = Roads(seed).cost_and_gradient
        return optimize.minimize(cost, x0, method="L-BFGS-B", jac=True, bounds=box, tol=1e-6).x

    return Race(
        "gradient projection on paths in NumPy, in L-BFGS-B",
        peer,
        lambda: bilevel.solve(
            lambda x, flow: roads.cost(x, flow.sum(axis=1)),
            beckmann,
            x0,
            np.zeros((roads.tails.size, NODES)),
            x_bounds=(0, 25),
            y_bounds=(0, None),
            lower_constraints=lambda x, flow: incidence @ flow == supply,
            progress=False,
        ),
        lambda x: roads.cost_and_gradient(x, 1e-7)[0],
    )
