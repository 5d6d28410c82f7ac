"""Graphs as sets of Weisfeiler-Lehman fragments. Saved models hold their hashes.

A fragment says that a graph has at least c nodes with a certain neighbourhood. The number that two
graphs share is then the optimal-assignment kernel of Kriege, Giscard and Wilson (2016).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fastgm.learning.batch import Batch
from fastgm.learning.hashing import mix


class Fragments(NamedTuple):
    owner: np.ndarray  # the graph
    hashes: np.ndarray
    n_graphs: int

    @classmethod
    def of(cls, graphs: Batch, depth: int, marks: np.ndarray | None = None) -> "Fragments":
        """Up to `depth` edges wide. Each row of `marks`, (versions, nodes), refines the labels."""
        first, second = graphs.flat_ends
        plain, labels = mix(graphs.packed.nodes.column).sum(axis=1, dtype=np.uint64), []
        for start in [plain] if marks is None else plain + marks:
            labels.append(mix(start))
            for _ in range(depth):
                around = mix(labels[-1])
                np.add.at(around, first, labels[-1][second])
                np.add.at(around, second, labels[-1][first])
                labels.append(mix(around))
        label, owner = np.concatenate(labels), np.tile(graphs.graph_of_node, len(labels))
        key = label + mix(owner)
        order = key.argsort()
        earlier_copies = np.arange(len(key)) - key[order].searchsorted(key[order])
        return cls(owner[order], mix(label[order] + earlier_copies.astype(np.uint64)), len(graphs))

    def table(self, columns: np.ndarray) -> csr_array:
        """Rows that have unit length, before hashes that the sorted `columns` lack are left out."""
        column = columns.searchsorted(self.hashes)
        known = column < columns.searchsorted(self.hashes, "right")
        values = np.bincount(self.owner)[self.owner[known]] ** -0.5
        shape = self.n_graphs, len(columns)
        return csr_array((values, (self.owner[known], column[known])), shape=shape)
