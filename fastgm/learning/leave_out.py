"""The model as each graph would meet it had it not been in the sample.

Matched against its own statistics, a graph would only confirm its early mistakes.
"""

from dataclasses import dataclass

import numpy as np

from fastgm.kernels.arrays import EXTERNAL, Elements, LeaveOut, Terms
from fastgm.learning.alignment import Alignment, Statistics
from fastgm.learning.batch import Batch
from fastgm.learning.parameters import Parameters, as_square
from fastgm.learning.priors import Prior


@dataclass(frozen=True)
class Sample:
    """The sums of an alignment, from which any of its graphs can be taken out."""

    prior: Prior
    sums: Statistics
    n_graphs: int

    @classmethod
    def of(cls, prior: Prior, alignment: Alignment) -> "Sample":
        return cls(prior, alignment.statistics, len(alignment.graphs))

    def without(self, model: Parameters, graphs: Batch, places: np.ndarray) -> LeaveOut:
        """The terms that change when each of `graphs`, at `places`, is left out in turn."""
        prior, sums, n, packed = self.prior, self.sums, model.n_nodes, graphs.packed
        # Columns: every node where it is not shown, then the cell that each graph node fills.
        own = _less_own(sums.node, places, packed.nodes, places != EXTERNAL)
        cells = prior.node_cells(self.n_graphs - 1, np.hstack((sums.node, own)))
        absent, node = model.node_terms(cells)
        shown = np.zeros(n + 1)
        shown[places] = absent[n:]

        # Columns: every pair where it has no edge, then the cell that each graph edge fills.
        first, second = places[graphs.flat_ends]
        matched = (first != EXTERNAL) & (second != EXTERNAL)
        filled = (first * n + second) * matched
        edge_sums = np.hstack((sums.edge, _less_own(sums.edge, filled, packed.edges, matched)))
        together = np.concatenate((sums.together, sums.together[filled])) - 1
        gap, edge = model.edge_terms(
            prior.edge_cells(np.maximum(together, edge_sums[0]), edge_sums)
        )
        return LeaveOut(
            model.terms,
            np.array((absent[:n], shown[:n])),
            node[0, :n].copy(),
            as_square(np.array((gap[: n * n], edge[0, : n * n])), n),
            np.ascontiguousarray(node[:, n:]),
            np.vstack((edge[:, n * n :], gap[n * n :])),
        )


def nothing_left_out(terms: Terms) -> LeaveOut:
    empty = np.empty((0, 0))
    return LeaveOut(terms, empty, np.empty(0), np.empty((0, 0, 0)), empty, empty)


def _less_own(
    sums: np.ndarray, cell: np.ndarray, elements: Elements, matched: np.ndarray
) -> np.ndarray:
    rest = sums.take(cell, axis=1)
    rest[elements.column.T, np.arange(len(cell))] -= elements.value.T * matched
    return rest
