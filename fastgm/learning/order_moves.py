"""Moves that change a model's size: births, deaths and merges of model nodes."""

import math
from collections.abc import Iterator

import numpy as np

from fastgm.kernels.arrays import EXTERNAL
from fastgm.learning.alignment import Alignment
from fastgm.learning.priors import Conjugate

_MERGE_OVERLAP = 0.2  # of the rarer node's graphs may show both nodes
_MERGE_CELLS = 200_000  # how many pair cells one look for merges may evaluate


def newborns(alignment: Alignment, n_wanted: int, rng: np.random.Generator) -> np.ndarray:
    """External nodes to promote. Those of one graph come together, since they are distinct."""
    rows = np.flatnonzero(alignment.places == EXTERNAL)
    counts = alignment.external_counts
    turn = rng.exponential(size=len(counts)) / np.maximum(counts, 1)
    order = turn[alignment.graphs.graph_of_node[rows]].argsort(kind="stable")
    return rows[order[:n_wanted]]


def weakest_first(
    prior: Conjugate, alignment: Alignment, spared: np.ndarray
) -> Iterator[tuple[int, float]]:
    """Model nodes in order of removal, each with the nats that its removal would then cost."""
    graphs, n = alignment.graphs, alignment.n_nodes
    node, pair = prior.savings(alignment)
    savings = np.where(spared, np.inf, node + pair.sum(axis=1))
    shown = alignment.shown
    counts, external = alignment.counts, alignment.external_counts.astype(float)
    for _ in range(n - int(spared.sum())):
        # The node's graph nodes would need the external code, but no longer a place in the order.
        before = prior.external_code(external.sum(), len(graphs))
        after = prior.external_code(external.sum() + counts, len(graphs))
        worth = savings + after - before - np.log1p(external) @ shown
        weakest = int(worth.argmin())
        yield weakest, float(worth[weakest]) - 2 * math.log1p(1 / n)
        savings -= pair[weakest]
        savings[weakest] = np.inf
        external += shown[:, weakest]


def promising_merges(prior: Conjugate, alignment: Alignment) -> list[tuple[int, int]]:
    """Disjoint pairs (kept, lost) of nodes that seldom appear together and would gain as one."""
    n, sums, counts = alignment.n_nodes, alignment.statistics, alignment.counts
    together = sums.together.reshape(n, n)
    rank = counts.argsort(kind="stable").argsort()
    kept, lost = ((together <= _MERGE_OVERLAP * counts) & (rank[:, None] > rank)).nonzero()
    if not len(kept):
        return []
    edge = sums.edge.reshape(-1, n, n)
    if len(kept) * n > _MERGE_CELLS:
        rates = edge[0] / np.maximum(counts, 1)[:, None]
        alike = np.argsort(-(rates @ rates.T)[kept, lost], kind="stable")[: _MERGE_CELLS // n]
        kept, lost = kept[alike], lost[alike]

    node, pair = prior.savings(alignment)
    apart = node + pair.sum(axis=1)
    node_sums = sums.node[:, kept] + sums.node[:, lost]
    edge_sums = (edge[:, kept] + edge[:, lost]).reshape(len(edge), -1)
    merged_pairs = prior.pair_savings((together[kept] + together[lost]).ravel(), edge_sums)
    n_graphs = np.maximum(len(alignment.graphs), node_sums[0])
    merged = prior.node_savings(n_graphs, node_sums) + merged_pairs.reshape(-1, n).sum(axis=1)
    gain = merged - apart[kept] - apart[lost]

    merges, used = [], set[int]()
    for candidate in np.argsort(-gain, kind="stable")[: int((gain > 0).sum())]:
        nodes = int(kept[candidate]), int(lost[candidate])
        if used.isdisjoint(nodes):
            merges.append(nodes)
            used.update(nodes)
    return merges
