"""The paper's observation process."""

import numpy as np

from fastgm.graph import Graph
from fastgm.kernels.arrays import EXTERNAL
from fastgm.learning.parameters import Parameters


def sample_graph(model: Parameters, rng: np.random.Generator) -> tuple[Graph, np.ndarray]:
    """One graph in shuffled node order, and the model node of each of its nodes."""
    n, encoding = model.n_nodes, model.encoding
    n_external = rng.geometric(1 - model.external_prob) - 1
    shown = np.flatnonzero(rng.random(n) < model.node[0])
    place = rng.permutation(np.concatenate((shown, np.full(n_external, EXTERNAL))))
    first, second = np.triu_indices(len(place), 1)
    cell = model.pair_cells(place[first], place[second])
    linked = rng.random(len(cell)) < model.all_edge_cells[0, cell]
    graph = Graph(
        len(place),
        np.column_stack((first[linked], second[linked])),
        attribute_names=encoding.nodes.names | encoding.edges.names,
        **encoding.nodes.sample(model.all_node_cells[:, place], rng),
        **encoding.edges.sample(model.all_edge_cells[:, cell[linked]], rng),
    )
    return graph, place
