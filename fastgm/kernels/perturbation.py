"""Perturbation, which leaves the local optima and the ties that climbing cannot."""

import math

from fastgm.kernels.arrays import EXTERNAL, Search
from fastgm.kernels.compile import kernel
from fastgm.kernels.moves import TOLERANCE, Board, adopt, climb, toggle
from fastgm.kernels.rounding import grow

_LEAST_DOUBT = 0.03  # a node, up to the next line's number of nodes
_DOUBTED_NODES = 100
_SPREAD = 0.1
# On a few nodes beliefs mislead most and perturbations cost least, so doubt and spread rise.
_SMALL_DOUBT, _SMALL_SPREAD = 400, 100
_CONVINCING = 4.0  # nats a node; beliefs that lead to more are seldom sure and wrong
_LARGEST_PATCH = 8
_MODULUS = 2**31 - 1


@kernel(inner=True)
def seed_stream(search: Search, seed: int) -> None:
    search.random[0] = 1 + seed % (_MODULUS - 1)
    _uniform(search)


@kernel(inner=True)
def _uniform(search: Search) -> float:
    """Park and Miller's generator: plenty for choosing perturbations."""
    search.random[0] = search.random[0] * 48271 % _MODULUS
    return search.random[0] / _MODULUS


@kernel(inner=True, inline=False)
def perturb(board: Board, search: Search, m: int, patience: float) -> None:
    """Send a doubtful node elsewhere, regrow around it, and keep the result if it is no worse."""
    if patience == 0:
        return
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
    least = _LEAST_DOUBT * min(1, _DOUBTED_NODES / m) + _SMALL_DOUBT / max(m, 6) ** 3
    least /= max(1, board.score[0] / (_CONVINCING * m)) ** 2
    for h in range(m):
        i = board.place[h]
        doubt = 0.5 if i == EXTERNAL else max(1 - search.belief[h, i], 0.0)
        total += doubt + least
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
        search.promise[k] = -math.inf
        if board.place[k] != EXTERNAL:
            toggle(board, k, board.place[k])
    toggle(board, h, target)
    grow(board, search, patch, 0.5 * _uniform(search), 2 - 7 * _uniform(search))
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


@kernel(inner=True, inline=False)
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
