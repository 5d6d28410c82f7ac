"""Branch and bound on the labels. Once all are fixed, the edge step is exact."""

import time
from typing import NamedTuple

import numpy as np

from fastgm.kernels.structure.bounding import tighten
from fastgm.structure.alternation import Problem, alternate, edge_step
from fastgm.structure.linear_program import MAX_PROGRAM_STATES, solve_program

# Answers that differ by less than this share of the largest gain count as tied.
TOLERANCE = 1e-12
FIRST_TURN = 2000  # branches
# Subgradient steps: a few to find good labels, many for the root's bound, then some per branch.
_SCOUTING_STEPS, _ROOT_STEPS, _BRANCH_STEPS = 20, 150, 40


class Branch(NamedTuple):
    allowed: np.ndarray  # (n, K) the labels that each node may still take
    bound: float
    n_steps: int


class Search:
    """The best answer so far, and the branches that may still hold a better one."""

    def __init__(self, problem: Problem, start: np.ndarray) -> None:
        unary, gains, max_degree = self.problem = problem
        self.best = alternate(problem, edge_step(problem, start))
        self._tried = {start.tobytes()}
        self._shares = gains / 2
        most_gain = gains.max(axis=(2, 3), initial=0.0)
        self._margin = TOLERANCE * most_gain.max(initial=0.0)
        # A label is hopeless if even its node's best edges cannot make up for its unary score.
        self._hopeful = unary + max_degree * most_gain >= 0
        loose_bound = (unary + max_degree * most_gain / 2).max(axis=1).sum()
        self._open = [Branch(self._hopeful.copy(), loose_bound, _SCOUTING_STEPS)]
        self._ceiling = np.inf  # the bound from HiGHS

    @property
    def gap(self) -> float:
        """By how much the best answer may fall short; 0 if it is proven."""
        bound = min(self._ceiling, max((branch.bound for branch in self._open), default=-np.inf))
        return float(bound - self.best.score) if bound > self._floor else 0.0

    @property
    def _floor(self) -> float:
        """What a branch must exceed to matter."""
        return self.best.score + self._margin

    def climb_from(self, labels: np.ndarray) -> None:
        """Alternate from these labels, and keep the result if it is the best."""
        if (key := labels.tobytes()) not in self._tried:
            self._tried.add(key)
            found = alternate(self.problem, edge_step(self.problem, labels))
            if found.score > self.best.score:
                self.best = found

    def use_program(self, integral: bool, deadline: float) -> None:
        """Take a bound, and labels to climb from, from the linear or the integer program."""
        result = solve_program(self.problem, self._hopeful, integral, deadline)
        self._ceiling = min(self._ceiling, result.upper_bound)
        if result.label_mass is not None:
            self.climb_from(np.where(self._hopeful, result.label_mass, -1).argmax(axis=1))
        if integral and result.solved:
            self._open.clear()

    def solve(self, deadline: float = np.inf) -> None:
        """Search until the best answer is proven, or until `deadline` on the monotonic clock."""
        turn = FIRST_TURN
        while self.gap > 0:
            start = time.monotonic()
            for _ in range(turn):
                if not self._open or time.monotonic() >= deadline:
                    return
                self._explore(self._open.pop())
            # Ties can stall this search and not HiGHS, which is far slower on other problems.
            # So the two take equal turns, of growing length.
            if self._hopeful.sum() <= MAX_PROGRAM_STATES:
                now = time.monotonic()
                self.use_program(True, min(deadline, now + (now - start)))
            self._tried.clear()
            turn *= 3

    def _explore(self, branch: Branch) -> None:
        """Close a branch, or split it on the node whose label is least settled."""
        unary, _, max_degree = self.problem
        allowed, bound, n_steps = branch
        votes = np.zeros(unary.shape)
        if bound > self._floor:
            found = tighten(unary, self._shares, allowed, max_degree, self._floor, n_steps, votes)
            bound = min(bound, found)
        if bound <= self._floor:
            return
        votes[~allowed] = -1.0
        labels = votes.argmax(axis=1)
        self.climb_from(labels)
        undecided = allowed.sum(axis=1) > 1
        if not undecided.any():
            return
        if n_steps == _SCOUTING_STEPS:
            self._open.append(Branch(allowed, bound, _ROOT_STEPS))
            return
        node = np.where(undecided, votes.max(axis=1), np.inf).argmin()
        chosen = allowed.copy()
        chosen[node] = False
        chosen[node, labels[node]], allowed[node, labels[node]] = True, False
        self._open += [Branch(half, bound, _BRANCH_STEPS) for half in (allowed, chosen)]
