"""The kernels' work arrays: allocated once for a run of graphs, never for each match."""

from collections.abc import Sequence

import numpy as np

from fastgm.graph import Graph
from fastgm.kernels.arrays import Terms
from fastgm.kernels.energy import Graduated, Ratios, Slopes
from fastgm.kernels.lanes import rows
from fastgm.kernels.messages import Beliefs
from fastgm.kernels.moves import Board
from fastgm.kernels.search import Search
from fastgm.learning.batch import Batch, Encoding
from fastgm.learning.limits import check_memory

_MOST_MESSAGES, _FEWEST_MESSAGES = 10, 3  # a node; dense models get few, to keep the tables small
_TABLE_BUDGET = 32e6  # entries
_COPIES_OF_CELLS = 12  # sums, parameters, terms and their temporaries


def check_fit_memory(
    graphs: Sequence[Graph], encoding: Encoding, n_nodes: int | None, matcher: str
) -> None:
    """Refuse a fit whose model, as large as its largest graph, would not fit in memory."""
    m, n_edges = max(graph.n_nodes for graph in graphs), max(graph.n_edges for graph in graphs)
    n = max(m, n_nodes or 0)
    tables = _belief_bytes(n, n_edges, m, n_edges) if matcher == "belief" else 4 * n * n * n_edges
    cells = _COPIES_OF_CELLS * 8 * (encoding.edges.width * n + encoding.nodes.width) * n
    check_memory(tables + cells, f"Fitting graphs of up to {m} nodes and {n_edges} edges")


def board(terms: Terms, graphs: Batch, m: int, n_edges: int, shuffles: bool) -> Board:
    n = len(terms.absent)
    return Board(
        terms.gap,
        terms.edge,
        graphs.packed.edges,
        start=np.empty(m + 1, np.int64),
        neighbour=np.empty(2 * n_edges, np.uint32),
        via=np.empty(2 * n_edges, np.uint32),
        place=np.empty(m, np.int64),
        holder=np.empty(n, np.int64),
        gain=rows(m, n),
        gap_gain=rows(n),
        log_count=np.log(np.maximum(np.arange(m + 2), 1)) * shuffles,
        last_neighbour=np.empty(m, np.int64),
        rivals=np.empty(n, np.int64),
        free=np.empty(n, np.uint32),
        free_slot=np.empty(n, np.uint32),
        counts=np.empty(2, np.int64),
        score=np.empty(1),
    )


def search(m: int, n: int) -> Search:
    return Search(
        belief=_singles(m, n),
        odds=_singles(m, n),
        everyone=np.arange(m),
        patch=np.empty(m, np.int64),
        in_patch=np.zeros(m, bool),
        promise=np.empty(m),
        doubt=np.empty(m),
        best=np.empty(m, np.int64),
        random=np.empty(1, np.int64),
    )


def beliefs(terms: Terms, n_pairs: int, m: int, n_edges: int) -> Beliefs:
    n = len(terms.absent)
    n_chosen = min(n_edges, _max_degree(n, n_pairs) * m)
    check_memory(
        _belief_bytes(n, n_pairs, m, n_edges),
        f"Matching {m} nodes and {n_edges} edges to a model of {n} nodes",
    )
    return Beliefs(
        unary=_singles(n, m),
        logit=_singles(n, m),
        belief=_singles(n, m),
        external=_singles(m),
        table=_singles(n_pairs, n_chosen),
        gap=_singles(n_pairs),
        message=_singles(n, 2, n_chosen),
        cavity=_singles(n, 2, n_chosen),
        inside=_singles(2, n_chosen),
        outside=_singles(2, n_chosen),
        log_message=_singles(2, n_chosen),
        log_apart=_singles(m),
        statistics=_singles(len(terms.edge), n_chosen),
        order=np.empty(n_edges, np.int64),
        ends=rows(2, n_edges, dtype=np.uint32),
        degree=np.empty(m, np.int64),
        price=_singles(n),
        by_graph_node=_singles(3, m),
        by_model_node=_singles(2, n),
        max_degree=_max_degree(n, n_pairs),
    )


def graduated(terms: Terms, m: int, n_edges: int) -> Graduated:
    n = len(terms.absent)
    return Graduated(
        ratios(np.empty((n_edges, 2), np.uint32), m, n),
        slopes(m, n),
        statistics=rows(len(terms.edge), n_edges),
        every_edge=np.arange(n_edges),
        matched=np.empty((m, n)),
        by_graph_node=np.empty((2, m)),
        by_model_node=np.empty((2, n)),
    )


def ratios(ends: np.ndarray, m: int, n: int) -> Ratios:
    n_pairs = n * (n - 1) // 2
    check_memory(8 * n_pairs * len(ends), f"The paper's tables for {len(ends)} edges and {n} nodes")
    return Ratios(ends, rows(m, n), np.empty((n, n)), rows(n_pairs, len(ends)))


def slopes(m: int, n: int) -> Slopes:
    return Slopes(
        np.empty((m, n)), np.empty(n), np.empty((m, n)), np.empty((m, m), bool), np.empty(n)
    )


def _max_degree(n: int, n_pairs: int) -> int:
    return int(min(max(_TABLE_BUDGET / (n * n_pairs + 1), _FEWEST_MESSAGES), _MOST_MESSAGES))


def _belief_bytes(n: int, n_pairs: int, m: int, n_edges: int) -> int:
    return 4 * ((n_pairs + 4 * n) * min(n_edges, _max_degree(n, n_pairs) * m) + 7 * n * m)


def _singles(*shape: int) -> np.ndarray:
    return rows(*shape, dtype=np.float32)
