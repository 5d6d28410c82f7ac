"""A mixture of graph models: clusters, with a likelihood."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from fastgm.estimator import GraphEstimator, count_or_auto, generator
from fastgm.learning.clustering import cluster
from fastgm.learning.em import Learner
from fastgm.learning.parameters import Parameters
from fastgm.learning.partition import Component, mixture_length
from fastgm.model import GraphModel
from fastgm.progress import progress_bar


@dataclass(repr=False, eq=False)
class GraphMixture(GraphEstimator):
    """Cluster graphs, with a `GraphModel` for each cluster.

    Parameters
    ----------
    n_components : "auto" or int
        With "auto", the message length chooses the number of components.
    n_nodes, prior, matcher, n_jobs, random_state, verbose, and the attribute options
        As in `GraphModel`.

    Attributes
    ----------
    components_ : list of GraphModel
        The largest first. Each one's `correspondences_` are those of its own graphs.
    n_components_ : int
    weights_ : array of shape (n_components_,)
    labels_ : array of shape (n_graphs,)
        The component of each training graph.
    message_length_ : float
        In nats.

    Examples
    --------
    >>> from fastgm.datasets import make_planted
    >>> graphs = [g for seed in (0, 1) for g in make_planted("mesh", 12, 30, seed).graphs]
    >>> GraphMixture().fit(graphs).n_components_
    2
    """

    n_components: int | str = "auto"
    _: KW_ONLY
    n_nodes: int | str = "auto"

    decision_function = GraphEstimator.score_against_noise

    def fit(self, graphs: Any, y: Any = None) -> Self:
        """Learn the mixture from a list of anything that `as_graph` takes. `y` is ignored."""
        self._check_options()
        graphs = self._graphs(graphs)
        wanted = count_or_auto("n_components", self.n_components, 1, len(graphs))
        with progress_bar(self.verbose) as progress:
            learner, batch = self._prepare(graphs, self.n_nodes, progress)
            return self._adopt(*cluster(learner, batch, wanted, generator(self.random_state)))

    def fit_predict(self, graphs: Any, y: Any = None) -> np.ndarray:
        """Fit, and return `labels_`."""
        return self.fit(graphs).labels_

    def predict(self, graphs: Any) -> np.ndarray:
        """The most probable component of each graph."""
        return self._choose_models(self._pack(graphs))

    def predict_proba(self, graphs: Any) -> np.ndarray:
        """The probability of each component, (n_graphs, n_components_)."""
        return softmax(self._scores(self._pack(graphs)).with_twins + np.log(self.weights_), axis=1)

    @property
    def n_components_(self) -> int:
        return len(self._models()[0])

    def _models(self) -> tuple[list[Parameters], np.ndarray]:
        check_is_fitted(self)
        return [component.parameters_ for component in self.components_], self.weights_

    def _adopt(self, learner: Learner, components: list[Component]) -> Self:
        counts = np.array([len(component.members) for component in components])
        self.components_ = [
            GraphModel(self.n_nodes, **self._options())._adopt(learner, component.fit)
            for component in components
        ]
        self.weights_ = counts / counts.sum()
        self.labels_ = np.empty(counts.sum(), np.int64)
        for number, component in enumerate(components):
            self.labels_[component.members] = number
        self.message_length_ = mixture_length(components)
        return self
