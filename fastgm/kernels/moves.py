"""A correspondence with its table of gains, and the moves that climb the exact score."""

import math
from typing import NamedTuple

import numpy as np

from fastgm.kernels.arrays import EXTERNAL, Elements, GraphView, Terms
from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import DOUBLES, largest, load, store
from fastgm.kernels.tables import edge_gain, node_table

TOLERANCE = 1e-7  # smaller gains are rounding
N_EXTERNAL, N_FREE = 0, 1  # the entries of `Board.counts`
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
    last_neighbour: np.ndarray  # (m,), scratch: marks the neighbours of the node in hand
    rivals: np.ndarray  # (n,), scratch
    free: np.ndarray  # (n,), the free model nodes, then the others
    free_slot: np.ndarray  # (n,), where each is in that list
    counts: np.ndarray  # (2,)
    score: np.ndarray  # (1,)


@kernel(inner=True)
def list_neighbours(board: Board, ends: np.ndarray, m: int) -> None:
    for h in range(m + 1):
        board.start[h] = 0
    for edge in range(len(ends)):
        board.start[ends[edge, 0]] += 1
        board.start[ends[edge, 1]] += 1
    for h in range(m):
        board.start[h + 1] += board.start[h]
        board.last_neighbour[h] = EXTERNAL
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
        board.free[i] = board.free_slot[i] = i
    board.counts[N_EXTERNAL], board.counts[N_FREE], board.score[0] = m, len(board.holder), 0


@kernel(inner=True)
def toggle(board: Board, h: int, i: int) -> None:
    """Put an external node h on the free model node i or, if it is there, take it off."""
    sign = -1 if board.place[h] == i else 1
    board.score[0] += sign * (board.gain[h, i] + board.gap_gain[i])
    book(board, h, i, sign)
    update_gains(board, h, i, sign, 0, len(board.holder))


@kernel(inner=True)
def book(board: Board, h: int, i: int, sign: int) -> None:
    """The part of `toggle` that does not involve the gains."""
    n_external, n_free = board.counts[N_EXTERNAL], board.counts[N_FREE]
    if sign < 0:
        boundary, board.place[h], board.holder[i] = n_free, EXTERNAL, EXTERNAL
        board.score[0] += board.log_count[n_external + 1]
    else:
        boundary, board.place[h], board.holder[i] = n_free - 1, i, h
        board.score[0] -= board.log_count[n_external]
    board.counts[N_EXTERNAL], board.counts[N_FREE] = n_external - sign, n_free - sign
    other, slot = board.free[boundary], board.free_slot[i]
    board.free[slot], board.free_slot[other] = other, slot
    board.free[boundary], board.free_slot[i] = i, boundary


@kernel(inner=True)
def update_gains(board: Board, h: int, i: int, sign: int, first: int, last: int) -> None:
    """Tell the model nodes from `first` to `last` that h has come to i, or has left it."""
    for j in range(first, last, DOUBLES):
        store(load(board.gap_gain, j) + sign * load(board.gap, i, j), board.gap_gain, j)
    for entry in range(board.start[h], board.start[h + 1]):
        k, edge = board.neighbour[entry], board.via[entry]
        for j in range(first, last, DOUBLES):
            change = load(board.edge, 0, i, j)
            for term in range(1, board.edges.value.shape[1]):
                natural = load(board.edge, board.edges.column[edge, term], i, j)
                change += board.edges.value[edge, term] * natural
            store(load(board.gain, k, j) + sign * change, board.gain, k, j)


@kernel(inner=True)
def exact_score(board: Board, terms: Terms, graph: GraphView) -> float:
    """log(P(g | G, sigma) k! / m!), less the log probability of m external nodes alone.

    The attributes' terms are summed afresh: far-off values leave rounding errors in the gains.
    """
    m, total = len(graph.nodes.value), 0.0
    for i in range(len(terms.absent)):
        total += terms.absent[i]
    for h in range(m):
        i = board.place[h]
        if i != EXTERNAL:
            total += board.gap_gain[i] / 2
            for term in range(graph.nodes.value.shape[1]):
                total += graph.nodes.value[h, term] * terms.node[graph.nodes.column[h, term], i]
    for edge in range(len(graph.ends)):
        i, j = board.place[graph.ends[edge, 0]], board.place[graph.ends[edge, 1]]
        if i != EXTERNAL and j != EXTERNAL:
            total += edge_gain(terms.edge, graph.edges, edge, i, j)
    return total + math.lgamma(board.counts[N_EXTERNAL] + 1.0) - math.lgamma(m + 1.0)


@kernel(inner=True, inline=False)
def adopt(board: Board, wanted: np.ndarray) -> None:
    """Change the correspondence to `wanted`."""
    for h in range(len(wanted)):
        if board.place[h] != wanted[h] and board.place[h] != EXTERNAL:
            toggle(board, h, board.place[h])
    for h in range(len(wanted)):
        if board.place[h] != wanted[h]:
            toggle(board, h, wanted[h])


@kernel(inner=True, inline=False)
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
    n, n_external, n_free = len(board.holder), board.counts[N_EXTERNAL], board.counts[N_FREE]
    best, target, displaced_to = TOLERANCE, source, EXTERNAL
    if source == EXTERNAL:
        for slot in range(n):
            i = board.free[slot]
            if slot < n_free:
                move = gain[i] + board.gap_gain[i] - board.log_count[n_external]
            else:
                move = gain[i] - board.gain[board.holder[i], i]
            if move > best:
                best, target = move, i
        return target, displaced_to

    own = gain[source]
    here = own + board.gap_gain[source]
    removal = board.log_count[n_external + 1] - here
    if removal > best:
        best, target = removal, EXTERNAL
    for slot in range(n_free):
        i = board.free[slot]
        move = gain[i] + board.gap_gain[i] - board.gap[source, i] - here
        if move > best:
            best, target = move, i

    # Rivals: every neighbour, and whoever holds a place that h prefers. A swap that only the other
    # node wants is found when its turn comes.
    first, degree = board.start[h], board.start[h + 1] - board.start[h]
    n_rivals = degree
    for block in range(0, n, DOUBLES):
        for i in range(block, min(block + DOUBLES, n) if largest(load(gain, block)) > own else 0):
            if gain[i] > own:
                board.rivals[n_rivals - degree] = board.holder[i]
                n_rivals += 1
    for rival in range(n_rivals):
        if rival < degree:
            k, edge = np.int64(board.neighbour[first + rival]), board.via[first + rival]
            board.last_neighbour[k] = h
            i = board.place[k]
            if i == EXTERNAL:
                continue
            shared = edge_gain(board.edge, board.edges, edge, source, i)
        else:
            k = board.rivals[rival - degree]
            if k == EXTERNAL or board.last_neighbour[k] == h:
                continue
            i, shared = board.place[k], 0.0
        takeover = gain[i] - board.gain[k, i] + shared
        swap = takeover + board.gain[k, source] - own + shared
        if swap > best:
            best, target, displaced_to = swap, i, source
        if takeover + removal > best:
            best, target, displaced_to = takeover + removal, i, EXTERNAL
    return target, displaced_to
