"""The paper's log P(g | G, sigma), factor by factor."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from fastgm.graph import Graph
from fastgm.kernels.arrays import EXTERNAL
from fastgm.learning.parameters import Parameters


class Factors(NamedTuple):
    """Log probabilities that add up to log P(g | G, sigma)."""

    stop: float  # log(1 - theta_bar)
    node: np.ndarray  # (m,), log theta or log theta_bar
    node_attributes: np.ndarray  # (m,)
    absent: np.ndarray  # (n,), log(1 - theta), or 0 for a model node that is shown
    edge: np.ndarray  # (edges,), log tau or log tau_bar
    edge_attributes: np.ndarray  # (edges,)
    gap: np.ndarray  # (m, m), log(1 - tau) for pairs h < k with no edge, else 0


def log_factors(model: Parameters, graph: Graph, place: np.ndarray) -> Factors:
    encoding, packed = model.encoding, model.encoding.pack([graph]).packed
    nodes, edges = model.all_node_cells, model.all_edge_cells
    cell = model.pair_cells(place[:, None], place)
    edge_cell = cell[tuple(graph.edges.T)]
    unlinked = np.ones(cell.shape)
    unlinked[tuple(graph.edges.T)] = unlinked[tuple(graph.edges.T[::-1])] = 0
    unshown = np.isin(np.arange(model.n_nodes), place, invert=True)
    node_natural = encoding.nodes.natural(nodes[:, place])
    edge_natural = encoding.edges.natural(edges[:, edge_cell])
    return Factors(
        float(xlogy(1, 1 - model.external_prob)),
        xlogy(1, nodes[0, place]),
        encoding.nodes.log_density(node_natural, packed.nodes, np.arange(graph.n_nodes)),
        xlogy(unshown, 1 - model.node[0]),
        xlogy(1, edges[0, edge_cell]),
        encoding.edges.log_density(edge_natural, packed.edges, np.arange(graph.n_edges)),
        xlogy(np.triu(unlinked, 1), 1 - edges[0, cell]),
    )
