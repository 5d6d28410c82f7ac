"""The M-step and the message length, under the paper's prior and under the repaired one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import betaln, gammaln

from fastgm.learning.alignment import Alignment
from fastgm.learning.attributes import Attributes
from fastgm.learning.batch import Batch, Encoding
from fastgm.learning.families import LEAST_PROBABILITY
from fastgm.learning.limits import MAX_NODES
from fastgm.learning.parameters import Parameters, as_square, log_geometric

_EDGE_STRENGTH = 0.7


class Prior(ABC):
    """How sums become parameters, and what the result costs to send."""

    counts_shuffles: bool

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding

    @abstractmethod
    def node_cells(self, n_graphs: int, sums: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def edge_cells(self, together: np.ndarray, sums: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def estimate(self, alignment: Alignment) -> Parameters:
        """The M-step."""

    @abstractmethod
    def length(self, alignment: Alignment) -> float:
        """The message length, in nats."""

    def shuffle_code(self, alignment: Alignment) -> float:
        """The paper sends the correspondences for free."""
        return 0.0

    def tuned(self, alignments: Sequence[Alignment]) -> "Prior":
        """The prior with whatever it learns from the data."""
        return self

    def size_limit(self, graphs: Batch) -> int:
        return MAX_NODES

    def n_free(self, n: int) -> int:
        """The paper's D: 3 C(n, 2) + n + 1 for one weight."""
        return 1 + n * self.encoding.nodes.n_free + math.comb(n, 2) * self.encoding.edges.n_free

    def rounding_cost(self, n: int) -> float:
        return 0.5 * math.log(math.pi * self.n_free(n)) - 1


class Jeffreys(Prior):
    """The paper's estimator: maximum likelihood, held away from 0 and 1."""

    counts_shuffles = False

    def size_limit(self, graphs: Batch) -> int:
        """Below seven graphs the paper's penalty is negative, and would ask for ever more nodes."""
        return int(graphs.sizes.max())

    def node_cells(self, n_graphs: int, sums: np.ndarray) -> np.ndarray:
        return self._cells(self.encoding.nodes, n_graphs, sums)

    def edge_cells(self, together: np.ndarray, sums: np.ndarray) -> np.ndarray:
        return self._cells(self.encoding.edges, together, sums)

    def estimate(self, alignment: Alignment) -> Parameters:
        encoding, n, sums = self.encoding, alignment.n_nodes, alignment.statistics
        n_graphs, n_external = len(alignment.graphs), alignment.external_counts.sum()
        node = self.node_cells(n_graphs, sums.node)
        edge = self.edge_cells(sums.together, sums.edge)
        # External nodes and edges get plain averages over the core, where there is one.
        external_node = node.mean(axis=1, keepdims=True) if n else encoding.nodes.pooled(0)
        external_node[0] = _held(n_external / (n_external + n_graphs))
        external_edge = encoding.edges.pooled(float(_held(encoding.density)))
        if n > 1:
            external_edge = edge[:, _upper_cells(n)].mean(axis=1, keepdims=True)
        return Parameters(encoding, node, edge, external_node, external_edge)

    def length(self, alignment: Alignment) -> float:
        """The paper's I_1."""
        model, sums, graphs = self.estimate(alignment), alignment.statistics, alignment.graphs
        terms, n = model.terms, alignment.n_nodes
        log_likelihood = (
            model.log_background(graphs).sum()
            + log_geometric(graphs.sizes, model.external_prob).sum()
            + len(graphs) * terms.absent.sum()
            + np.vdot(terms.node[:, :n], sums.node)
            + (np.vdot(terms.gap[:, :n], sums.together) + np.vdot(terms.edge[..., :n], sums.edge))
            / 2
        )
        penalty = self.n_free(n) / 2 * math.log(len(graphs) / (2 * math.pi))
        return float(penalty + self.rounding_cost(n) - log_likelihood)

    @staticmethod
    def _cells(attributes: Attributes, trials: np.ndarray | int, sums: np.ndarray) -> np.ndarray:
        cells = np.empty(sums.shape)
        cells[0] = _held(sums[0] / np.maximum(trials, 1))
        for family, _, _, rows in attributes.blocks:
            cells[rows] = family.maximum_likelihood(sums[0], sums[rows])
        return cells


class Conjugate(Prior):
    """Conjugate priors about the pooled data, whose marginal likelihood is exact."""

    counts_shuffles = True

    def tuned(self, alignments: Sequence[Alignment], thoroughly: bool = False) -> "Conjugate":
        """Empirical Bayes: the prior variances that suit the aligned cells best."""
        node = np.hstack([alignment.statistics.node for alignment in alignments])
        edge = np.hstack([a.statistics.edge[:, _upper_cells(a.n_nodes)] for a in alignments])
        nodes = self.encoding.nodes.tuned(node, thoroughly)
        edges = self.encoding.edges.tuned(edge, thoroughly)
        return Conjugate(replace(self.encoding, nodes=nodes, edges=edges))

    def node_cells(self, n_graphs: int, sums: np.ndarray) -> np.ndarray:
        return self._cells(self.encoding.nodes, (sums[0] + 0.5) / (n_graphs + 1), sums)

    def edge_cells(self, together: np.ndarray, sums: np.ndarray) -> np.ndarray:
        expected = _EDGE_STRENGTH * self.encoding.density
        probability = (sums[0] + expected) / (together + _EDGE_STRENGTH)
        return self._cells(self.encoding.edges, probability, sums)

    def estimate(self, alignment: Alignment) -> Parameters:
        sums, n_graphs = alignment.statistics, len(alignment.graphs)
        n_external = alignment.external_counts.sum()
        external_node = self.encoding.pooled[0].copy()
        external_node[0] = (n_external + 0.5) / (n_external + n_graphs + 1)
        node = self.node_cells(n_graphs, sums.node)
        edge = self.edge_cells(sums.together, sums.edge)
        return Parameters(self.encoding, node, edge, external_node, self.encoding.pooled[1])

    def length(self, alignment: Alignment) -> float:
        graphs, n = alignment.graphs, alignment.n_nodes
        node, pair = self.savings(alignment)
        return float(
            math.log((n + 1) * (n + 2))  # a code for n
            + self.rounding_cost(n)
            + self.external_code(alignment.external_counts.sum(), len(graphs))
            + self.shuffle_code(alignment)
            - graphs.pooled_log_density.sum()
            - node.sum()
            - pair.sum() / 2
        )

    def savings(self, alignment: Alignment) -> tuple[np.ndarray, np.ndarray]:
        """The nats that each model node, (n,), and each pair, (n, n), saves over noise."""
        sums = alignment.statistics
        node = self.node_savings(len(alignment.graphs), sums.node)
        return node, as_square(self.pair_savings(sums.together, sums.edge), alignment.n_nodes)

    def node_savings(self, n_graphs: int, sums: np.ndarray) -> np.ndarray:
        presence = _log_beta_binomial(sums[0], n_graphs - sums[0], 0.5, 0.5)
        return presence + self._evidence(self.encoding.nodes, sums)

    def pair_savings(self, together: np.ndarray, sums: np.ndarray) -> np.ndarray:
        density, n_edges, n_gaps = self.encoding.density, sums[0], together - sums[0]
        prior = _EDGE_STRENGTH * density, _EDGE_STRENGTH * (1 - density)
        noise = n_edges * math.log(density) + n_gaps * math.log1p(-density)
        presence = _log_beta_binomial(n_edges, n_gaps, *prior) - noise
        return presence + self._evidence(self.encoding.edges, sums)

    def shuffle_code(self, alignment: Alignment) -> float:
        """The cost of the correspondences: log(m! / k!) a graph, less the credit for twins."""
        graphs = alignment.graphs
        shuffles = gammaln(graphs.sizes + 1) - gammaln(alignment.external_counts + 1)
        return float((shuffles - graphs.twin_credit(alignment.places)).sum())

    @staticmethod
    def external_code(n_external: np.ndarray, n_graphs: int) -> np.ndarray:
        """The cost of saying how many external nodes each graph has."""
        return -_log_beta_binomial(n_external, n_graphs, 0.5, 0.5)

    @staticmethod
    def _cells(attributes: Attributes, probability: np.ndarray, sums: np.ndarray) -> np.ndarray:
        cells = np.empty(sums.shape)
        cells[0] = probability
        for family, _, _, rows in attributes.blocks:
            cells[rows] = family.posterior(sums[0], sums[rows])
        return cells

    @staticmethod
    def _evidence(attributes: Attributes, sums: np.ndarray) -> np.ndarray:
        total = np.zeros(sums.shape[1])
        seen = sums[0].nonzero()[0]
        sums = sums[:, seen]
        for family, _, _, rows in attributes.blocks:
            total[seen] += family.evidence(sums[0], sums[rows]).sum(axis=0)
        return total


PRIORS: dict[str, type[Prior]] = {"conjugate": Conjugate, "jeffreys": Jeffreys}


def _log_beta_binomial(
    hits: np.ndarray, misses: np.ndarray | int, a: float, b: float
) -> np.ndarray:
    """The probability of one particular sequence of trials under a Beta(a, b) prior."""
    return gammaln(hits + a) + gammaln(misses + b) - gammaln(hits + misses + (a + b)) - betaln(a, b)


def _held(probability: np.ndarray | float) -> np.ndarray:
    return np.clip(probability, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)


def _upper_cells(n: int) -> np.ndarray:
    first, second = np.triu_indices(n, 1)
    return first * n + second
