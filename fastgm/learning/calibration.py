"""From scores to class probabilities that can be trusted.

Raw likelihood ratios are overconfident, because nodes and edges are not really independent. And
a class may be many small families, which no component can pay for. So three kinds of evidence are
weighed, with weights fitted on training graphs that are each left out in turn:

- the score under the class's mixture;
- the affinity to the class's most similar training graph, its best exemplar;
- how well the graph's numbers of nodes and edges suit the class.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch
from fastgm.learning.matcher import Matcher
from fastgm.learning.priors import Conjugate
from fastgm.learning.scoring import noise_scores
from fastgm.parallel import parallel_map

MIXTURE, EXEMPLAR, SIZE = range(3)
_CONTENDER = math.log(200)  # a class further behind the best is not compared by exemplars
_MAX_CONTENDERS = 8
_MAX_EXEMPLARS = 200  # a class
_TAILS = 5  # degrees of freedom of the size distribution
_PRICE = 2.0  # nats that a further kind of evidence must save
_LEAST_WEIGHT = 0.1  # in units of the scores' spread: the mixtures always have a say
_SIZE_POWERS = (0.0, 0.5)


@dataclass(frozen=True)
class Calibration:
    log_prior: np.ndarray  # (classes,)
    size_mean: np.ndarray  # (classes, 2), of `_sizes`
    size_covariance: np.ndarray  # (classes, 2, 2)
    # Row 0 picks the contenders, without exemplars; row 1 gives the probabilities.
    weights: np.ndarray  # (2, 3), by kind of evidence
    size_power: float = 0.0  # scores are divided by this power of the graph's nodes and edges
    exemplars: Batch | None = None
    exemplar_classes: np.ndarray | None = None

    @classmethod
    def raw(cls, graphs: Batch, classes: np.ndarray) -> "Calibration":
        """Bayes' rule on the mixtures' scores as they are."""
        counts, sizes = np.bincount(classes), _sizes(graphs)
        groups = [sizes[classes == number] for number in range(len(counts))]
        mean = np.array([group.mean(axis=0) for group in groups])
        scatter = np.array([np.cov(group.T, ddof=0) * len(group) for group in groups])
        shared = 3 * scatter.sum(axis=0) / len(classes)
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
        """Fit the weights. `scores` are those of the `held_out` graphs, each left out in turn."""
        if not len(held_out):
            return self
        sample, truth = graphs.take(held_out), classes[held_out]
        options = [replace(self, size_power=power) for power in _SIZE_POWERS]
        fits = [_weigh(o._evidence(sample, scores), self.log_prior, truth, [SIZE]) for o in options]
        best = int(np.argmin([loss for _, loss in fits]))
        weights, loss = fits[best]
        plain = replace(options[best], weights=np.array([weights, weights]))
        if loss < 2 * _PRICE:
            return plain

        shuffled = rng.permutation(len(graphs))
        by_class = [
            shuffled[classes[shuffled] == c][:_MAX_EXEMPLARS] for c in range(len(self.log_prior))
        ]
        kept = np.sort(np.concatenate(by_class))
        full = replace(plain, exemplars=graphs.take(kept), exemplar_classes=classes[kept])
        evidence = full._evidence(sample, scores)
        own = np.where(np.isin(held_out, kept), kept.searchsorted(held_out), -1)
        full._add_exemplars(matcher, sample, evidence, own)
        final, _ = _weigh(evidence, self.log_prior, truth, [EXEMPLAR, SIZE])
        return replace(full, weights=np.array([weights, final])) if final[EXEMPLAR] else plain

    def log_probabilities(self, matcher: Matcher, graphs: Batch, scores: np.ndarray) -> np.ndarray:
        evidence = self._evidence(graphs, scores)
        self._add_exemplars(matcher, graphs, evidence, np.full(len(graphs), -1))
        return log_softmax(evidence @ self.weights[1] + self.log_prior, axis=1)

    @cached_property
    def _size_terms(self) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.inv(self.size_covariance), np.linalg.slogdet(self.size_covariance)[1]

    def _evidence(self, graphs: Batch, scores: np.ndarray) -> np.ndarray:
        """(graphs, classes, kinds), with nothing from the exemplars yet."""
        precision, log_determinant = self._size_terms
        offset = _sizes(graphs)[:, None] - self.size_mean
        distance = np.einsum("gci,cij,gcj->gc", offset, precision, offset)
        evidence = np.zeros((*scores.shape, 3))
        evidence[..., MIXTURE] = (scores - scores.max(axis=1, keepdims=True)) / self._scale(graphs)
        evidence[..., SIZE] = -(log_determinant + (_TAILS + 2) * np.log1p(distance / _TAILS)) / 2
        return evidence

    def _scale(self, graphs: Batch) -> np.ndarray:
        return (1.0 + graphs.sizes + graphs.edge_counts)[:, None] ** self.size_power

    def _add_exemplars(
        self, matcher: Matcher, graphs: Batch, evidence: np.ndarray, own: np.ndarray
    ) -> None:
        """Compare undecided graphs with their contenders' exemplars, except number `own`."""
        if self.exemplars is None or self.exemplar_classes is None:
            return
        logits = evidence @ self.weights[0] + self.log_prior
        ranked = -np.sort(-logits, axis=1)[:, :_MAX_CONTENDERS]
        contends = logits >= np.maximum(ranked[:, -1], ranked[:, 0] - _CONTENDER)[:, None]
        undecided = np.flatnonzero(contends.sum(axis=1) > 1)
        wanted = contends[undecided][:, self.exemplar_classes]
        wanted &= np.arange(len(self.exemplars)) != own[undecided, None]
        tasks = [
            (graphs.run(g, g + 1), row.nonzero()[0])
            for g, row in zip(undecided, wanted, strict=True)
        ]
        compare = partial(_affinities, matcher, self.exemplars)
        scale = self._scale(graphs)
        for g, (_, chosen), found in zip(
            undecided, tasks, parallel_map(compare, tasks, matcher.n_jobs), strict=True
        ):
            best = np.full(len(self.log_prior), -np.inf)
            np.maximum.at(best, self.exemplar_classes[chosen], found)
            # Classes that were not compared count as the worst of those that were.
            best = np.maximum(best, best[np.isfinite(best)].min())
            evidence[g, :, EXEMPLAR] = (best - best.max()) / scale[g]


def _affinities(matcher: Matcher, exemplars: Batch, task: tuple[Batch, np.ndarray]) -> np.ndarray:
    """The log odds that each chosen exemplar comes from the model that one graph is, not noise."""
    graph, chosen = task
    model = Conjugate(graph.encoding).estimate(Alignment.of_one(graph))
    scores = matcher.match(model, exemplars.take(chosen), patience=0).scores
    return scores + (exemplars.pooled_log_density - noise_scores(exemplars))[chosen]


def _sizes(graphs: Batch) -> np.ndarray:
    return np.log1p(np.column_stack((graphs.sizes, graphs.edge_counts)))


def _weigh(
    evidence: np.ndarray, log_prior: np.ndarray, truth: np.ndarray, optional: list[int]
) -> tuple[np.ndarray, float]:
    """The best weights for the mixtures and any of the optional evidence, and their cost in nats."""
    spread = np.abs(evidence - evidence.max(axis=1, keepdims=True)).mean(axis=(0, 1)) + 1e-9
    evidence, rows = evidence / spread, np.arange(len(truth))

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        # A Cauchy prior: classes that separate perfectly must not sharpen the weights for ever.
        log_p = log_softmax(evidence @ weights + log_prior, axis=1)
        slope = np.einsum("gc,gck->k", np.exp(log_p), evidence) - evidence[rows, truth].sum(axis=0)
        total = np.log1p(weights**2).sum() / 2 - log_p[rows, truth].sum()
        return total, slope + weights / (1 + weights**2)

    candidates = []
    for used in product((False, True), repeat=len(optional)):
        bounds = np.zeros((3, 2))
        bounds[[MIXTURE, *np.compress(used, optional)], 1] = np.inf
        bounds[MIXTURE, 0] = _LEAST_WEIGHT
        found = minimize(cost, np.minimum(bounds[:, 1], 1), jac=True, bounds=bounds)
        candidates.append((found.x / spread, found.fun + _PRICE * sum(used)))
    return min(candidates, key=lambda candidate: candidate[1])
