"""Votes from Weisfeiler-Lehman fragments, for classes that share parts but no archetype."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from fastgm.learning.batch import Batch
from fastgm.learning.classification.fragments import Fragments

_DEPTH = 4
_RIDGE = 0.5
_FOLDS = 10
_MOST_COEFFICIENTS = 2_000_000


@dataclass(frozen=True)
class Neighbourhoods:
    """Ridge regression from the fragments to the classes."""

    features: np.ndarray  # sorted hashes
    coefficients: np.ndarray  # (features, classes)

    @classmethod
    def fit(
        cls, graphs: Batch, classes: np.ndarray, n_classes: int, rng: np.random.Generator
    ) -> tuple["Neighbourhoods", np.ndarray]:
        """The regression, and each graph's votes under one that has not seen it."""
        fragments = Fragments.of(graphs, _DEPTH)
        features, counts = np.unique(fragments.hashes, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: _MOST_COEFFICIENTS // n_classes]
        features = np.sort(features[commonest[counts[commonest] > 1]])
        table = fragments.table(features)
        targets = classes[:, None] == np.arange(n_classes)
        targets = targets - targets.mean(axis=0)

        fold = np.lexsort((rng.random(len(classes)), classes)).argsort() % _FOLDS
        votes = np.zeros(targets.shape)
        for number in np.unique(fold):
            unseen = fold == number
            votes[unseen] = table[unseen] @ _regress(table[~unseen], targets[~unseen])
        return cls(features, _regress(table, targets)), votes

    def votes(self, graphs: Batch) -> np.ndarray:
        """(graphs, classes)."""
        return Fragments.of(graphs, _DEPTH).table(self.features) @ self.coefficients


def _regress(table: csr_array, targets: np.ndarray) -> np.ndarray:
    """Solve for all classes at once, by conjugate gradients on the dual problem."""
    transposed = table.T

    def apply(flat: np.ndarray) -> np.ndarray:
        return (table @ (transposed @ flat.reshape(targets.shape))).ravel() + _RIDGE * flat

    system = LinearOperator((targets.size, targets.size), apply, dtype=float)
    return transposed @ cg(system, targets.ravel(), rtol=1e-2)[0].reshape(targets.shape)
