"""An upper bound on the joint problem, by splitting each edge's gain between its ends.

Each node then picks its label and its half-edges alone, each half-edge with the label it likes at
the far end. The sum is a bound for any split. Subgradient steps shift a half-edge's share away
from a node that picks it in vain. The best split gives the bound of the tight linear program.
"""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.compile import kernel

_FIRST_STEP_SIZE = 2.0
_PATIENCE = 5
_SHRINK = 0.7


class Stars(NamedTuple):
    """What each node i would do with each label a."""

    offer: np.ndarray  # (n, K, n) its best share from each other node j
    value: np.ndarray  # (n, K) its unary score and its best offers
    picks: np.ndarray  # (n, K, max_degree) whose offers those are, then -1
    stale: np.ndarray  # (n, K) an offer has changed since


@kernel(allocates=True)
def tighten(
    unary: np.ndarray,
    shares: np.ndarray,
    allowed: np.ndarray,
    max_degree: int,
    floor: float,
    n_steps: int,
    votes: np.ndarray,
) -> float:
    """The lowest bound met in `n_steps` steps, which stop once it is down to `floor`.

    `shares[i, a, j, b]` and `shares[j, b, i, a]` add up to the edge's gain, and are shifted in
    place. Labels that cannot beat `floor` are struck from `allowed` (n, K), and the bound holds
    for the rest. `votes` (n, K) gets a fading count of the labels picked.
    """
    n_nodes, n_labels = unary.shape
    stars = Stars(
        np.empty((n_nodes, n_labels, n_nodes)),
        np.empty((n_nodes, n_labels)),
        np.empty((n_nodes, n_labels, max_degree), np.int64),
        np.empty((n_nodes, n_labels), np.bool_),
    )
    labels = np.empty(n_nodes, np.int64)
    refused = np.empty((n_nodes * max_degree, 3), np.int64)
    for node in range(n_nodes):
        _renew_offers_from(stars, shares, allowed, node)
    lowest, step_size, stalled = np.inf, _FIRST_STEP_SIZE, 0
    for step in range(n_steps):
        bound = unlimited = _pick_labels(stars, unary, allowed, labels)
        if n_nodes * max_degree % 2:
            bound -= _give_up_one_pick(stars, allowed, labels)
        stalled = 0 if bound < lowest else stalled + 1
        lowest = min(lowest, bound)
        if lowest <= floor:
            break
        n_refused = _list_refusals(stars, shares, allowed, labels, refused)
        for node in range(n_nodes):
            # Labels on which all agree are the best there are, so they outvote the rest.
            votes[node, labels[node]] += step + 1 if n_refused else n_steps**2
        if n_refused == 0:
            break
        _strike_labels(stars, shares, allowed, labels, unlimited - floor)
        if stalled == _PATIENCE:
            step_size, stalled = step_size * _SHRINK, 0
        amount = step_size * (bound - floor) / n_refused
        for index in range(n_refused):
            i, j, b = refused[index, 0], refused[index, 1], refused[index, 2]
            a = labels[i]
            shift = min(amount, shares[i, a, j, b])
            shares[i, a, j, b] -= shift
            shares[j, b, i, a] += shift
            _renew_offer(stars, shares, allowed, i, a, j)
            _renew_offer(stars, shares, allowed, j, b, i)
    return lowest


@kernel(inner=True)
def _pick_labels(stars: Stars, unary: np.ndarray, allowed: np.ndarray, labels: np.ndarray) -> float:
    bound = 0.0
    for i in range(len(unary)):
        best = -np.inf
        for a in range(unary.shape[1]):
            if not allowed[i, a]:
                continue
            if stars.stale[i, a]:
                stars.value[i, a] = unary[i, a] + _pick_offers(stars.offer[i, a], stars.picks[i, a])
                stars.stale[i, a] = False
            if stars.value[i, a] > best:
                best, labels[i] = stars.value[i, a], a
        bound += best
    return bound


@kernel(inner=True)
def _give_up_one_pick(stars: Stars, allowed: np.ndarray, labels: np.ndarray) -> float:
    """Degrees have an even sum, so here some node falls short. Returns the least that costs."""
    least, node, label = np.inf, 0, 0
    for i in range(len(labels)):
        for a in range(allowed.shape[1]):
            if allowed[i, a]:
                last = stars.picks[i, a, -1]
                loss = stars.value[i, labels[i]] - stars.value[i, a]
                loss += stars.offer[i, a, last] if last >= 0 else 0.0
                if loss < least:
                    least, node, label = loss, i, a
    labels[node], stars.picks[node, label, -1], stars.stale[node, label] = label, -1, True
    return least


@kernel(inner=True)
def _pick_offers(offer: np.ndarray, picks: np.ndarray) -> float:
    """Choose the largest positive offers, and return their sum."""
    total = 0.0
    if len(picks) == len(offer) - 1:  # there is room for all
        place = 0
        for j in range(len(offer)):
            if offer[j] > 0:
                picks[place] = j
                place += 1
                total += offer[j]
        if place < len(picks):
            picks[place] = -1
        return total
    for place in range(len(picks)):
        best, choice = 0.0, -1
        for j in range(len(offer)):
            choice = j if offer[j] > best else choice
            best = max(best, offer[j])
        picks[place] = choice
        if choice < 0:
            picks[-1] = -1
            break
        total += best
        offer[choice] = -best  # out of the running until the loop below
    for j in picks:
        if j < 0:
            break
        offer[j] = -offer[j]
    return total


@kernel(inner=True)
def _list_refusals(
    stars: Stars, shares: np.ndarray, allowed: np.ndarray, labels: np.ndarray, refused: np.ndarray
) -> int:
    """List as (i, j, b) the half-edges that the far end does not return. Returns their number."""
    count = 0
    for i in range(len(labels)):
        a = labels[i]
        for j in stars.picks[i, a]:
            if j < 0:
                break
            b = _wanted_label(shares, allowed, labels, i, j)
            returned = False
            for k in stars.picks[j, labels[j]]:
                if k < 0:
                    break
                returned |= k == i
            if not (
                returned and b == labels[j] and _wanted_label(shares, allowed, labels, j, i) == a
            ):
                refused[count, 0], refused[count, 1], refused[count, 2] = i, j, b
                count += 1
    return count


@kernel(inner=True)
def _wanted_label(
    shares: np.ndarray, allowed: np.ndarray, labels: np.ndarray, i: int, j: int
) -> int:
    """The label of j that gives i the most; in a tie, the one j has."""
    choice = labels[j]
    best = shares[i, labels[i], j, choice]
    for b in range(allowed.shape[1]):
        share = shares[i, labels[i], j, b] * allowed[j, b]
        choice = b if share > best else choice
        best = max(best, share)
    return choice


@kernel(inner=True)
def _strike_labels(
    stars: Stars, shares: np.ndarray, allowed: np.ndarray, labels: np.ndarray, gap: float
) -> None:
    for i in range(len(labels)):
        struck = False
        for a in range(allowed.shape[1]):
            if allowed[i, a] and stars.value[i, labels[i]] - stars.value[i, a] >= gap:
                allowed[i, a], struck = False, True
        if struck:
            _renew_offers_from(stars, shares, allowed, i)


@kernel(inner=True)
def _renew_offers_from(stars: Stars, shares: np.ndarray, allowed: np.ndarray, j: int) -> None:
    for i in range(len(allowed)):
        for a in range(allowed.shape[1]):
            if allowed[i, a]:
                _renew_offer(stars, shares, allowed, i, a, j)


@kernel(inner=True)
def _renew_offer(
    stars: Stars, shares: np.ndarray, allowed: np.ndarray, i: int, a: int, j: int
) -> None:
    best = 0.0
    for b in range(allowed.shape[1]):
        best = max(best, shares[i, a, j, b] * allowed[j, b])
    stars.offer[i, a, j], stars.stale[i, a] = best, True
