"""Graphs aligned to numbered model nodes: the state that EM and the size search change."""

from dataclasses import dataclass
from functools import cached_property, reduce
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
        n, encoding = self.n_nodes, self.graphs.encoding

        def add_up(graphs: Batch, rows: slice) -> tuple[np.ndarray, ...]:
            shapes = (encoding.nodes.width, n), (n, n), (encoding.edges.width, n, n)
            sums = tuple(map(np.zeros, shapes))
            accumulate(graphs.packed, self.places[rows], *sums)
            return sums

        pieces = self.graphs.by_pieces(add_up, least=encoding.edges.width * n * n)
        node, together, edge = (reduce(np.add, sums) for sums in zip(*pieces, strict=True))
        together, edge = together + together.T, edge + edge.transpose(0, 2, 1)
        return Statistics(node, together.ravel(), edge.reshape(len(edge), n * n))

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
        kept = self.moved(number[self.places], len(nodes))
        if "statistics" in vars(self):  # picking cells is far cheaper than adding up again
            (node, together, edge), cells = self.statistics, nodes[:, None] * self.n_nodes + nodes
            picked = node.take(nodes, 1), together[cells.ravel()], edge.take(cells.ravel(), 1)
            vars(kept)["statistics"] = Statistics(*picked)
        return kept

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
