"""The parameters with which a class's models compete against those of other classes.

Learning needs priors that forgive a wrong alignment. Once all classes are aligned, their cells
together tell how variances and edge probabilities are really distributed, and each cell can
borrow from that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, softmax

from fastgm.kernels.arrays import EXTERNAL
from fastgm.learning.alignment import Alignment
from fastgm.learning.parameters import Parameters
from fastgm.learning.priors import Conjugate, Prior

_LEVELS = expit(np.arange(-9, 6.1, 0.25))  # of an edge's probability
_EM_STEPS = 30
_SMOOTHING = 2.0  # pairs, spread over all levels


@dataclass(frozen=True)
class Finisher:
    prior: Prior
    level_prob: np.ndarray | None = None  # None leaves the prior's own estimates as they are

    @classmethod
    def fit(cls, prior: Prior, alignments: Sequence[Alignment]) -> "Finisher":
        if not isinstance(prior, Conjugate):
            return cls(prior)
        likelihood, kind = _level_likelihoods(alignments)
        n_pairs = np.bincount(kind, minlength=len(likelihood)) / 2  # each has two cells
        weights = np.ones(len(_LEVELS))
        for _ in range(_EM_STEPS):
            weights *= (n_pairs / (likelihood @ weights)) @ likelihood
            weights += _SMOOTHING / len(_LEVELS)
        return cls(prior.tuned(alignments, thoroughly=True), weights / weights.sum())

    def parameters(self, alignment: Alignment) -> Parameters:
        model = self.prior.estimate(alignment)
        if self.level_prob is None:
            return model
        likelihood, kind = _level_likelihoods([alignment])
        posterior, edge = likelihood * self.level_prob, model.edge.copy()
        seen = alignment.statistics.together > 0
        edge[0, seen] = (posterior @ _LEVELS / posterior.sum(axis=1))[kind]
        return _with_own_noise(replace(model, edge=edge), alignment)


def _level_likelihoods(alignments: Sequence[Alignment]) -> tuple[np.ndarray, np.ndarray]:
    """(kinds, levels), and the kind of each pair cell that was seen: its edges and gaps."""
    together = np.concatenate([a.statistics.together for a in alignments])
    edges = np.concatenate([a.statistics.edge[0] for a in alignments])
    counts, kind = np.unique((edges + 1j * (together - edges))[together > 0], return_inverse=True)
    logs = np.outer(counts.real, np.log(_LEVELS)) + np.outer(counts.imag, np.log1p(-_LEVELS))
    return softmax(logs, axis=1), kind


def _with_own_noise(model: Parameters, alignment: Alignment) -> Parameters:
    """Noise differs by class too, so the external cells follow the graphs' own externals."""
    graphs, external = alignment.graphs, alignment.places == EXTERNAL
    touching = external[graphs.flat_ends].any(axis=0)
    node = model.encoding.nodes.blended(model.external_node, graphs.packed.nodes, external)
    edge = model.encoding.edges.blended(model.external_edge, graphs.packed.edges, touching)
    n_pairs = (graphs.sizes * (graphs.sizes - 1)).sum() - alignment.statistics.together.sum()
    # The pooled density counts for two edges, or for two gaps where those are rarer.
    prior_pairs = 2 / min(edge[0, 0], 1 - edge[0, 0])
    edge[0] = (touching.sum() + prior_pairs * edge[0]) / (n_pairs / 2 + prior_pairs)
    return replace(model, external_node=node, external_edge=edge)
