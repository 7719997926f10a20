"""Cross-validation of a linear model's penalties, as a bi-level problem.

x holds their logarithms, with a row for each norm and a column for each group. y holds a fit for
each fold, as independent blocks.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import Error, Problem, Solver, l1, sumsq
from ._folds import Array, RidgeDual, Rows

# A ridge that leaves one solution where columns repeat or a fold lacks a class.
FAINT = 1e-10
LEAST = 1e-8  # of a penalty, in standard units
STRIDE = {1: np.log(4), 2: np.log(16)}  # of the scan, by the norm
NEAR = 0.01  # a loss that is so near the best does not end the scan
# The deviation of a feature's logarithm from the shared one: the best on generated test sets.
PRIOR = {1: 0.25, 2: 1.0}


@dataclass
class Tuned:
    penalties: Array  # like x, beside the mean loss in the user's units
    model: Array
    loss: float
    iterations: int
    doubts: list[str]


class Fits:
    """The penalised fits to several sets of rows, each with the total that divides its loss."""

    def __init__(self, rows: Rows, norms: list[int], sets: list[tuple[Array, float]]) -> None:
        self.rows, self.norms = rows, norms
        self.log_spread = np.log(rows.spread[rows.varies])
        self.losses = [rows.loss(*one) for one in sets]
        self.y = [np.zeros(rows.shape)] * len(sets)

    def objective(self, logs: Array, y: list[Array]) -> Array:
        """`logs` has a column for each feature."""
        weights = {
            norm: np.concatenate([np.exp(row - norm * self.log_spread), [0.0]])[:, None]
            for norm, row in zip(self.norms, logs)
        }
        total = sum(loss(model) for loss, model in zip(self.losses, y))
        total += sum(sumsq(model, (weights.get(2, 0) + FAINT) / 2) for model in y)
        if self.rows.classes > 2:  # only the differences of the intercepts count
            total += sum(np.sum(model[-1]) ** 2 for model in y) / self.rows.classes**2
        return total + sum(l1(model, weights[1]) for model in y if 1 in weights)

    def models(self, logs: Array, y: list[Array]) -> list[Array]:
        return y


class DualFits(Fits):
    def __init__(self, rows: Rows, norms: list[int], sets: list[tuple[Array, float]]) -> None:
        super().__init__(rows, norms, [])
        self.duals = [RidgeDual(rows, *one) for one in sets]
        self.y = [np.zeros(len(chosen)) for chosen, _ in sets]

    def spans(self, logs: Array) -> Array:
        return np.concatenate([np.exp(2 * self.log_spread - logs[0]), [0.0]])

    def objective(self, logs: Array, y: list[Array]) -> Array:
        return sum(dual.objective(self.spans(logs), one) for dual, one in zip(self.duals, y))

    def models(self, logs: Array, y: list[Array]) -> list[Array]:
        return [dual.model(self.spans(logs), one) for dual, one in zip(self.duals, y)]


class Tuning:
    """`norms` holds 1, 2 or both. With `is_summed`, folds share the penalty of their summed loss."""

    def __init__(
        self, rows: Rows, folds: list[tuple[Array, Array]], norms: list[int], is_summed: bool
    ) -> None:
        self.rows, self.norms = rows, norms
        self.spread = rows.spread[rows.varies]
        weights = rows.weights
        held_out = sum(weights[test].sum() for _, test in folds)
        is_wide = len(self.spread) > max(len(train) for train, _ in folds)
        self.form = DualFits if is_wide and norms == [2] and not rows.classes else Fits
        sets = [(train, weights[slice(None) if is_summed else train].sum()) for train, _ in folds]
        self.fits = self.form(rows, norms, sets)
        self.validation = [rows.loss(test, held_out) for _, test in folds]
        self.iterations = 0
        self.doubts: list[str] = []
        logs = np.outer(norms, np.log(self.spread))
        self.low = logs.min(axis=1, keepdims=True) + np.log(LEAST)
        self.high = logs.max(axis=1, keepdims=True) + np.log(1e4 * len(self.spread))

    def run(self, groups: Array, max_iter: int, tol: float) -> Tuned:
        """`groups` numbers each feature's, from 0."""
        shared = np.zeros(len(self.spread), int)
        solver = self.solver(self.low, lambda x: x[:, shared], self.deviance, (self.low, self.high))
        solver.x = self.scan(solver, tol)
        x = self.descend(solver, max_iter, tol)
        if groups.any():
            x = self.part(x, groups, max_iter, tol)
        logs = x[:, groups[self.rows.varies]]
        models = self.fits.models(logs, self.fits.y)
        loss = float(self.held_out_loss(models))
        return Tuned(np.exp(x), self.refit(logs, models), loss, self.iterations, self.doubts)

    def held_out_loss(self, models: list[Array]) -> Array:
        return sum(loss(model) for loss, model in zip(self.validation, models))

    def deviance(self, x: Array, loss: Array) -> Array:
        """A row's negative log-likelihood, with the noise's variance at its best."""
        return loss if self.rows.classes else np.log(loss + FAINT) / 2

    def solver(
        self,
        x0: Array,
        logs_of: Callable[[Array], Array],
        upper: Callable[[Array, Array], Array],
        bounds: tuple[Array, Array],
    ) -> Solver:
        problem = Problem(
            lambda x, y: upper(x, self.held_out_loss(self.fits.models(logs_of(x), y))),
            lambda x, y: self.fits.objective(logs_of(x), y),
            x0,
            self.fits.y,
            x_bounds=bounds,
        )
        return Solver(problem, starts=1)

    def deepest_dip(self) -> float:
        """A level that the scan must reach. Features that are nearly alike differ only far down."""
        penalty, sizes = self.rows.rough_ridge(np.geomspace(LEAST, 1, 15))
        spread = self.spread[sizes >= sizes.max() / 10].min()
        # A lasso pulls as hard as the ridge does on its largest coefficient.
        factor = max(sizes.max(), LEAST) if self.norms[0] == 1 else spread
        return float(np.log(penalty * spread * factor)) if penalty < 1 else np.inf

    def scan(self, solver: Solver, tol: float) -> Array:
        """Lowers the penalties in long strides, since F has plateaus and may have several dips."""
        norm = self.norms[0]
        slopes = np.maximum(self.rows.correlations(), LEAST)
        # The penalty below which each feature has a say.
        entries = np.log(slopes * self.spread if norm == 1 else self.spread**2)
        last_telling = entries[slopes >= slopes.max() / 2].min()
        level = entries.max() + (STRIDE[2] if norm == 2 else -STRIDE[1] / 2)
        best, least, dip = None, np.inf, self.deepest_dip()
        while best is None or level > self.low[0, 0]:
            # In an elastic net, both norms weigh alike on the feature that is entering.
            spread = self.spread[np.argmin(abs(entries - level))]
            x = np.array([[level], [level + np.log(spread)]])[: len(self.norms)]
            x = np.clip(x, self.low, self.high)
            try:
                value, slope = solver.hypergradient(x)
            except Error as error:
                if best is None or error.status != "unsolved":
                    raise
                if level > dip:
                    self.doubts.append(
                        "The folds' models did not converge at small penalties, which may be "
                        "better. Scale the features alike, or drop those that nearly repeat."
                    )
                break
            self.iterations += 1
            gain = least - value
            if gain > tol * STRIDE[norm]:
                best, least = x, value
            elif level < min(dip, (entries.min() if gain > -NEAR else last_telling) - STRIDE[norm]):
                break
            # A ridge's loss is smooth, so its slope spares the next fit, which costs the most.
            if norm == 2 and slope[0, 0] < 0 and level < min(dip, entries.min() - STRIDE[2]):
                break
            level -= STRIDE[norm]
        return best

    def descend(self, solver: Solver, max_iter: int, tol: float) -> Array:
        path = [solver.x]

        def has_settled(solver: Solver) -> bool:
            """At a kink the slope stays, but x comes to rest."""
            path.append(solver.x)
            return len(path) > 3 and bool(np.ptp(path[-4:], axis=0).max() < 2 * np.sqrt(tol))

        solver.set(iters=max_iter, tol=tol)
        result = solver.solve(has_settled, progress=False, diagnose=False)
        self.fits.y = result.y
        self.iterations += result.iterations
        if result.status == "out_of_iterations":
            self.doubts.append(
                f"The penalties have not settled in {max_iter} steps; raise max_iter."
            )
        elif result.status == "lower_unsolved":
            self.doubts.append("The folds' models did not converge, so the penalties may be poor.")
        return result.x

    def part(self, shared: Array, groups: Array, max_iter: int, tol: float) -> Array:
        """Lets each group leave the shared penalty, against a normal prior on how far."""
        sizes = np.bincount(groups)
        deviation = np.outer([PRIOR[norm] for norm in self.norms], np.minimum(np.sqrt(sizes), 4))
        count = 1 / np.sum(self.rows.shares**2)  # Kish's effective number of rows
        # A variance that fell with the loss would reward overfitting ever more.
        models = self.fits.models(np.repeat(shared, len(self.spread), axis=1), self.fits.y)
        variance = 1 if self.rows.classes else 2 * (self.held_out_loss(models) + FAINT)
        solver = self.solver(
            np.zeros(deviation.shape),
            lambda x: (shared + deviation * x)[:, groups[self.rows.varies]],
            lambda x, loss: loss / variance + np.sum(x**2) / (2 * count),
            ((self.low - shared) / deviation, (self.high - shared) / deviation),
        )
        return shared + deviation * self.descend(solver, max_iter, tol / np.sqrt(len(sizes)))

    def refit(self, logs: Array, models: list[Array]) -> Array:
        weights, start = self.rows.weights, np.median(models, axis=0)
        fit = self.form(self.rows, self.norms, [(np.flatnonzero(weights), weights.sum())])
        y0 = [start] if self.form is Fits else fit.y
        problem = Problem(lambda x, y: np.sum(x), fit.objective, logs, y0)
        try:
            return fit.models(logs, Solver(problem).y)[0]
        except Error as error:
            if error.status != "unsolved":
                raise
            self.doubts.append("The fit on all rows did not converge; this is the folds' median.")
            return start
