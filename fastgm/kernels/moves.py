"""A correspondence with its table of gains, and the moves that climb the exact score."""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.arrays import EXTERNAL, Elements, GraphView, Terms
from fastgm.kernels.compile import kernel
from fastgm.kernels.tables import edge_gain, node_table

TOLERANCE = 1e-7  # smaller gains are rounding
SCORE, N_EXTERNAL = 0, 1  # the entries of `Board.tally`
_MAX_SWEEPS = 50  # rounding on absurd weights must not climb for ever


class Board(NamedTuple):
    """A correspondence in progress, for up to m graph nodes and n model nodes.

    Putting an external node h on a free model node i gains ``gain[h, i] + gap_gain[i]``.
    """

    gap: np.ndarray  # of the model's Terms
    edge: np.ndarray
    edges: Elements  # of the graph
    start: np.ndarray  # (m + 1,), into `neighbour` and `via`
    neighbour: np.ndarray
    via: np.ndarray  # the edge that leads to each neighbour
    place: np.ndarray  # (m,), the model node of each graph node
    holder: np.ndarray  # (n,), the reverse
    gain: np.ndarray  # (m, n), U plus what the edges to placed neighbours add
    gap_gain: np.ndarray  # (n,), the gap terms with all filled model nodes
    log_count: np.ndarray  # log 0, log 1, ..., or zeros if the score has no log k!
    link: np.ndarray  # (m,), scratch: the edge to the node in hand
    tally: np.ndarray  # (2,)


@kernel(inner=True)
def list_neighbours(board: Board, ends: np.ndarray, m: int) -> None:
    for h in range(m + 1):
        board.start[h] = 0
    for edge in range(len(ends)):
        board.start[ends[edge, 0]] += 1
        board.start[ends[edge, 1]] += 1
    for h in range(m):
        board.start[h + 1] += board.start[h]
        board.link[h] = -1
    for edge in range(len(ends)):
        for side in range(2):
            h = ends[edge, side]
            board.start[h] -= 1
            board.neighbour[board.start[h]], board.via[board.start[h]] = ends[edge, 1 - side], edge


@kernel(inner=True)
def clear(board: Board, terms: Terms, graph: GraphView) -> None:
    """Make every node external; scores count from there."""
    m = len(graph.nodes.value)
    node_table(terms, graph.nodes, board.gain)
    for h in range(m):
        board.place[h] = EXTERNAL
    for i in range(len(board.holder)):
        board.holder[i], board.gap_gain[i] = EXTERNAL, 0
    board.tally[SCORE], board.tally[N_EXTERNAL] = 0, m


@kernel(inner=True, reorder=True)
def toggle(board: Board, h: int, i: int) -> None:
    """Put an external node h on the free model node i or, if it is there, take it off."""
    n, n_external = len(board.holder), int(board.tally[N_EXTERNAL])
    value = board.gain[h, i] + board.gap_gain[i]
    if board.place[h] == i:
        sign = -1.0
        board.place[h] = board.holder[i] = EXTERNAL
        board.tally[SCORE] += board.log_count[n_external + 1] - value
    else:
        sign = 1.0
        board.place[h], board.holder[i] = i, h
        board.tally[SCORE] += value - board.log_count[n_external]
    board.tally[N_EXTERNAL] -= sign
    for j in range(n):
        board.gap_gain[j] += sign * board.gap[i, j]
    for entry in range(board.start[h], board.start[h + 1]):
        gain, edge = board.gain[board.neighbour[entry]], board.via[entry]
        for term in range(board.edges.value.shape[1]):
            natural = board.edge[board.edges.column[edge, term], i]
            weight = sign * board.edges.value[edge, term]
            for j in range(n):
                gain[j] += weight * natural[j]


@kernel(inner=True)
def adopt(board: Board, wanted: np.ndarray) -> None:
    """Change the correspondence to `wanted`."""
    for h in range(len(wanted)):
        if board.place[h] != wanted[h] and board.place[h] != EXTERNAL:
            toggle(board, h, board.place[h])
    for h in range(len(wanted)):
        if board.place[h] != wanted[h]:
            toggle(board, h, wanted[h])


@kernel(inner=True)
def climb(board: Board, nodes: np.ndarray) -> None:
    """Make each listed node's best swap, move, insertion or removal until none gains."""
    since_gain, position = 0, 0
    for _ in range(_MAX_SWEEPS * len(nodes)):
        h = nodes[position]
        position = position + 1 if position + 1 < len(nodes) else 0
        source = board.place[h]
        target, displaced_to = _best_move(board, h)
        if target == source:
            since_gain += 1
            if since_gain == len(nodes):
                return
            continue
        since_gain = 0
        displaced = EXTERNAL if target == EXTERNAL else board.holder[target]
        for node, i in ((h, source), (displaced, target), (h, target), (displaced, displaced_to)):
            if node != EXTERNAL and i != EXTERNAL:
                toggle(board, node, i)


@kernel(inner=True)
def _best_move(board: Board, h: int) -> tuple[int, int]:
    """Where h should go, and where the node that is there should go."""
    gain, source = board.gain[h], board.place[h]
    n_external = int(board.tally[N_EXTERNAL])
    best, target, displaced_to = TOLERANCE, source, EXTERNAL
    if source == EXTERNAL:
        for i in range(len(board.holder)):
            k = board.holder[i]
            rival = board.log_count[n_external] - board.gap_gain[i] if k < 0 else board.gain[k, i]
            if gain[i] - rival > best:
                best, target = gain[i] - rival, i
        return target, displaced_to

    here = gain[source] + board.gap_gain[source]
    removal = board.log_count[n_external + 1] - here
    if removal > best:
        best, target = removal, EXTERNAL
    for entry in range(board.start[h], board.start[h + 1]):
        board.link[board.neighbour[entry]] = board.via[entry]
    for i in range(len(board.holder)):
        k = board.holder[i]
        if k == EXTERNAL:
            move = gain[i] + board.gap_gain[i] - board.gap[source, i] - here
            if move > best:
                best, target, displaced_to = move, i, EXTERNAL
        # A swap of non-neighbours that h does not want is left for the other node to find.
        elif gain[i] > gain[source] or board.link[k] >= 0:
            edge = board.link[k]
            shared = 0.0 if edge < 0 else edge_gain(board.edge, board.edges, edge, source, i)
            takeover = gain[i] - board.gain[k, i] + shared
            swap = takeover + board.gain[k, source] - gain[source] + shared
            if swap > best:
                best, target, displaced_to = swap, i, source
            if takeover + removal > best:
                best, target, displaced_to = takeover + removal, i, EXTERNAL
    for entry in range(board.start[h], board.start[h + 1]):
        board.link[board.neighbour[entry]] = -1
    return target, displaced_to
