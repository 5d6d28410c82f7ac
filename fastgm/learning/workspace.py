"""The kernels' work arrays: allocated once for a run of graphs, never for each match."""

from collections.abc import Sequence

import numpy as np

from fastgm.graph import Graph
from fastgm.kernels.arrays import Search, Terms
from fastgm.kernels.beliefs import Beliefs
from fastgm.kernels.energy import Graduated, Ratios, Slopes
from fastgm.kernels.lanes import SINGLES, padded, rows
from fastgm.kernels.messages import Messages, Tile
from fastgm.kernels.moves import Board
from fastgm.learning.batch import Batch, Encoding
from fastgm.learning.limits import check_memory

_MOST_MESSAGES, _FEWEST_MESSAGES = 10, 3  # a node; dense models get few, to keep a round short
_TABLE_BUDGET = 32e6  # entries a round
_KEPT_ENTRIES = 250_000  # beyond the cache, working a table out is faster than reading it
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
        belief=_singles(padded(m), n),
        odds=_singles(m, n),
        everyone=np.arange(m),
        patch=np.empty(m, np.int64),
        in_patch=np.zeros(m, bool),
        promise=np.empty(m),
        doubt=np.empty(m),
        best=np.empty(m, np.int64),
        random=np.empty(1, np.int64),
    )


def beliefs(terms: Terms, n_pairs: int, m: int, n_edges: int, n_rounds: int) -> Beliefs:
    n = len(terms.absent)
    n_slots, n_blocks = padded(min(n_edges, _max_degree(n, n_pairs) * m)), padded(m) // SINGLES
    check_memory(
        _belief_bytes(n, n_pairs, m, n_edges),
        f"Matching {m} nodes and {n_edges} edges to a model of {n} nodes",
    )
    apart, unary, mass = _singles(3, padded(m), n)
    messages = Messages(
        along=_singles(2, n_slots, n),
        apart=apart,
        gap=_singles(n_pairs),
        natural=np.empty((n_pairs, len(terms.edge) + 1), np.float32),
        chosen=np.empty(n_slots, np.int64),
        slot=np.empty(n_edges, np.int64),
        degree=np.empty(m, np.int64),
        n_chosen=np.empty(1, np.int64),
        max_degree=_max_degree(n, n_pairs),
    )
    (external, row_scale), by_model_node = _singles(2, m), _singles(4 + n_blocks, n)
    return Beliefs(
        messages,
        tile(terms, n_pairs, n_slots // SINGLES if n_slots * n_pairs < _KEPT_ENTRIES else 1),
        unary,
        mass,
        external,
        row_scale,
        column_scale=by_model_node[0],
        price=by_model_node[1],
        everyone=by_model_node[2],
        absent=by_model_node[3],
        block_sums=by_model_node[4:],
        changes=np.empty((n_rounds + 1, n_blocks)),
    )


def tile(terms: Terms, n_pairs: int, n_tables: int = 1) -> Tile:
    n = len(terms.absent)
    incoming, outgoing = _singles(2, 2, padded(n), SINGLES)
    outgoing[:, n:] = 1
    by_lane = _singles(2 + len(terms.edge), SINGLES)
    tables = _singles(n_tables, n_pairs, SINGLES)
    return Tile(tables, _singles(SINGLES, n), incoming, outgoing, by_lane[:2], by_lane[2:])


def graduated(terms: Terms, m: int, n_edges: int) -> Graduated:
    n = len(terms.absent)
    return Graduated(
        ratios(np.empty((n_edges, 2), np.uint32), m, n),
        slopes(m, n, n_edges),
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


def slopes(m: int, n: int, n_edges: int) -> Slopes:
    return Slopes(
        matched=np.empty((m, n)),
        absent=np.empty(n),
        apart=np.empty((m, n)),
        linked=np.empty((m, m), bool),
        present=np.empty(n),
        at_nodes=rows(3, n, max(m, 1)),
        at_ends=rows(4, n, n_edges),
    )


def _max_degree(n: int, n_pairs: int) -> int:
    return int(min(max(_TABLE_BUDGET / (n * n_pairs + 1), _FEWEST_MESSAGES), _MOST_MESSAGES))


def _belief_bytes(n: int, n_pairs: int, m: int, n_edges: int) -> int:
    return 4 * (2 * n * min(n_edges, _max_degree(n, n_pairs) * m) + 7 * n * m + 32 * n_pairs)


def _singles(*shape: int) -> np.ndarray:
    return rows(*shape, dtype=np.float32)
