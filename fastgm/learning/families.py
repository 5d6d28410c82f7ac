"""Attribute families. Each is an exponential family, so the kernels never learn which.

Sums, parameters and natural parameters are arrays of shape (width, cells): a cell is a model node
or a pair of them, and `count` is how many values each cell has seen.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

_LOG_2_PI = np.log(2 * np.pi)
_FARTHEST = 1e100  # standard deviations; squares and their sums stay finite
_MEAN_STRENGTH = 0.1  # kappa
_LABEL_STRENGTH = 1.0
_STRENGTHS = (3.0, 10.0, 30.0, 100.0, 300.0)  # nu; the first, unless the data says otherwise
_PRIOR_VARIANCE = 0.1  # of the pooled variance, until the data says otherwise
_LEAST_VARIANCE = 0.01  # of the pooled variance, under maximum likelihood
LEAST_PROBABILITY = 0.001  # under maximum likelihood


@dataclass(frozen=True)
class Gaussian:
    """Independent normal columns, in standard units: the pooled mean is 0 and the variance 1.

    Sums are (x, x^2) and parameters are (mean, variance), with d rows each. The prior is
    normal-inverse-chi-square about the pooled mean. All fields have the shape (d, 1).
    """

    centre: np.ndarray
    scale: np.ndarray
    varies: np.ndarray  # a constant column keeps variance 1, so that it rewards no model node
    prior_variance: np.ndarray
    strength: np.ndarray  # nu: for how many values the prior variance counts

    @classmethod
    def of(cls, values: np.ndarray) -> "Gaussian":
        """Pool an array of shape (rows, d)."""
        size = np.abs(values).max(axis=0)
        size[size == 0] = 1
        unit = values / size  # squares neither overflow nor vanish
        spread = unit.std(axis=0)
        varies = spread > 4 * np.finfo(float).eps
        family = cls.about(unit.mean(axis=0) * size, np.where(varies, spread, 0.1) * size)
        return replace(family, varies=varies[:, None])

    @classmethod
    def about(cls, centre: np.ndarray, scale: np.ndarray) -> "Gaussian":
        one = np.ones((len(centre), 1))
        return cls(
            centre[:, None], scale[:, None], one > 0, _PRIOR_VARIANCE * one, _STRENGTHS[0] * one
        )

    @property
    def width(self) -> int:
        return 2 * len(self.centre)

    n_free = n_terms = width

    @property
    def pooled(self) -> np.ndarray:
        return np.repeat([[0.0], [1.0]], len(self.centre), axis=0)

    @property
    def log_unit(self) -> float:
        """What turns a log density in standard units into one in the user's units."""
        return -float(np.log(self.scale).sum())

    def encode(self, given: np.ndarray, first: int, column: np.ndarray, value: np.ndarray) -> None:
        """Fill `n_terms` columns of `Elements`, with statistics that are numbered from `first`."""
        standard, squares = self.halves(value.T)
        for term in range(self.width):
            column[:, term] = first + term
        np.clip((given.T - self.centre) / self.scale, -_FARTHEST, _FARTHEST, out=standard)
        np.square(standard, out=squares)

    def posterior(self, count: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """The normal that stands for the predictive distribution."""
        mean, scatter = self._updated(count, sums)
        variance = scatter / (self.strength + count)
        variance *= 1 + 1 / (_MEAN_STRENGTH + count)
        return np.concatenate((mean, np.where(self.varies, variance, 1)))

    def maximum_likelihood(self, count: np.ndarray, sums: np.ndarray) -> np.ndarray:
        mean, mean_square = self.halves(sums / np.maximum(count, 1))
        variance = np.maximum(mean_square - mean**2, _LEAST_VARIANCE)
        return np.concatenate((mean, np.where(self.varies & (count > 0), variance, 1)))

    def evidence(self, count: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """Each column's log marginal likelihood, less its pooled log likelihood: (d, cells)."""
        _, scatter = self._updated(count, sums)
        before, after = self.strength / 2, (self.strength + count) / 2
        evidence = (
            gammaln(after)
            - after * np.log(scatter / 2)
            + (before * np.log(before * self.prior_variance) - gammaln(before))
            + (self.halves(sums)[1] - np.log1p(count / _MEAN_STRENGTH)) / 2
        )
        return evidence * self.varies

    def tuned(self, count: np.ndarray, sums: np.ndarray, thoroughly: bool) -> "Gaussian":
        """With each column's most probable prior variance, under a log-normal belief about it.

        A thorough search is finer, and also chooses the strength.
        """
        log_factors = np.arange(-4, 2.6, 0.125 if thoroughly else 0.5)
        grid = np.meshgrid(log_factors, _STRENGTHS if thoroughly else _STRENGTHS[:1])
        log_factor, strength = np.reshape(grid, (2, -1, 1, 1))
        variance = _PRIOR_VARIANCE * np.exp(log_factor)
        tried = (
            replace(self, prior_variance=v, strength=s).evidence(count, sums).sum(axis=1)
            for v, s in zip(variance, strength, strict=True)
        )
        best = (np.array(list(tried)) - log_factor[:, 0] ** 2 / 2).argmax(axis=0)
        return replace(self, prior_variance=variance[best, 0], strength=strength[best, 0])

    def log_peak(self, parameters: np.ndarray) -> np.ndarray:
        return -0.5 * (np.log(self.halves(parameters)[1]) + _LOG_2_PI).sum(axis=0)

    def natural(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The constant and the coefficients of the log density."""
        mean, variance = self.halves(parameters)
        slope = mean / variance
        constant = -0.5 * (slope * mean + np.log(variance) + _LOG_2_PI).sum(axis=0)
        return constant, np.concatenate((slope, -0.5 / variance))

    def sample(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        mean, variance = self.in_user_units(parameters)
        return rng.normal(mean, np.sqrt(variance) * self.varies).T

    def in_user_units(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, variance = self.halves(parameters)
        return self.centre + self.scale * mean, self.scale**2 * variance

    def halves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return rows[: len(self.centre)], rows[len(self.centre) :]

    def _updated(self, count: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total, squares = self.halves(sums)
        mean = total / (_MEAN_STRENGTH + count)
        scatter = np.maximum(squares - total * mean, 0)
        return mean, scatter + self.strength * self.prior_variance


@dataclass(frozen=True)
class Categorical:
    """One column of labels. The last category stands for every label that was not seen.

    Sums are counts and parameters are probabilities. The prior is Dirichlet about the pooled
    frequencies.
    """

    labels: np.ndarray  # sorted
    pooled: np.ndarray  # (labels + 1, 1)
    log_unit = 0.0
    n_terms = 1

    @classmethod
    def of(cls, values: np.ndarray) -> "Categorical":
        """Pool an array of shape (rows, 1)."""
        labels, counts = np.unique(values, return_counts=True)
        return cls(labels, np.append(counts, 0.5)[:, None] / (len(values) + 0.5))

    @property
    def width(self) -> int:
        return len(self.pooled)

    @property
    def n_free(self) -> int:
        return len(self.labels) - 1

    def encode(self, given: np.ndarray, first: int, column: np.ndarray, value: np.ndarray) -> None:
        labels = self.labels
        if given.dtype.kind != labels.dtype.kind:  # one source's 1 is another's "1"
            given, labels = given.astype(str), labels.astype(str)
        order = labels.argsort()
        nearest = order.take(labels.searchsorted(given, sorter=order), mode="clip")
        column[:] = first + np.where(labels[nearest] == given, nearest, len(labels))
        value[:] = 1

    def posterior(self, count: np.ndarray, sums: np.ndarray) -> np.ndarray:
        return (sums + _LABEL_STRENGTH * self.pooled) / (count + _LABEL_STRENGTH)

    def maximum_likelihood(self, count: np.ndarray, sums: np.ndarray) -> np.ndarray:
        shares = np.where(count > 0, sums / np.maximum(count, 1), self.pooled)
        shares = np.maximum(shares, LEAST_PROBABILITY)
        return shares / shares.sum(axis=0)

    def evidence(self, count: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """The log marginal likelihood, less the pooled log likelihood: (1, cells)."""
        label, cell = sums.nonzero()
        seen, pooled = sums[label, cell], self.pooled[label, 0]
        prior = _LABEL_STRENGTH * pooled
        parts = gammaln(prior + seen) - gammaln(prior) - seen * np.log(pooled)
        total = gammaln(_LABEL_STRENGTH) - gammaln(_LABEL_STRENGTH + count)
        return (total + np.bincount(cell, parts, len(count)))[None]

    def tuned(self, count: np.ndarray, sums: np.ndarray, thoroughly: bool) -> "Categorical":
        return self

    def log_peak(self, parameters: np.ndarray) -> np.ndarray:
        return np.log(parameters.max(axis=0))

    def natural(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(parameters.shape[1]), np.log(parameters)

    def sample(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cumulative = parameters[:-1].cumsum(axis=0)
        drawn = rng.random(parameters.shape[1]) * cumulative[-1]
        return self.labels[(cumulative < drawn).sum(axis=0), None]


Family = Gaussian | Categorical
