"""Where to draw the nodes of a graph."""

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph

from fastgm.graph import Graph

_MOST_REFINED = 300  # nodes; each step of the refinement visits all pairs


def node_positions(
    given: ArrayLike | None, n_nodes: int, edges: np.ndarray, lengths: np.ndarray | None
) -> np.ndarray:
    if given is None:
        return _layout(n_nodes, edges, lengths)
    points = np.asarray(given, dtype=float)
    if points.shape != (n_nodes, 2):
        raise ValueError(f"positions has shape {points.shape}: give (x, y) for {n_nodes} nodes.")
    return points


def _layout(n_nodes: int, edges: np.ndarray, lengths: np.ndarray | None) -> np.ndarray:
    """Points whose distances follow the shortest paths, by Kamada and Kawai's method."""
    if n_nodes < 2:
        return np.zeros((n_nodes, 2))
    if lengths is None or not len(edges) or lengths.min() < 0 or lengths.max() == 0:
        lengths = np.ones(len(edges))  # the weights are no lengths
    else:
        lengths = np.maximum(lengths / lengths.max(), 0.2)  # leave room for the nodes
    # Unseen edges tie the components together.
    _, component = csgraph.connected_components(Graph(n_nodes, edges).to_scipy())
    first, *others = np.unique(component, return_index=True)[1]
    ties = [(first, other) for other in others]
    tied = Graph(n_nodes, [*edges, *ties], np.append(lengths, np.ones(len(ties))))
    distance = csgraph.shortest_path(tied.to_scipy())

    # Classical scaling finds the overall form; the noise parts nodes that it puts on one spot.
    squares = distance**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    start = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1]))
    start += np.random.default_rng(0).normal(scale=0.02, size=start.shape)
    if n_nodes > _MOST_REFINED:
        return start
    by_node = {node: dict(enumerate(row)) for node, row in enumerate(distance.tolist())}
    found = nx.kamada_kawai_layout(nx.empty_graph(n_nodes), by_node, dict(enumerate(start)))
    return np.array(list(found.values()))
