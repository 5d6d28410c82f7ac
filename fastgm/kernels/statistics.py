"""Sums over aligned graphs: all that the M-step and the message length need."""

import numpy as np

from fastgm.kernels.arrays import EXTERNAL, Packed
from fastgm.kernels.compile import kernel


@kernel
def accumulate(
    graphs: Packed, places: np.ndarray, node: np.ndarray, together: np.ndarray, edge: np.ndarray
) -> None:
    """Add the graphs' statistics to the model's cells.

    `node` is (statistics, n) and `edge` is (statistics, n, n). ``together[i, j]`` counts the
    graphs that show both nodes: the paper's a_ij. A pair is added at [i, j] or at [j, i], so the
    caller adds the transposes.
    """
    for index in range(len(graphs.node_start) - 1):
        first, last = graphs.node_start[index], graphs.node_start[index + 1]
        place = places[first:last]
        for h in range(len(place)):
            i = place[h]
            if i == EXTERNAL:
                continue
            for term in range(graphs.nodes.value.shape[1]):
                node[graphs.nodes.column[first + h, term], i] += graphs.nodes.value[first + h, term]
            for j in place[:h]:
                if j != EXTERNAL:
                    together[i, j] += 1
        for row in range(graphs.edge_start[index], graphs.edge_start[index + 1]):
            i, j = place[graphs.ends[row, 0]], place[graphs.ends[row, 1]]
            if i != EXTERNAL and j != EXTERNAL:
                for term in range(graphs.edges.value.shape[1]):
                    edge[graphs.edges.column[row, term], i, j] += graphs.edges.value[row, term]
