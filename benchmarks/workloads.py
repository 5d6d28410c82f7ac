"""The learner's planted workloads, and the quality of an answer to one."""

import numpy as np
from scipy.special import gammaln

from fastgm.datasets import make_planted


def planted(family, n_nodes, n_graphs, seed=0):
    """A planted sample, with its model on one thread."""
    sample = make_planted(family, n_nodes, n_graphs, [2027, n_nodes, seed])
    sample.model.set_params(n_jobs=1)
    return sample


def solved(sample, found):
    """The share of matches that score at least as much as the planted correspondence."""

    def score(graph, place):
        return sample.model.log_likelihood(graph, place) + gammaln(np.sum(place < 0) + 1)

    cases = zip(sample.graphs, sample.correspondences, found, strict=False)
    return float(np.mean([score(g, ours) >= score(g, truth) - 1e-6 for g, truth, ours in cases]))
