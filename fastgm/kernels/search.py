"""From beliefs to a correspondence: greedy rounding, and perturbation to leave local optima."""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.approximate import rough_log
from fastgm.kernels.arrays import EXTERNAL
from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import SINGLES, at_least, load, store
from fastgm.kernels.moves import N_FREE, TOLERANCE, Board, adopt, climb, toggle

_CERTAIN = 1e-3  # beliefs count as no nearer to 0 or 1 than this
_ROUNDING_TRUST = 5.0  # in rounding, the exact gains mostly just break the beliefs' ties
_LEAST_DOUBT = 0.03
_SPREAD = 0.1
# On a few nodes beliefs mislead most and perturbations cost least, so doubt and spread rise.
_SMALL_DOUBT, _SMALL_SPREAD = 400, 100
_LARGEST_PATCH = 8
_MODULUS = 2**31 - 1


class Search(NamedTuple):
    """Work arrays, for up to m graph nodes and n model nodes."""

    belief: np.ndarray  # (m, n), P, padded to whole lanes
    odds: np.ndarray  # (m, n), its log odds
    everyone: np.ndarray  # 0, 1, ..., m - 1
    patch: np.ndarray  # (m,), a list of nodes
    in_patch: np.ndarray  # (m,)
    promise: np.ndarray  # (m,), the worth of each waiting node's best place
    doubt: np.ndarray  # (m,), cumulative
    best: np.ndarray  # (m,), the best correspondence so far
    random: np.ndarray  # (1,), the state of the graph's own random stream


@kernel(inner=True)
def seed_stream(search: Search, seed: int) -> None:
    search.random[0] = 1 + seed % (_MODULUS - 1)
    _uniform(search)


@kernel(inner=True)
def _uniform(search: Search) -> float:
    """Park and Miller's generator: plenty for choosing perturbations."""
    search.random[0] = search.random[0] * 48271 % _MODULUS
    return search.random[0] / _MODULUS


@kernel(inner=True)
def grow(board: Board, search: Search, nodes: np.ndarray, trust: float, bar: float) -> None:
    """Place the listed external nodes, surest first, by exact gain plus `trust` x the log odds.

    The exact gains keep the choices consistent where all beliefs tie, as on a cycle. A node whose
    best place gains no more than `bar` stays external.
    """
    promise = search.promise
    for h in nodes:
        if board.place[h] == EXTERNAL:
            promise[h] = _best_free_place(board, search, h, trust)[1]
    while True:
        h, best = EXTERNAL, -np.inf
        for k in nodes:
            if promise[k] > best:
                h, best = k, promise[k]
        if h == EXTERNAL:
            return
        i, worth = _best_free_place(board, search, h, trust)
        if worth < best - 1:  # its place has gone since: queue it again
            promise[h] = worth
            continue
        promise[h] = -np.inf
        if i == EXTERNAL or max(worth, board.gain[h, i] + board.gap_gain[i]) <= bar:
            continue
        toggle(board, h, i)
        for entry in range(board.start[h], board.start[h + 1]):
            k = board.neighbour[entry]
            if board.place[k] == EXTERNAL and search.in_patch[k]:
                promise[k] = _best_free_place(board, search, k, trust)[1]


@kernel(inner=True)
def _best_free_place(board: Board, search: Search, h: int, trust: float) -> tuple[int, float]:
    place, best = EXTERNAL, -np.inf
    for slot in range(board.counts[N_FREE]):
        i = board.free[slot]
        worth = board.gain[h, i] + board.gap_gain[i] + trust * search.odds[h, i]
        if worth > best:
            place, best = i, worth
    return place, best


@kernel(inner=True)
def round_beliefs(board: Board, search: Search, m: int) -> None:
    """Fill an empty board from the beliefs."""
    for h in range(m):
        for i in range(0, len(board.holder), SINGLES):
            belief = load(search.belief, h, i)
            odds = (belief + _CERTAIN) / (at_least(1 - belief, 0) + _CERTAIN)
            store(rough_log(odds), search.odds, h, i)
        search.in_patch[h] = True
    grow(board, search, search.everyone[:m], _ROUNDING_TRUST, 0.0)
    for h in range(m):
        search.in_patch[h] = False


@kernel(inner=True)
def perturb(board: Board, search: Search, m: int, patience: float) -> None:
    """Send a doubtful node elsewhere, regrow around it, and keep the result if it is no worse."""
    best = search.best[:m]
    for h in range(m):
        best[h] = board.place[h]
    best_score = board.score[0]
    allowed = patience * _weigh_doubts(board, search, m)
    failures = 0
    for _ in range(int(5 * allowed) if allowed >= 1 else 0):
        _kick(board, search, m)
        failures += 1
        if board.score[0] > best_score + TOLERANCE:
            climb(board, search.everyone[:m])
            _weigh_doubts(board, search, m)
            failures = 0
        if board.score[0] >= best_score - TOLERANCE:
            for h in range(m):
                best[h] = board.place[h]
        else:
            adopt(board, best)
        best_score = board.score[0]
        if failures >= allowed:
            return


@kernel(inner=True)
def _weigh_doubts(board: Board, search: Search, m: int) -> float:
    """Accumulate how far the beliefs are from each node's present place."""
    total = 0.0
    for h in range(m):
        i = board.place[h]
        doubt = 0.5 if i == EXTERNAL else max(1 - search.belief[h, i], 0.0)
        total += doubt + _LEAST_DOUBT + _SMALL_DOUBT / max(m, 6) ** 3
        search.doubt[h] = total
    return total


@kernel(inner=True)
def _kick(board: Board, search: Search, m: int) -> None:
    drawn, h = _uniform(search) * search.doubt[m - 1], 0
    while search.doubt[h] < drawn:
        h += 1
    target = _draw_place(board, search, h)
    if target == EXTERNAL:
        return
    reach = 1 + int(_uniform(search) * _LARGEST_PATCH)
    size = _extend_patch(board, search, 0, h, reach)
    if board.holder[target] != EXTERNAL:
        size = _extend_patch(board, search, size, board.holder[target], reach)
    patch = search.patch[:size]
    for k in patch:
        search.promise[k] = -np.inf
        if board.place[k] != EXTERNAL:
            toggle(board, k, board.place[k])
    toggle(board, h, target)
    grow(board, search, patch, 0.5 * _uniform(search), 2 - 7 * _uniform(search))
    for k in patch:
        search.in_patch[k] = False
    climb(board, patch)


@kernel(inner=True)
def _draw_place(board: Board, search: Search, h: int) -> int:
    """Another model node for h, drawn by its beliefs with a little spread over all."""
    n, belief = len(board.holder), search.belief[h]
    place, total, spread = EXTERNAL, 0.0, (_SPREAD + _SMALL_SPREAD / n**2) / n
    for i in range(n):
        if i != board.place[h]:
            total += belief[i] + spread
    drawn = _uniform(search) * total
    for i in range(n):
        if i != board.place[h]:
            place = i
            drawn -= belief[i] + spread
            if drawn <= 0:
                break
    return place


@kernel(inner=True)
def _extend_patch(board: Board, search: Search, size: int, centre: int, reach: int) -> int:
    """Add up to `reach` nodes, breadth first from `centre`. Returns the new size."""
    if search.in_patch[centre]:
        return size
    head, limit = size, size + reach
    search.patch[size], search.in_patch[centre] = centre, True
    size += 1
    while head < size < limit:
        first, last = board.start[search.patch[head]], board.start[search.patch[head] + 1]
        head += 1
        turn = int(_uniform(search) * (last - first))
        for entry in range(first + turn, last + turn):
            k = board.neighbour[entry if entry < last else entry - (last - first)]
            if size < limit and not search.in_patch[k]:
                search.patch[size], search.in_patch[k] = k, True
                size += 1
    return size
