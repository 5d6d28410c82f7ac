"""Match a run of graphs to one model."""

import numpy as np

from fastgm.kernels.arrays import (
    EXTERNAL,
    Effort,
    Elements,
    GraphView,
    LeaveOut,
    Packed,
    Pairs,
    Terms,
)
from fastgm.kernels.compile import kernel
from fastgm.kernels.energy import Graduated, graduate
from fastgm.kernels.messages import Beliefs, propagate
from fastgm.kernels.moves import TOLERANCE, Board, adopt, clear, climb, list_neighbours
from fastgm.kernels.search import Search, perturb, round_beliefs, seed_stream
from fastgm.kernels.tables import exact_score, leave_out


@kernel
def match_graphs(
    graphs: Packed,
    terms: Terms,
    pairs: Pairs,
    own: LeaveOut,
    effort: Effort,
    beliefs: Beliefs | None,
    graduated: Graduated | None,
    blank: Board,
    search: Search,
    places: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Write each graph's correspondence to `places`, and its `exact_score` to `scores`.

    The matcher whose work arrays are None is not compiled. If `own` has entries, `terms` is
    scratch and each graph meets the model without its own statistics.
    """
    n = len(terms.absent)
    for index in range(len(scores)):
        first, last = graphs.node_start[index], graphs.node_start[index + 1]
        first_edge, last_edge = graphs.edge_start[index], graphs.edge_start[index + 1]
        m, place = last - first, places[first:last]
        edges = Elements(
            graphs.edges.column[first_edge:last_edge], graphs.edges.value[first_edge:last_edge]
        )
        nodes = Elements(graphs.nodes.column[first:last], graphs.nodes.value[first:last])
        graph = GraphView(graphs.ends[first_edge:last_edge], nodes, edges)
        if len(own.unshown_node):
            leave_out(own, graph.ends, place, (first, first_edge), terms)
        if m == 0 or n == 0:
            scores[index] = exact_score(terms, graph, place)
            continue

        board = Board(terms.gap, terms.edge, edges, *blank[3:])
        list_neighbours(board, graph.ends, m)
        clear(board, terms, graph)
        best_score = 0.0
        if effort.n_rounds > 0:
            if beliefs is not None:
                propagate(terms, pairs, graph, board.gain, beliefs, effort.n_rounds)
                for h in range(m):
                    for i in range(n):
                        search.belief[h, i] = beliefs.belief[i, h]
            if graduated is not None:
                graduate(terms, graph, graduated, effort.n_rounds)
                for h in range(m):
                    for i in range(n):
                        search.belief[h, i] = graduated.matched[h, i]
            round_beliefs(board, search, m)
            climb(board, search.everyone[:m])
            if effort.patience > 0:
                # Seeded by the graph alone, so that its company and the threads change nothing.
                seed_stream(search, 7919 * m + len(graph.ends))
                perturb(board, search, m, effort.patience)
            best_score = max(board.score[0], 0.0)
        for h in range(m):
            search.best[h] = board.place[h] if best_score > 0 else EXTERNAL

        # On a tie the given correspondence stays, so that EM can settle.
        keep_given = False
        if effort.warm:
            adopt(board, place)
            climb(board, search.everyone[:m])
            keep_given = board.score[0] >= best_score - TOLERANCE
        for h in range(m):
            place[h] = board.place[h] if keep_given else search.best[h]
        scores[index] = exact_score(terms, graph, place)
