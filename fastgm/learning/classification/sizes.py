"""How well a graph's numbers of nodes and edges suit each class. The model is vague about them."""

from dataclasses import dataclass

import numpy as np

from fastgm.learning.batch import Batch

_TAILS = 5  # degrees of freedom
_BORROWED = 3  # typical graphs that join each class


@dataclass(frozen=True)
class Sizes:
    """A Student distribution of the two logarithms, for each class."""

    mean: np.ndarray  # (classes, 2)
    covariance: np.ndarray  # (classes, 2, 2)

    @classmethod
    def fit(cls, graphs: Batch, classes: np.ndarray) -> "Sizes":
        counts, sizes = np.bincount(classes), _log_sizes(graphs)
        groups = [sizes[classes == number] for number in range(len(counts))]
        scatter = np.array([np.cov(group.T, ddof=0) * len(group) for group in groups])
        shared = _BORROWED * scatter.sum(axis=0) / len(classes)
        covariance = (scatter + shared) / (counts + _BORROWED)[:, None, None] + 1e-4 * np.eye(2)
        return cls(np.array([group.mean(axis=0) for group in groups]), covariance)

    def log_densities(self, graphs: Batch) -> np.ndarray:
        """(graphs, classes), less a constant."""
        offset = _log_sizes(graphs)[:, None] - self.mean
        distance = np.einsum("gci,cij,gcj->gc", offset, np.linalg.inv(self.covariance), offset)
        volume = np.linalg.slogdet(self.covariance)[1]
        return -(volume + (_TAILS + 2) * np.log1p(distance / _TAILS)) / 2


def _log_sizes(graphs: Batch) -> np.ndarray:
    return np.log1p(np.column_stack((graphs.sizes, graphs.edge_counts)))
