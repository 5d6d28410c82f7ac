"""The kernels' work arrays: allocated once for a run of graphs, never for each match."""

import numpy as np

from fastgm.kernels.arrays import Terms
from fastgm.kernels.energy import Graduated, Ratios, Slopes
from fastgm.kernels.messages import LANES, Beliefs
from fastgm.kernels.moves import Board
from fastgm.kernels.search import Search
from fastgm.learning.batch import Batch
from fastgm.learning.limits import check_memory

MAX_DEGREE = 6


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
        gain=np.empty((m, n)),
        gap_gain=np.empty(n),
        log_count=np.log(np.maximum(np.arange(m + 2), 1)) * shuffles,
        link=np.empty(m, np.int64),
        tally=np.empty(2),
    )


def search(m: int, n: int) -> Search:
    return Search(
        odds=np.empty((m, n), np.float32),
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
    width, edge_width = _padded(m), _padded(min(n_edges, MAX_DEGREE * m))
    n_floats = (n_pairs + 4 * n) * edge_width + 3 * n * width
    check_memory(4 * n_floats, f"Matching {m} nodes and {n_edges} edges to a model of {n} nodes")
    return Beliefs(
        unary=_aligned(n, width),
        logit=_aligned(n, width),
        belief=_aligned(n, width),
        external=_aligned(width),
        table=_aligned(n_pairs, edge_width),
        message=_aligned(n, 2, edge_width),
        cavity=_aligned(n, 2, edge_width),
        statistics=_aligned(len(terms.edge), edge_width),
        order=np.empty(n_edges, np.int64),
        ends=np.empty((2, n_edges), np.uint32),
        degree=np.empty(m, np.int64),
        price=_aligned(n),
        by_arc=_aligned(4, 2, edge_width),
        by_graph_node=_aligned(4, width),
        by_model_node=_aligned(2, n),
        max_degree=MAX_DEGREE,
    )


def graduated(terms: Terms, m: int, n_edges: int) -> Graduated:
    n = len(terms.absent)
    return Graduated(
        ratios(np.empty((n_edges, 2), np.uint32), m, n),
        slopes(m, n),
        statistics=np.empty((len(terms.edge), n_edges)),
        every_edge=np.arange(n_edges),
        matched=np.empty((m, n)),
        by_graph_node=np.empty((2, m)),
        by_model_node=np.empty((2, n)),
    )


def ratios(ends: np.ndarray, m: int, n: int) -> Ratios:
    n_pairs = n * (n - 1) // 2
    check_memory(8 * n_pairs * len(ends), f"The paper's tables for {len(ends)} edges and {n} nodes")
    return Ratios(ends, np.empty((m, n)), np.empty((n, n)), np.empty((n_pairs, len(ends))))


def slopes(m: int, n: int) -> Slopes:
    return Slopes(
        np.empty((m, n)), np.empty(n), np.empty((m, n)), np.empty((m, m), bool), np.empty(n)
    )


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _aligned(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)
