"""Graphs packed once into flat arrays, and the encoding that packs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import gammaln

from fastgm.graph import EDGE_ROLES, NODE_ROLES, Graph
from fastgm.kernels.arrays import EXTERNAL, Elements, Packed
from fastgm.learning.attributes import Attributes, safe_log
from fastgm.learning.twins import first_twins
from fastgm.parallel import thread_map

_Rows = Callable[[np.ndarray], np.ndarray]
_PIECE = 50_000  # nodes and edges, whose temporaries stay in the cache


@dataclass(frozen=True)
class Encoding:
    """What was pooled over the training graphs: the attribute families and the edge density."""

    nodes: Attributes
    edges: Attributes
    density: float
    mean_size: float

    @classmethod
    def pool(cls, graphs: Sequence[Graph]) -> "Encoding":
        n_edges = sum(graph.n_edges for graph in graphs)
        n_pairs = sum(graph.n_nodes * (graph.n_nodes - 1) // 2 for graph in graphs)
        return cls(
            Attributes.pool(graphs, NODE_ROLES),
            Attributes.pool(graphs, EDGE_ROLES),
            (n_edges + 0.5) / (n_pairs + 1),
            (sum(graph.n_nodes for graph in graphs) + 0.5) / (len(graphs) + 0.5),
        )

    @cached_property
    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """The node cell and the edge cell of pure noise."""
        external_prob = self.mean_size / (self.mean_size + 1)
        return self.nodes.pooled(external_prob), self.edges.pooled(self.density)

    def pack(self, graphs: Sequence[Graph], n_jobs: int | None = 1) -> "Batch":
        node_start = _starts([graph.n_nodes for graph in graphs])
        edge_start = _starts([len(graph.edges) for graph in graphs])
        ends = np.concatenate([graph.edges for graph in graphs], dtype=np.uint32, casting="unsafe")
        nodes = self.nodes.encode(graphs, node_start[-1])
        edges = self.edges.encode(graphs, edge_start[-1])
        return Batch(self, Packed(node_start, edge_start, ends, nodes, edges), n_jobs)


@dataclass(frozen=True)
class Batch:
    """Packed graphs. A correspondence for all of them is one flat array, called `places`."""

    encoding: Encoding
    packed: Packed
    n_jobs: int | None = 1

    def __len__(self) -> int:
        return len(self.packed.node_start) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.packed.node_start[1:] - self.packed.node_start[:-1]

    @cached_property
    def edge_counts(self) -> np.ndarray:
        return self.packed.edge_start[1:] - self.packed.edge_start[:-1]

    @cached_property
    def graph_of_node(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def graph_of_edge(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.edge_counts)

    @cached_property
    def flat_ends(self) -> np.ndarray:
        """(2, edges): the ends of each edge as positions in `places`."""
        return self.packed.ends.T + np.repeat(self.packed.node_start[:-1], self.edge_counts)

    @cached_property
    def _twins(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that have a twin, and the number of each one's set."""

        def find(piece: Batch, rows: slice) -> np.ndarray:
            first = first_twins(piece.packed, piece.flat_ends, piece.graph_of_node)
            nodes = np.flatnonzero(np.bincount(first)[first] > 1)
            return np.array((nodes, first[nodes])) + rows.start

        nodes, first = np.hstack(self.by_pieces(find))
        return nodes, np.unique(first, return_inverse=True)[1]

    @cached_property
    def pooled_log_density(self) -> np.ndarray:
        pooled = self.encoding.pooled
        return np.concatenate(self.by_pieces(lambda piece, _: piece.log_density(*pooled)))

    @cached_property
    def work(self) -> int:
        """Of matching the graphs to a model of their own size: see `learning.matcher`."""
        return int(self.sizes @ (self.sizes + self.edge_counts))

    def by_pieces(self, function: Callable[["Batch", slice], Any], least: int = 0) -> list[Any]:
        """Call a function, in parallel, on runs of graphs and their rows in `places`.

        The runs do not depend on the number of threads, so neither does a sum over them.
        """
        node_start, edge_start = self.packed[:2]
        size = max(_PIECE, least)
        if node_start[-1] + edge_start[-1] < 2 * size:
            return [function(self, slice(0, node_start[-1]))]
        runs = even_runs(node_start + edge_start, (node_start[-1] + edge_start[-1]) // size)
        return thread_map(
            lambda run: function(self.run(*run), slice(*node_start[list(run)])), runs, self.n_jobs
        )

    def log_density(self, node: np.ndarray, edge: np.ndarray) -> np.ndarray:
        """Of each graph's attributes and edges given its size, if all share these two cells."""
        density, n_gaps = edge[0, 0], self.sizes * (self.sizes - 1) // 2 - self.edge_counts
        total = self.edge_counts * safe_log(density) + n_gaps * safe_log(1 - density)
        for attributes, cell, elements, owner in (
            (self.encoding.nodes, node, self.packed.nodes, self.graph_of_node),
            (self.encoding.edges, edge, self.packed.edges, self.graph_of_edge),
        ):
            if attributes.blocks:
                parts = attributes.log_density(attributes.natural(cell), elements, np.zeros(1, int))
                total += np.bincount(owner, parts, len(self))
        return total

    def tail_relief(self) -> np.ndarray:
        """What heavy tails add to each graph's `pooled_log_density`."""
        nodes = self.encoding.nodes.tail_relief(self.packed.nodes)
        edges = self.encoding.edges.tail_relief(self.packed.edges)
        of_nodes = np.bincount(self.graph_of_node, nodes, len(self))
        return of_nodes + np.bincount(self.graph_of_edge, edges, len(self))

    def all_external(self) -> np.ndarray:
        return np.full(self.packed.node_start[-1], EXTERNAL)

    def count(self, chosen_nodes: np.ndarray) -> np.ndarray:
        """How many of each graph's nodes are chosen."""
        return np.bincount(self.graph_of_node[chosen_nodes], minlength=len(self))

    def twin_credit(self, places: np.ndarray) -> np.ndarray:
        """For each graph, the log of how many correspondences differ only by swapping twins."""
        nodes, twin_set = self._twins
        if not len(nodes):
            return np.zeros(len(self))
        n_external = np.bincount(twin_set, places[nodes] == EXTERNAL)
        credit = gammaln(np.bincount(twin_set) + 1) - gammaln(n_external + 1)
        owner = np.empty(len(credit), int)
        owner[twin_set] = self.graph_of_node[nodes]
        return np.bincount(owner, credit, len(self))

    def split(self, places: np.ndarray) -> list[np.ndarray]:
        starts = self.packed.node_start.tolist()
        return [places[starts[index] : starts[index + 1]] for index in range(len(self))]

    def node_rows(self, members: np.ndarray) -> np.ndarray:
        """The positions in `places` of the given graphs' nodes."""
        return _ranges(self.packed.node_start[members], self.sizes[members])

    def take(self, members: np.ndarray) -> "Batch":
        nodes = self.node_rows(members)
        edges = _ranges(self.packed.edge_start[members], self.edge_counts[members])
        # `take` copies whole rows, and is several times as fast as indexing.
        return self._subset(members, lambda a: a.take(nodes, 0), lambda a: a.take(edges, 0))

    def run(self, first: int, last: int) -> "Batch":
        """Consecutive graphs, without a copy."""
        if last - first == len(self):
            return self
        nodes, edges = (slice(start[first], start[last]) for start in self.packed[:2])
        return self._subset(slice(first, last), lambda a: a[nodes], lambda a: a[edges])

    def _subset(self, members: np.ndarray | slice, of_nodes: _Rows, of_edges: _Rows) -> "Batch":
        packed = Packed(
            _starts(self.sizes[members]),
            _starts(self.edge_counts[members]),
            of_edges(self.packed.ends),
            Elements(*map(of_nodes, self.packed.nodes)),
            Elements(*map(of_edges, self.packed.edges)),
        )
        return Batch(self.encoding, packed, self.n_jobs)


def even_runs(cumulative: np.ndarray, n_runs: int) -> list[tuple[int, int]]:
    """Cut graphs into runs (first, last) of about equal cost, given its running sum from 0."""
    cuts = cumulative.searchsorted(np.arange(1, n_runs) * (cumulative[-1] / n_runs))
    return list(pairwise(sorted({0, *cuts.tolist(), len(cumulative) - 1})))


def _starts(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    starts = np.zeros(len(counts) + 1, np.int64)
    starts[1:] = counts
    return starts.cumsum()


def _ranges(firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    starts = _starts(counts)
    return np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])
