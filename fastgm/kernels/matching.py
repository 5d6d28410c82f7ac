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
    Search,
    Terms,
)
from fastgm.kernels.beliefs import Beliefs, propagate
from fastgm.kernels.compile import kernel
from fastgm.kernels.energy import Graduated, graduate
from fastgm.kernels.moves import TOLERANCE, Board, adopt, clear, climb, exact_score, list_neighbours
from fastgm.kernels.perturbation import perturb, seed_stream
from fastgm.kernels.rounding import place_sure_nodes, place_the_rest
from fastgm.kernels.tables import leave_out
from fastgm.kernels.team import Team, take_job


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
    team: Team,
    places: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Write each graph's correspondence to `places`, and its `exact_score` to `scores`.

    The matcher whose work arrays are None is not compiled. If `own` has entries, `terms` is
    scratch and each graph meets the model without its own statistics. A `team` of several threads
    takes one graph only.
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

        board = Board(terms.gap, terms.edge, edges, *blank[3:])
        while take_job(team, 1):
            list_neighbours(board, graph.ends, m)
            clear(board, terms, graph)
        if effort.n_rounds > 0 and m > 0 and n > 0:
            if beliefs is not None:
                propagate(terms, pairs, graph, board, beliefs, team, search.belief)
            if graduated is not None:
                graduate(terms, graph, graduated, effort.n_rounds, search.belief)
            place_sure_nodes(board, search, team, m)
            if not team.leads:
                return
            place_the_rest(board, search, m)
            climb(board, search.everyone[:m])
            # Seeded by the graph alone, so that its company and the threads change nothing.
            seed_stream(search, 7919 * m + len(graph.ends))
            perturb(board, search, m, effort.patience)
        _keep_best(board, search, place, effort.warm)
        scores[index] = exact_score(board, terms, graph)


@kernel(inner=True)
def _keep_best(board: Board, search: Search, place: np.ndarray, warm: bool) -> None:
    """Choose among the board, no match at all and, if `warm`, the climb from `place`."""
    best, best_score = search.best[: len(place)], max(board.score[0], 0.0)
    for h in range(len(place)):
        best[h] = board.place[h] if best_score > 0 else EXTERNAL
    if warm:
        adopt(board, place)
        climb(board, search.everyone[: len(place)])
    # On a tie the given correspondence stays, so that EM can settle.
    if not (warm and board.score[0] >= best_score - TOLERANCE):
        adopt(board, best)
    for h in range(len(place)):
        place[h] = board.place[h]
