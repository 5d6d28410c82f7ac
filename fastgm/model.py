"""One generative model of graphs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastgm.estimator import GraphEstimator, RandomState, count_or_auto, generator
from fastgm.graph import Graph
from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch, Encoding
from fastgm.learning.em import Learner
from fastgm.learning.explanation import log_factors
from fastgm.learning.parameters import Parameters, as_square, log_geometric
from fastgm.learning.priors import PRIORS
from fastgm.learning.sampling import sample_graph
from fastgm.learning.specified import specified_parameters


@dataclass(repr=False, eq=False)
class GraphModel(TransformerMixin, GraphEstimator):
    n_nodes: int | str = "auto"

    def fit(self, graphs: Any, y: None = None) -> Self:
        self._check_options()
        graphs = self._graphs(graphs)
        encoding = Encoding.pool(graphs)
        learner = Learner(
            PRIORS[self.prior](encoding), self._matcher(), count_or_auto("n_nodes", self.n_nodes, 0)
        )
        return self._adopt(
            learner, learner.learn(encoding.pack(graphs), generator(self.random_state))
        )

    def _adopt(self, learner: Learner, alignment: Alignment) -> Self:
        self.parameters_ = learner.prior.estimate(alignment)
        self.message_length_ = learner.prior.length(alignment)
        self.order_search_ = dict(sorted(learner.lengths.items()))
        self.correspondences_ = alignment.graphs.split(alignment.places)
        return self

    @classmethod
    def from_parameters(
        cls,
        node_prob: ArrayLike,
        edge_prob: ArrayLike,
        weight_mean: ArrayLike | None = None,
        weight_var: ArrayLike | None = None,
        *,
        external_prob: float,
        external_edge_prob: float | None = None,
        external_weight_mean: ArrayLike | None = None,
        external_weight_var: ArrayLike | None = None,
        **options: Any,
    ) -> Self:
        model = cls(**options)
        model._check_options()
        model.parameters_ = specified_parameters(
            node_prob,
            edge_prob,
            weight_mean,
            weight_var,
            external_prob,
            external_edge_prob,
            external_weight_mean,
            external_weight_var,
        )
        return model

    @property
    def _encoding(self) -> Encoding:
        return self.parameters_.encoding

    @property
    def n_nodes_(self) -> int:
        return self.parameters_.n_nodes

    @property
    def node_prob_(self) -> np.ndarray:
        return self.parameters_.node[0].copy()

    @property
    def edge_prob_(self) -> np.ndarray:
        return as_square(self.parameters_.edge[0].copy(), self.n_nodes_)

    @property
    def external_prob_(self) -> float:
        return self.parameters_.external_prob

    @property
    def weight_mean_(self) -> np.ndarray | None:
        return self._moments("weights", 0)

    @property
    def weight_var_(self) -> np.ndarray | None:
        return self._moments("weights", 1)

    @property
    def node_feature_mean_(self) -> np.ndarray | None:
        return self._moments("node_features", 0)

    @property
    def node_feature_var_(self) -> np.ndarray | None:
        return self._moments("node_features", 1)

    @property
    def external_edge_prob_(self):
        return self.parameters_.external_edge_prob

    @property
    def external_weight_mean_(self):
        for b in self._encoding.edges.of("weights"):
            return b.family.in_user_units(self.parameters_.external_edge[b.rows])[0].squeeze()

    @property
    def external_weight_var_(self):
        for b in self._encoding.edges.of("weights"):
            return b.family.in_user_units(self.parameters_.external_edge[b.rows])[1].squeeze()

    def _moments(self, role: str, which: int) -> np.ndarray | None:
        model, on_edges = self.parameters_, role == "weights"
        for block in (model.encoding.edges if on_edges else model.encoding.nodes).of(role):
            values = block.family.in_user_units(
                (model.edge if on_edges else model.node)[block.rows]
            )[which]
            values = np.moveaxis(as_square(values, model.n_nodes) if on_edges else values, 0, -1)
            return values[..., 0] if values.shape[-1] == 1 else values
        return None

    def match(self, graphs: Any) -> list[np.ndarray]:
        batch = self._pack(graphs)
        return batch.split(self._matcher().match(self.parameters_, batch).places)

    def log_likelihood(self, graph: Any, correspondence: ArrayLike) -> float:
        (graph,) = self._graphs([graph])
        factors = log_factors(self.parameters_, graph, np.asarray(correspondence, dtype=int))
        return float(sum(np.sum(factor) for factor in factors))

    def score_samples(self, graphs: Any) -> np.ndarray:
        batch = self._pack(graphs)
        scores = self._matcher().match(self.parameters_, batch).scores
        return scores + self.parameters_.log_unlabelled_noise(batch)

    def sample(
        self, n_graphs: int = 1, random_state: RandomState = None
    ) -> tuple[list[Graph], list[np.ndarray]]:
        rng = generator(random_state)
        samples = [sample_graph(self.parameters_, rng) for _ in range(n_graphs)]
        return [graph for graph, _ in samples], [place for _, place in samples]
