"""From scores to class probabilities that can be trusted.

Raw likelihood ratios are overconfident, because nodes and edges are not really independent. So the
score under each class's mixture is weighed against other evidence, with weights that are fitted on
held-out training graphs.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax

from fastgm.learning.batch import Batch
from fastgm.learning.classification.exemplars import NEAREST, Exemplars, choose_exemplars
from fastgm.learning.classification.neighbourhoods import Neighbourhoods
from fastgm.learning.classification.sizes import Sizes
from fastgm.learning.classification.weighing import weigh
from fastgm.learning.clustering import some_of
from fastgm.learning.matcher import Matcher

N_KINDS = 4 + len(NEAREST)
_MIXTURE, _SIZE, _NEIGHBOURHOOD, _OVERLAP, _MATCHES = 0, 1, 2, 3, slice(4, N_KINDS)
_OPTIONAL = (_SIZE, _NEIGHBOURHOOD, _OVERLAP, _MATCHES)  # the cheapest first
_SIZE_POWERS = (0.0, 0.5)
_REGRESSED = 20_000  # graphs
_FEWEST_ERRORS = 5  # from which the worth of further evidence can be learned
_LEAST_MARGIN = math.log(50)
_RECALL = 0.99  # the share of true classes that the margin should take in
_MAX_CONTENDERS = 20
_WORTH_KEEPING = 0.95  # exemplars cost time and space, so they must cut the loss to this share


@dataclass(frozen=True)
class Calibration:
    """Evidence that has no weight is None. With the defaults, this is Bayes' rule."""

    log_prior: np.ndarray  # (classes,)
    # (2, kinds). Row 0 picks the contenders, without matches; row 1 gives the probabilities.
    weights: np.ndarray
    size_power: float = 0.0  # scores are divided by this power of the graph's nodes and edges
    margin: float = 0.0  # a class further behind the best does not contend
    sizes: Sizes | None = None
    neighbourhoods: Neighbourhoods | None = None
    exemplars: Exemplars | None = None

    @classmethod
    def raw(cls, classes: np.ndarray) -> "Calibration":
        return cls(np.log(np.bincount(classes) / len(classes)), np.eye(N_KINDS)[[_MIXTURE] * 2])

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
        sized, fits = replace(self, sizes=Sizes.fit(graphs, classes)), []
        for power in _SIZE_POWERS:
            evidence = replace(sized, size_power=power)._evidence(sample, scores)
            fits.append((*weigh(evidence, self.log_prior, truth, _OPTIONAL[:1]), power, evidence))
        first, _, power, evidence = min(fits, key=lambda fit: fit[1])
        result = replace(sized, weights=np.array([first, first]), size_power=power)
        if np.count_nonzero(result._shortfalls(evidence, truth)) < _FEWEST_ERRORS:
            return result._trimmed()

        some = np.union1d(held_out, some_of(np.arange(len(graphs)), _REGRESSED, rng))
        n_classes = len(self.log_prior)
        regression, votes = Neighbourhoods.fit(graphs.take(some), classes[some], n_classes, rng)
        evidence[..., _NEIGHBOURHOOD] = votes[some.searchsorted(held_out)]
        first, cost = weigh(evidence, self.log_prior, truth, _OPTIONAL[:2])
        result = replace(result, weights=np.array([first, first]), neighbourhoods=regression)

        kept = choose_exemplars(classes, rng)
        own = np.where(np.isin(held_out, kept), kept.searchsorted(held_out), -1)
        full = replace(result, exemplars=(exemplars := Exemplars(graphs.take(kept), classes[kept])))
        evidence[..., _OVERLAP] = exemplars.overlaps.closest(sample, own)
        first, with_overlaps = weigh(evidence, self.log_prior, truth, _OPTIONAL[:3])
        full = replace(full, weights=np.array([first, first]))
        if with_overlaps < _WORTH_KEEPING * cost:
            result = full

        margin = float(np.quantile(full._shortfalls(evidence, truth), _RECALL))
        full = replace(full, margin=max(_LEAST_MARGIN, margin))
        full._add_matches(evidence, matcher, sample, own)
        final, with_matches = weigh(evidence, self.log_prior, truth, _OPTIONAL)
        if with_matches < _WORTH_KEEPING * with_overlaps:
            result = replace(full, weights=np.array([first, final]))
        return result._trimmed()

    def log_probabilities(self, matcher: Matcher, graphs: Batch, scores: np.ndarray) -> np.ndarray:
        evidence = self._evidence(graphs, scores)
        own = np.full(len(graphs), -1)
        if self.exemplars is not None and self.weights[:, _OVERLAP].any():
            evidence[..., _OVERLAP] = self.exemplars.overlaps.closest(graphs, own)
        if self.weights[1, _MATCHES].any():
            self._add_matches(evidence, matcher, graphs, own)
        return log_softmax(evidence @ self.weights[1] + self.log_prior, axis=1)

    def _evidence(self, graphs: Batch, scores: np.ndarray) -> np.ndarray:
        """(graphs, classes, kinds), with nothing from the exemplars yet."""
        evidence = np.zeros((*scores.shape, N_KINDS))
        evidence[..., _MIXTURE] = (scores - scores.max(axis=1, keepdims=True)) / self._scale(graphs)
        if self.sizes is not None:
            evidence[..., _SIZE] = self.sizes.log_densities(graphs)
        if self.neighbourhoods is not None:
            evidence[..., _NEIGHBOURHOOD] = self.neighbourhoods.votes(graphs)
        return evidence

    def _add_matches(
        self, evidence: np.ndarray, matcher: Matcher, graphs: Batch, own: np.ndarray
    ) -> None:
        assert self.exemplars is not None
        logits = evidence @ self.weights[0] + self.log_prior
        ranked = -np.sort(-logits, axis=1)[:, :_MAX_CONTENDERS]
        contends = logits >= np.maximum(ranked[:, -1], ranked[:, 0] - self.margin)[:, None]
        affinities = self.exemplars.affinities(matcher, graphs, contends, own)
        evidence[..., _MATCHES] = affinities / self._scale(graphs)[..., None]

    def _shortfalls(self, evidence: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """How far each true class is behind the best, without matches to exemplars."""
        logits = evidence @ self.weights[0] + self.log_prior
        return logits.max(axis=1) - logits[np.arange(len(truth)), truth]

    def _scale(self, graphs: Batch) -> np.ndarray:
        return (1.0 + graphs.sizes + graphs.edge_counts)[:, None] ** self.size_power

    def _trimmed(self) -> "Calibration":
        used = self.weights.max(axis=0) > 0
        return replace(
            self,
            sizes=self.sizes if used[_SIZE] else None,
            neighbourhoods=self.neighbourhoods if used[_NEIGHBOURHOOD] else None,
        )
