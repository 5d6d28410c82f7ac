"""From beliefs to a correspondence: the sure nodes at once, and the others greedily."""

import numpy as np

from fastgm.kernels.approximate import rough_log
from fastgm.kernels.arrays import EXTERNAL, Search
from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import SINGLES, at_least, largest, load, store
from fastgm.kernels.moves import N_FREE, Board, book, toggle, update_gains
from fastgm.kernels.team import Team, job_number, take_job

_CERTAIN = 1e-3  # beliefs count as no nearer to 0 or 1 than this
_SURE = 0.9
_TRUST = 5.0  # the exact gains mostly just break the beliefs' ties
_STRIP = 128  # rows or columns in a job


@kernel(inner=True)
def place_sure_nodes(board: Board, search: Search, team: Team, m: int) -> None:
    """Start on a clear board."""
    n, favourite = len(board.holder), search.best
    while take_job(team, -(-m // _STRIP)):
        first = job_number(team) * _STRIP
        for h in range(first, min(first + _STRIP, m)):
            favourite[h] = _fill_odds(search, h, n)
    # A pair's term is in the gains of both its nodes, and U is in them before and after.
    while take_job(team, 1):
        for h in range(m):
            if favourite[h] != EXTERNAL and board.holder[favourite[h]] == EXTERNAL:
                book(board, h, favourite[h], 1)
        _add_half_gains(board, m)
    while take_job(team, -(-n // _STRIP)):
        first = job_number(team) * _STRIP
        for h in range(m):
            if board.place[h] != EXTERNAL:
                update_gains(board, h, board.place[h], 1, first, min(first + _STRIP, n))
    while take_job(team, 1):
        _add_half_gains(board, m)


@kernel(inner=True)
def place_the_rest(board: Board, search: Search, m: int) -> None:
    size = 0
    for h in range(m):
        if board.place[h] == EXTERNAL:
            search.patch[size], search.in_patch[h] = h, True
            size += 1
    grow(board, search, search.patch[:size], _TRUST, 0.0)


@kernel(inner=True)
def _fill_odds(search: Search, h: int, n: int) -> int:
    """Write node h's log odds, and return the model node of which it is sure, if any."""
    favourite = EXTERNAL
    for block in range(0, n, SINGLES):
        belief = load(search.belief, h, block)
        odds = (belief + _CERTAIN) / (at_least(1 - belief, 0) + _CERTAIN)
        store(rough_log(odds), search.odds, h, block)
        for i in range(block, min(block + SINGLES, n) if largest(belief) > _SURE else 0):
            if search.belief[h, i] > _SURE:
                favourite = i
    return favourite


@kernel(inner=True)
def _add_half_gains(board: Board, m: int) -> None:
    for h in range(m):
        i = board.place[h]
        if i != EXTERNAL:
            board.score[0] += (board.gain[h, i] + board.gap_gain[i]) / 2


@kernel(inner=True, inline=False)
def grow(board: Board, search: Search, nodes: np.ndarray, trust: float, bar: float) -> None:
    """Place the patch's external nodes, surest first, by exact gain plus `trust` x the log odds.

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
            break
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
    for h in nodes:
        search.in_patch[h] = False


@kernel(inner=True)
def _best_free_place(board: Board, search: Search, h: int, trust: float) -> tuple[int, float]:
    place, best = EXTERNAL, -np.inf
    for slot in range(board.counts[N_FREE]):
        i = board.free[slot]
        worth = board.gain[h, i] + board.gap_gain[i] + trust * search.odds[h, i]
        if worth > best:
            place, best = i, worth
    return place, best
