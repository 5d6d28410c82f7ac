"""Searches that swap the partners of two nodes at a time.

The gradient of the cost at the current permutation prices any swap in constant time, and a swap
changes that gradient by one outer product for each term of the cost.
"""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.compile import kernel

# The tabu search's schedule, in swaps per node. It stops growing at a size past which the random
# swaps would undo more than a round can repair.
_ROUND_LENGTH = 4
_RANDOM_SWAPS = 0.3
_LARGEST_SCHEDULE = 40


class Walk(NamedTuple):
    """A permutation, and what it takes to price its swaps."""

    partners: np.ndarray  # (n,)
    gradient: np.ndarray  # (n, n)
    left: np.ndarray  # (terms, n, n)
    right: np.ndarray  # (terms, n, n)
    left_contrast: np.ndarray  # (n, n): A[i, i] + A[j, j] - A[i, j] - A[j, i]
    right_contrast: np.ndarray  # (n, n): the same of B
    tolerance: float  # a smaller gain may be rounding


class Memory(NamedTuple):
    """What a tabu search carries from one call to the next."""

    best: np.ndarray  # (n,): the best permutation so far
    excess: np.ndarray  # (1,): how much more the current one costs
    banned_until: np.ndarray  # (n, n): the step at which a node may go back to a partner


@kernel
def descend(walk: Walk, max_swaps: int) -> tuple[int, bool]:
    """Make the first swap that gains and start over, until none does or `max_swaps` are made.

    Returns the number of pairs tried, and whether the end is reached. As in SciPy, a node paired
    with itself counts as tried.
    """
    size = len(walk.partners)
    n_tried = 0
    for _ in range(max_swaps):
        first = second = 0
        while _swap_cost(walk, first, second) >= -walk.tolerance:
            n_tried += 1
            second += 1
            if second == size:
                first = second = first + 1
                if first == size:
                    return n_tried, True
        n_tried += 1
        _swap(walk, first, second)
    return n_tried, False


@kernel
def tabu_steps(walk: Walk, memory: Memory, first_step: int, draws: np.ndarray) -> None:
    """Make one swap of an iterated tabu search for each row of `draws`, two uniform numbers.

    The search goes in rounds. Each but the first opens with random swaps, to reach another
    valley, and every other one sets out from the best permutation so far.
    """
    partners, size = walk.partners, len(walk.partners)
    span = min(size, _LARGEST_SCHEDULE)
    for index in range(len(draws)):
        step = first_step + index
        n_rounds, phase = divmod(step, _ROUND_LENGTH * span)
        if phase == 0 and n_rounds % 2 == 1:
            _return_to_best(walk, memory)
        if n_rounds > 0 and phase < _RANDOM_SWAPS * span:
            first, second = int(draws[index, 0] * size), int(draws[index, 1] * size)
        else:
            first, second = _best_allowed_swap(walk, memory, step)

        # A ban lasts up to `size` steps. Its length is random, so that the search cannot cycle.
        memory.banned_until[first, partners[first]] = step + 2 + int(draws[index, 0] * size)
        memory.banned_until[second, partners[second]] = step + 2 + int(draws[index, 1] * size)
        memory.excess[0] += _swap_cost(walk, first, second)
        _swap(walk, first, second)
        if memory.excess[0] < -walk.tolerance:
            memory.excess[0] = 0.0
            for node in range(size):
                memory.best[node] = partners[node]


@kernel(inner=True)
def _return_to_best(walk: Walk, memory: Memory) -> None:
    size = len(walk.partners)
    for node in range(size):
        for holder in range(node + 1, size):
            if walk.partners[holder] == memory.best[node]:
                _swap(walk, node, holder)
    memory.excess[0] = 0.0


@kernel(inner=True)
def _best_allowed_swap(walk: Walk, memory: Memory, step: int) -> tuple[int, int]:
    """The cheapest swap that sets a record, or does not send both nodes to banned partners."""
    partners, banned_until = walk.partners, memory.banned_until
    record = -memory.excess[0] - walk.tolerance
    least, choice = np.inf, (0, 0)
    for first in range(len(partners)):
        for second in range(first):
            cost = _swap_cost(walk, first, second)
            if cost < least and (
                cost < record
                or banned_until[first, partners[second]] <= step
                or banned_until[second, partners[first]] <= step
            ):
                least, choice = cost, (first, second)
    return choice


@kernel(inner=True)
def _swap_cost(walk: Walk, first: int, second: int) -> float:
    gradient = walk.gradient
    # Unsigned indices spare the test for counting from the end.
    one, other = np.uint64(walk.partners[first]), np.uint64(walk.partners[second])
    return (
        (gradient[first, other] - gradient[first, one])
        + (gradient[second, one] - gradient[second, other])
        + walk.left_contrast[first, second] * walk.right_contrast[one, other]
    )


@kernel(inner=True, reorder=True)
def _swap(walk: Walk, first: int, second: int) -> None:
    partners, gradient, left, right = walk.partners, walk.gradient, walk.left, walk.right
    one, other = partners[first], partners[second]
    partners[first], partners[second] = other, one
    for term in range(len(left)):
        for row in range(len(partners)):
            factor = left[term, first, row] - left[term, second, row]
            if factor != 0:
                for column in range(len(partners)):
                    gradient[row, column] += factor * (
                        right[term, other, column] - right[term, one, column]
                    )
