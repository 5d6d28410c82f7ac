"""Votes from Weisfeiler-Lehman labels, for classes that share fragments but no archetype.

A feature says that a graph has at least c nodes with a certain neighbourhood. The dot product of
two graphs is then the optimal-assignment kernel of Kriege, Giscard and Wilson (2016).
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from fastgm.learning.batch import Batch
from fastgm.learning.hashing import mix

_DEPTH = 4
_RIDGE = 0.5
_FOLDS = 10
_MOST_COEFFICIENTS = 2_000_000


@dataclass(frozen=True)
class Neighbourhoods:
    """Ridge regression from the features to the classes."""

    features: np.ndarray  # sorted hashes
    coefficients: np.ndarray  # (features, classes)

    @classmethod
    def fit(
        cls, graphs: Batch, classes: np.ndarray, n_classes: int, rng: np.random.Generator
    ) -> tuple["Neighbourhoods", np.ndarray]:
        """The regression, and each graph's votes under one that has not seen it."""
        owner, hashes = _features(graphs)
        features, counts = np.unique(hashes, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: _MOST_COEFFICIENTS // n_classes]
        features = np.sort(features[commonest[counts[commonest] > 1]])
        table = _tabulate(graphs, owner, hashes, features)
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
        return _tabulate(graphs, *_features(graphs), self.features) @ self.coefficients


def _features(graphs: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The graph and the hash of every feature that is present."""
    first, second = graphs.flat_ends
    labels = [mix(graphs.packed.nodes.column).sum(axis=1, dtype=np.uint64)]
    for _ in range(_DEPTH):
        around = mix(labels[-1])
        np.add.at(around, first, labels[-1][second])
        np.add.at(around, second, labels[-1][first])
        labels.append(mix(around))
    label, owner = np.concatenate(labels), np.tile(graphs.graph_of_node, len(labels))
    key = label + mix(owner)
    order = key.argsort()
    earlier_copies = np.arange(len(key)) - key[order].searchsorted(key[order])
    return owner[order], mix(label[order] + earlier_copies.astype(np.uint64))


def _tabulate(
    graphs: Batch, owner: np.ndarray, hashes: np.ndarray, features: np.ndarray
) -> csr_array:
    """Rows that have unit length, before the unknown features are left out."""
    column = features.searchsorted(hashes)
    known = column < features.searchsorted(hashes, "right")
    values = ((_DEPTH + 1) * graphs.sizes[owner[known]]) ** -0.5
    return csr_array((values, (owner[known], column[known])), shape=(len(graphs), len(features)))


def _regress(table: csr_array, targets: np.ndarray) -> np.ndarray:
    """Solve for all classes at once, by conjugate gradients on the dual problem."""
    transposed = table.T

    def apply(flat: np.ndarray) -> np.ndarray:
        return (table @ (transposed @ flat.reshape(targets.shape))).ravel() + _RIDGE * flat

    system = LinearOperator((targets.size, targets.size), apply, dtype=float)
    return transposed @ cg(system, targets.ravel(), rtol=1e-2)[0].reshape(targets.shape)
