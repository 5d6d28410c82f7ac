"""The training problem of `SparseCRF`: each label given the features and all other labels."""

from typing import NamedTuple

import numpy as np

_MAX_STEPS = 500
_MEMORY = 8  # a step must beat the worst of this many recent objectives
_LARGEST_EXPONENT = 60.0  # keeps single precision finite


class Layout(NamedTuple):
    """The weights are one matrix with a row for each state of each label.

    Its columns are the states again, which make a symmetric block of pair tables, then the
    features, of which the first is constant.
    """

    n_states: np.ndarray

    @property
    def label_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.n_states)), self.n_states)

    @property
    def starts(self) -> np.ndarray:
        return self.n_states.cumsum() - self.n_states

    def table_norms(self, weights: np.ndarray) -> np.ndarray:
        """The (n_labels, n_labels) Frobenius norms of the pair tables."""
        squares, starts = np.square(weights[:, : len(weights)]), self.starts
        return np.sqrt(np.add.reduceat(np.add.reduceat(squares, starts), starts, axis=1))

    def spread(self, by_pair: np.ndarray) -> np.ndarray:
        """Repeat one value for each pair of labels over the entries of its table."""
        return by_pair.repeat(self.n_states, axis=0).repeat(self.n_states, axis=1)


class Rows:
    """A sample, with the rows along the last axis. The states' indicators are centred."""

    def __init__(
        self, layout: Layout, features: np.ndarray, codes: np.ndarray, frequencies: np.ndarray
    ) -> None:
        self.layout, self.count = layout, len(features)
        self._label_of = layout.label_of
        self._observed = (codes + layout.starts[:, None]) * self.count + np.arange(self.count)
        self._members = np.float32(self._label_of == np.arange(len(codes))[:, None])
        indicators = np.zeros((len(frequencies), self.count))
        indicators.flat[self._observed] = 1.0
        self.inputs = np.vstack((indicators - frequencies[:, None], features.T), dtype=np.float32)

    def losses(self, weights: np.ndarray) -> np.ndarray:
        """Each row's negative log pseudolikelihood."""
        return np.log(self._odds(weights)[1]).sum(axis=0, dtype=float)

    def loss_and_gradient(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The mean loss. Both copies of a table get the mean of their gradients."""
        residuals, totals = self._odds(weights)
        residuals *= (1 / totals)[self._label_of]
        residuals.ravel()[self._observed] -= 1
        gradient = (residuals @ self.inputs.T).astype(float) / self.count
        tables = gradient[:, : len(gradient)]
        tables[:] = (tables + tables.T) / 2
        return np.log(totals).sum(dtype=float) / self.count, gradient

    def _odds(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The odds of each state against the observed one, and their sums by label."""
        odds = weights.astype(np.float32) @ self.inputs
        odds -= odds.take(self._observed)[self._label_of]
        np.exp(odds.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT, out=odds), out=odds)
        return odds, self._members @ odds


class Objective:
    """The mean loss, a Gaussian prior on the weights, and a penalty on the pair tables."""

    def __init__(self, rows: Rows, ridge: float, grouped: bool, tolerance: float) -> None:
        self.rows, self._grouped, self._tolerance = rows, grouped, tolerance
        layout = rows.layout
        n_states = len(layout.label_of)
        self.any_edge = layout.label_of[:, None] != layout.label_of
        self._precision = np.full(len(rows.inputs), ridge / rows.count)
        # Tables and intercepts get a weak prior, which keeps them finite on separable data.
        self._precision[: n_states + 1] = 0.5 / rows.count
        # Larger tables fit more noise, so they are charged by their degrees of freedom.
        self._charges = np.sqrt(np.outer(layout.n_states - 1, layout.n_states - 1).clip(1))

        # Steps are scaled by the curvature at the start, which is one number for a whole table.
        power = np.square(rows.inputs).mean(axis=1, dtype=float)
        variance = np.maximum.reduceat(power[:n_states], layout.starts)[layout.label_of] + 1e-3
        self._curvature = (
            np.outer(variance, np.append(variance, power[n_states:])) + self._precision
        )

    def zeros(self) -> np.ndarray:
        return np.zeros(self._curvature.shape)

    def largest_alpha(self, edgeless: np.ndarray) -> float:
        """The least penalty at which the best weights without edges stay the best."""
        tables = self.rows.loss_and_gradient(edgeless)[1][:, : len(edgeless)] * self.any_edge
        sizes = self.rows.layout.table_norms(tables) / self._charges if self._grouped else tables
        return 2 * float(np.abs(sizes).max())

    def minimise(self, start: np.ndarray, alpha: float, free: np.ndarray | bool) -> np.ndarray:
        """Proximal gradient descent with Barzilai-Borwein steps (SpaRSA).

        Table entries outside `free` are held at 0.
        """
        movable = np.ones(start.shape)
        movable[:, : len(start)] = free
        weights = start * movable
        value, gradient = self._evaluate(weights, alpha)
        recent, step = [value], 0.5
        for _ in range(_MAX_STEPS):
            steps = step / self._curvature
            trial = self._shrink((weights - steps * gradient) * movable, alpha * steps)
            change = trial - weights
            distance = np.sum(change**2 * self._curvature)
            if distance <= (step * self._tolerance) ** 2 or step < 1e-6:
                return trial
            value, trial_gradient = self._evaluate(trial, alpha)
            if value > max(recent[-_MEMORY:]):
                step /= 3
                continue
            bend = np.sum(change * (trial_gradient - gradient))
            step = min(distance / bend, 1e3) if bend > 0 else 1.0
            weights, gradient = trial, trial_gradient
            recent.append(value)
        return weights

    def _evaluate(self, weights: np.ndarray, alpha: float) -> tuple[float, np.ndarray]:
        """The objective, and the gradient of its smooth part."""
        value, gradient = self.rows.loss_and_gradient(weights)
        pull = self._precision * weights
        value += np.vdot(pull, weights) / 2
        if alpha and self._grouped:
            value += alpha / 2 * np.vdot(self._charges, self.rows.layout.table_norms(weights))
        elif alpha:
            value += alpha / 2 * np.abs(weights[:, : len(weights)]).sum()
        return value, gradient + pull

    def _shrink(self, weights: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        """The penalty's proximal step, in place. Each table is there twice, and pays half."""
        tables, layout = weights[:, : len(weights)], self.rows.layout
        if thresholds[0, 0] > 0:
            sizes = np.abs(tables)
            if self._grouped:
                sizes = layout.spread(layout.table_norms(weights) / self._charges)
            excess = sizes - thresholds[:, : len(weights)] / 2
            tables *= np.divide(excess, sizes, out=np.zeros_like(sizes), where=excess > 0)
        return weights
