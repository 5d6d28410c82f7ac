"""Logistic regression with one weight for each kind of evidence, shared by all classes."""

from collections.abc import Sequence
from itertools import compress, product

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_PRICE = 1.0  # nats that a further kind of evidence must save
_LEAST_WEIGHT = 0.1  # in units of its spread: the first kind always has a say


def weigh(
    evidence: np.ndarray, log_prior: np.ndarray, truth: np.ndarray, optional: Sequence[int | slice]
) -> tuple[np.ndarray, float]:
    """The best weights for evidence (graphs, classes, kinds), none negative, and their cost.

    Kind 0 is always used, each of `optional` only if it pays, and the rest never.
    """
    spread = np.abs(evidence - evidence.max(axis=1, keepdims=True)).mean(axis=(0, 1)) + 1e-9
    evidence, rows = evidence / spread, np.arange(len(truth))
    observed = evidence[rows, truth].sum(axis=0)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        # A Cauchy prior: classes that separate perfectly must not sharpen the weights for ever.
        log_p = log_softmax(evidence @ weights + log_prior, axis=1)
        total = np.log1p(weights**2).sum() / 2 - log_p[rows, truth].sum()
        expected = np.tensordot(np.exp(log_p), evidence)
        return total, expected - observed + weights / (1 + weights**2)

    candidates = []
    for used in product((False, True), repeat=len(optional)):
        bounds = np.zeros((len(spread), 2))
        bounds[0] = _LEAST_WEIGHT, np.inf
        for kind in compress(optional, used):
            bounds[kind, 1] = np.inf
        found = minimize(cost, np.minimum(bounds[:, 1], 1), jac=True, bounds=bounds)
        candidates.append((found.x / spread, found.fun + _PRICE * sum(used)))
    return min(candidates, key=lambda candidate: candidate[1])
