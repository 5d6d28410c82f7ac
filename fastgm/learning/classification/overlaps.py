"""How many fragments a graph shares with its closest training graph of each class.

Unlike a match, this needs no correspondence, and finds a relative that shares only some parts.
"""

import numpy as np

from fastgm.learning.batch import Batch
from fastgm.learning.classification.fragments import Fragments
from fastgm.learning.hashing import mix

_DEPTH = 2
_BIN = 0.5  # standard deviations of a node feature
_SHIFTS = 4  # grids of bins, so that near values share most of their bins
_CELLS = 1_000_000  # pairs of graphs at a time


class Overlaps:
    def __init__(self, known: Batch, classes: np.ndarray) -> None:
        fragments = _fragments(known)
        self.hashes, self.classes = np.unique(fragments.hashes), classes
        self.known = fragments.table(self.hashes).T.tocsr()

    def closest(self, graphs: Batch, own: np.ndarray) -> np.ndarray:
        """(graphs, classes), from 0 to 1. Each graph passes over known graph number `own`."""
        closest = np.zeros((len(graphs), self.classes.max() + 1))
        step = 1 + _CELLS // len(self.classes)
        for first in range(0, len(graphs), step):
            rows = slice(first, min(first + step, len(graphs)))
            table = _fragments(graphs.run(rows.start, rows.stop)).table(self.hashes)
            shared = (table @ self.known).toarray()
            shared[own[rows, None] == np.arange(len(self.classes))] = 0
            for number in np.unique(self.classes):
                closest[rows, number] = shared[:, self.classes == number].max(axis=1)
        return closest


def _fragments(graphs: Batch) -> Fragments:
    n_features = len(graphs.encoding.nodes.names.get("node_features", ()))
    if not n_features:
        return Fragments.of(graphs, _DEPTH)
    features = graphs.packed.nodes.value[:, 1 : 1 + n_features] / _BIN
    shift = np.arange(_SHIFTS)[:, None, None]
    bins = np.floor(features + (shift + 0.5) / _SHIFTS).view(np.uint64)
    marks = mix(bins + mix(shift * n_features + np.arange(n_features)))
    return Fragments.of(graphs, _DEPTH, marks.sum(axis=2, dtype=np.uint64))
