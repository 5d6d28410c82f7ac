"""From scores to class probabilities that can be trusted.

Raw likelihood ratios are overconfident, because nodes and edges are not really independent, and
the model is vague about a graph's size. So three kinds of evidence are weighed, with weights
fitted on held-out training graphs: the score under the class's mixture, the affinity to the
class's exemplars, and how well the numbers of nodes and edges suit the class.
"""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fastgm.learning.batch import Batch
from fastgm.learning.exemplars import Exemplars, choose_exemplars
from fastgm.learning.matcher import Matcher

_MIXTURE, _EXEMPLAR, _SIZE = range(3)
_CONTENDER = math.log(50)  # a class further behind the best is not compared by exemplars
_MAX_CONTENDERS = 8
_TAILS = 5  # degrees of freedom of the size distribution
_PRICE = 2.0  # nats that a further kind of evidence must save
_LEAST_WEIGHT = 0.1  # in units of the scores' spread: the mixtures always have a say
_SIZE_POWERS = (0.0, 0.5)


@dataclass(frozen=True)
class Calibration:
    log_prior: np.ndarray  # (classes,)
    size_mean: np.ndarray  # (classes, 2), of `_log_sizes`
    size_covariance: np.ndarray  # (classes, 2, 2)
    # Row 0 picks the contenders, without exemplars; row 1 gives the probabilities.
    weights: np.ndarray  # (2, 3), by kind of evidence
    size_power: float = 0.0  # scores are divided by this power of the graph's nodes and edges
    exemplars: Exemplars | None = None

    @classmethod
    def raw(cls, graphs: Batch, classes: np.ndarray) -> "Calibration":
        """Bayes' rule on the mixtures' scores as they are."""
        counts, sizes = np.bincount(classes), _log_sizes(graphs)
        groups = [sizes[classes == number] for number in range(len(counts))]
        mean = np.array([group.mean(axis=0) for group in groups])
        scatter = np.array([np.cov(group.T, ddof=0) * len(group) for group in groups])
        shared = 3 * scatter.sum(axis=0) / len(classes)  # three typical graphs join each class
        covariance = (scatter + shared) / (counts + 3)[:, None, None] + 1e-4 * np.eye(2)
        return cls(np.log(counts / len(classes)), mean, covariance, np.array([[1.0, 0, 0]] * 2))

    def fitted(
        self,
        matcher: Matcher,
        graphs: Batch,
        classes: np.ndarray,
        held_out: np.ndarray,
        scores: np.ndarray,
        rng: np.random.Generator,
    ) -> "Calibration":
        """Fit the weights, given the `scores` of the `held_out` graphs."""
        sample, truth = graphs.take(held_out), classes[held_out]
        if len(np.unique(truth)) < 2:
            return self
        options = [replace(self, size_power=power) for power in _SIZE_POWERS]
        fits = [self._weigh(option._evidence(sample, scores), truth, [_SIZE]) for option in options]
        best = int(np.argmin([cost for _, cost in fits]))
        weights, cost = fits[best]
        plain = replace(options[best], weights=np.array([weights, weights]))
        if cost < 2 * _PRICE:  # too little is left for exemplars to save
            return plain

        kept = choose_exemplars(classes, rng)
        full = replace(plain, exemplars=Exemplars(graphs.take(kept), classes[kept]))
        own = np.where(np.isin(held_out, kept), kept.searchsorted(held_out), -1)
        evidence = full._with_exemplars(matcher, sample, scores, own)
        final, _ = self._weigh(evidence, truth, [_EXEMPLAR, _SIZE])
        return replace(full, weights=np.array([weights, final])) if final[_EXEMPLAR] else plain

    def log_probabilities(self, matcher: Matcher, graphs: Batch, scores: np.ndarray) -> np.ndarray:
        evidence = self._with_exemplars(matcher, graphs, scores, np.full(len(graphs), -1))
        return log_softmax(evidence @ self.weights[1] + self.log_prior, axis=1)

    def _evidence(self, graphs: Batch, scores: np.ndarray) -> np.ndarray:
        """(graphs, classes, kinds), with nothing from the exemplars yet."""
        offset = _log_sizes(graphs)[:, None] - self.size_mean
        distance = np.einsum("gci,cij,gcj->gc", offset, np.linalg.inv(self.size_covariance), offset)
        volume = np.linalg.slogdet(self.size_covariance)[1]
        evidence = np.zeros((*scores.shape, 3))
        evidence[..., _MIXTURE] = (scores - scores.max(axis=1, keepdims=True)) / self._scale(graphs)
        evidence[..., _SIZE] = -(volume + (_TAILS + 2) * np.log1p(distance / _TAILS)) / 2
        return evidence

    def _with_exemplars(
        self, matcher: Matcher, graphs: Batch, scores: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        evidence = self._evidence(graphs, scores)
        if self.exemplars is not None:
            logits = evidence @ self.weights[0] + self.log_prior
            ranked = -np.sort(-logits, axis=1)[:, :_MAX_CONTENDERS]
            contends = logits >= np.maximum(ranked[:, -1], ranked[:, 0] - _CONTENDER)[:, None]
            affinities = self.exemplars.affinities(matcher, graphs, contends, own)
            evidence[..., _EXEMPLAR] = affinities / self._scale(graphs)
        return evidence

    def _scale(self, graphs: Batch) -> np.ndarray:
        return (1.0 + graphs.sizes + graphs.edge_counts)[:, None] ** self.size_power

    def _weigh(
        self, evidence: np.ndarray, truth: np.ndarray, optional: list[int]
    ) -> tuple[np.ndarray, float]:
        """The best weights for the mixtures and any of the optional evidence, and their cost."""
        spread = np.abs(evidence - evidence.max(axis=1, keepdims=True)).mean(axis=(0, 1)) + 1e-9
        evidence, rows = evidence / spread, np.arange(len(truth))
        observed = evidence[rows, truth].sum(axis=0)

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            # A Cauchy prior: classes that separate perfectly must not sharpen the weights for ever.
            log_p = log_softmax(evidence @ weights + self.log_prior, axis=1)
            total = np.log1p(weights**2).sum() / 2 - log_p[rows, truth].sum()
            expected = np.einsum("gc,gck->k", np.exp(log_p), evidence)
            return total, expected - observed + weights / (1 + weights**2)

        candidates = []
        for used in product((False, True), repeat=len(optional)):
            bounds = np.zeros((3, 2))
            bounds[[_MIXTURE, *np.compress(used, optional)], 1] = np.inf
            bounds[_MIXTURE, 0] = _LEAST_WEIGHT
            found = minimize(cost, np.minimum(bounds[:, 1], 1), jac=True, bounds=bounds)
            candidates.append((found.x / spread, found.fun + _PRICE * sum(used)))
        return min(candidates, key=lambda candidate: candidate[1])


def _log_sizes(graphs: Batch) -> np.ndarray:
    return np.log1p(np.column_stack((graphs.sizes, graphs.edge_counts)))
