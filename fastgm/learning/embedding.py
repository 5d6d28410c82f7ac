"""Aligned graphs as rows of equal length."""

from collections.abc import Sequence

import numpy as np

from fastgm.graph import Graph
from fastgm.kernels.arrays import EXTERNAL
from fastgm.learning.attributes import gather
from fastgm.learning.batch import Batch
from fastgm.learning.limits import check_memory
from fastgm.learning.parameters import Parameters


def embed(
    model: Parameters, graphs: Sequence[Graph], batch: Batch, places: np.ndarray
) -> np.ndarray:
    """Node presence, edge presence, node features, then weights; the last two NaN if unobserved."""
    n, encoding = model.n_nodes, model.encoding
    check_memory(16 * len(batch) * len(column_names(model)), f"A table of {len(batch)} graphs")
    low, high = np.sort(places[batch.flat_ends], axis=0)
    pair = np.where(low == EXTERNAL, EXTERNAL, low * (2 * n - low - 3) // 2 + high - 1)
    presence, values = [], []
    for role, attributes, n_cells, cell, owner in (
        ("node_features", encoding.nodes, n, places, batch.graph_of_node),
        ("weights", encoding.edges, n * (n - 1) // 2, pair, batch.graph_of_edge),
    ):
        matched = cell != EXTERNAL
        presence.append(np.zeros((len(batch), n_cells)))
        presence[-1][owner[matched], cell[matched]] = 1
        if names := attributes.names.get(role):
            table = np.full((len(batch), n_cells, len(names)), np.nan)
            table[owner[matched], cell[matched]] = gather(graphs, role, names)[matched]
            values.append(table.reshape(len(batch), -1))
    return np.hstack(presence + values)


def column_names(model: Parameters) -> list[str]:
    nodes = [f"node_{i}" for i in range(model.n_nodes)]
    edges = [f"edge_{i}_{j}" for i in range(model.n_nodes) for j in range(i + 1, model.n_nodes)]
    features = model.encoding.nodes.names.get("node_features", ())
    weights = model.encoding.edges.names.get("weights", ())
    return [
        *nodes,
        *edges,
        *(f"{node}_{name}" for node in nodes for name in features),
        *(f"{edge}_{name}" for edge in edges for name in weights),
    ]
