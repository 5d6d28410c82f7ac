"""Graphs aligned to numbered model nodes: the state that EM and the size search change."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastgm.kernels.arrays import EXTERNAL
from fastgm.kernels.statistics import accumulate
from fastgm.learning.batch import Batch


class Statistics(NamedTuple):
    """Sums by cell, shaped as in `Parameters`."""

    node: np.ndarray  # row 0 is the paper's a_i
    together: np.ndarray  # (pair cells,), the paper's a_ij
    edge: np.ndarray


@dataclass(frozen=True)
class Alignment:
    graphs: Batch
    n_nodes: int
    places: np.ndarray

    @classmethod
    def of_one(cls, graph: Batch) -> "Alignment":
        """One graph as its own model."""
        m = int(graph.sizes[0])
        return cls(graph, m, np.arange(m))

    @cached_property
    def statistics(self) -> Statistics:
        n, width = self.n_nodes, self.graphs.encoding.edges.width
        node = np.zeros((self.graphs.encoding.nodes.width, n))
        together, edge = np.zeros((n, n)), np.zeros((width, n, n))
        accumulate(self.graphs.packed, self.places, node, together, edge)
        return Statistics(node, together.ravel(), edge.reshape(width, n * n))

    @property
    def counts(self) -> np.ndarray:
        """How many graphs show each model node."""
        return self.statistics.node[0]

    @cached_property
    def external_counts(self) -> np.ndarray:
        """How many external nodes each graph has."""
        return self.graphs.count(self.places == EXTERNAL)

    @cached_property
    def shown(self) -> np.ndarray:
        """(graphs, n): 1 where a graph shows a model node."""
        shown = np.zeros((len(self.graphs), self.n_nodes + 1))
        shown[self.graphs.graph_of_node, self.places] = 1
        return shown[:, :-1]

    def moved(self, places: np.ndarray, n_nodes: int | None = None) -> "Alignment":
        n_nodes = self.n_nodes if n_nodes is None else n_nodes
        if n_nodes == self.n_nodes and np.array_equal(places, self.places):
            return self
        return Alignment(self.graphs, n_nodes, places)

    def keeping(self, nodes: np.ndarray) -> "Alignment":
        """Renumber the listed model nodes in that order; the others' graph nodes turn external."""
        number = np.full(self.n_nodes + 1, EXTERNAL)
        number[nodes] = np.arange(len(nodes))
        return self.moved(number[self.places], len(nodes))

    def by_frequency(self) -> "Alignment":
        return self.keeping(np.argsort(-self.counts, kind="stable"))

    def promoting(self, rows: np.ndarray) -> "Alignment":
        """Give each listed external node a new model node."""
        places = self.places.copy()
        places[rows] = self.n_nodes + np.arange(len(rows))
        return self.moved(places, self.n_nodes + len(rows))

    def merging(self, pairs: list[tuple[int, int]]) -> "Alignment":
        """Make each pair (kept, lost) one node. A graph that shows both keeps only the first."""
        places = self.places.copy()
        for kept, lost in pairs:
            places[(places == lost) & (self.shown[self.graphs.graph_of_node, kept] == 0)] = kept
        survivors = np.delete(np.arange(self.n_nodes), [lost for _, lost in pairs])
        return self.moved(places).keeping(survivors)

    def of(self, members: np.ndarray) -> "Alignment":
        places = self.places[self.graphs.node_rows(members)]
        return Alignment(self.graphs.take(members), self.n_nodes, places)
