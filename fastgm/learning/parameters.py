"""One model's parameters, and their form as kernel terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastgm.kernels.arrays import EXTERNAL, Pairs, Terms
from fastgm.kernels.lanes import rows
from fastgm.learning.attributes import safe_log
from fastgm.learning.batch import Batch, Encoding

_LIKELY = 0.5  # of the edge density: less likely pairs get no table in the beliefs


@dataclass(frozen=True)
class Parameters:
    """Arrays of shape (statistics, cells), in standard units, with the probability in row 0.

    ``node[0]`` is the paper's theta and ``edge[0]`` its tau, with pair i-j in cell ``i * n + j``.
    The external arrays have one cell; their probabilities are theta-bar and tau-bar.
    """

    encoding: Encoding
    node: np.ndarray
    edge: np.ndarray
    external_node: np.ndarray
    external_edge: np.ndarray

    @property
    def n_nodes(self) -> int:
        return self.node.shape[1]

    @property
    def external_prob(self) -> float:
        return float(self.external_node[0, 0])

    @property
    def external_edge_prob(self) -> float:
        return float(self.external_edge[0, 0])

    @cached_property
    def all_node_cells(self) -> np.ndarray:
        """With the external cell last, so that -1 picks it."""
        return np.hstack((self.node, self.external_node))

    @cached_property
    def all_edge_cells(self) -> np.ndarray:
        return np.hstack((self.edge, self.external_edge))

    def pair_cells(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        external = (first == EXTERNAL) | (second == EXTERNAL)
        return np.where(external, EXTERNAL, first * self.n_nodes + second)

    @cached_property
    def external_natural(self) -> tuple[np.ndarray, np.ndarray]:
        """Natural parameters of the attributes of an external node, and of an external edge."""
        nodes, edges = self.encoding.nodes, self.encoding.edges
        return nodes.natural(self.external_node), edges.natural(self.external_edge)

    def node_terms(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`Terms.absent` and `Terms.node` of node cells."""
        absent = safe_log(1 - cells[0])
        natural = self.encoding.nodes.natural(cells) - self.external_natural[0]
        natural[0] += safe_log(cells[0]) - absent - safe_log(self.external_prob)
        return absent, natural

    def edge_terms(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`Terms.gap` and `Terms.edge` of pair cells."""
        gap = safe_log(1 - cells[0]) - safe_log(1 - self.external_edge_prob)
        natural = self.encoding.edges.natural(cells) - self.external_natural[1]
        natural[0] += safe_log(cells[0]) - gap - safe_log(self.external_edge_prob)
        return gap, natural

    @cached_property
    def terms(self) -> Terms:
        gap, edge = self.edge_terms(self.edge)
        absent, node = self.node_terms(self.node)
        n = self.n_nodes
        return Terms(absent, _padded(node), _padded(as_square(gap, n)), _padded(as_square(edge, n)))

    @cached_property
    def likely_pairs(self) -> Pairs:
        """The model pairs that beliefs follow; the rest of each row is one average."""
        n, density = self.n_nodes, min(max(self.external_edge_prob, 1e-9), 1 - 1e-9)
        probability = as_square(self.edge[0].copy(), n)
        typical = min(density, probability.sum() / max(n * (n - 1), 1))
        likely = probability > _LIKELY * typical
        degree = likely.sum(axis=1)
        order = degree.argsort(kind="stable")
        first, second = likely[order][:, order].nonzero()  # by rank
        upper = first < second
        pair = np.zeros((n, n), np.uint32)
        pair[first[upper], second[upper]] = np.arange(len(first) // 2)
        n_rest = n - 1 - degree
        rest = probability.sum(axis=1, where=~likely) / np.maximum(n_rest, 1)
        order = order.astype(np.uint32)
        return Pairs(
            order[np.column_stack((first[upper], second[upper]))],
            order,
            first.searchsorted(np.arange(n + 1)).astype(np.uint32),
            order[second],
            pair[np.minimum(first, second), np.maximum(first, second)],
            np.maximum(rest / density, 1e-3).astype(np.float32),
            np.where(n_rest > 0, np.minimum((1 - rest) / (1 - density), 1e3), 1).astype(np.float32),
        )

    def log_background(self, graphs: Batch) -> np.ndarray:
        """The log density of each graph's attributes and edges if every node is external."""
        node, edge = self.encoding.pooled
        if np.array_equal(node[1:], self.external_node[1:]) and np.array_equal(
            edge, self.external_edge
        ):
            return graphs.pooled_log_density
        return graphs.log_density(self.external_node, self.external_edge)


def log_geometric(counts: np.ndarray, probability: float) -> np.ndarray:
    """The paper's P_k, for the number of external nodes."""
    return safe_log(1 - probability) + counts * safe_log(probability)


def as_square(cells: np.ndarray, n: int) -> np.ndarray:
    """View pair cells as matrices, and clear their diagonals in place."""
    cells[..., :: n + 1] = 0
    return cells.reshape(*cells.shape[:-1], n, n)


def _padded(array: np.ndarray) -> np.ndarray:
    padded = rows(*array.shape)
    padded[..., : array.shape[-1]] = array
    return padded
