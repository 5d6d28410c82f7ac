"""One generative model of graphs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastgm.estimator import GraphEstimator, generator
from fastgm.graph import title
from fastgm.learning import embedding
from fastgm.learning.em import Fit, Learner
from fastgm.learning.explanation import log_likelihood
from fastgm.learning.parameters import Parameters
from fastgm.learning.specified import specified_parameters
from fastgm.progress import progress_bar
from fastgm.readout import Readout


@dataclass(repr=False, eq=False)
class GraphModel(TransformerMixin, Readout, GraphEstimator):
    """Torsello and Dowe's generative model, learned without known node correspondences.

    Each model node appears in a graph with its own probability, and so does each edge between
    nodes that appear. Further, external nodes are noise.

    Parameters
    ----------
    n_nodes : "auto" or int
        With "auto", the message length chooses the size.
    prior : {"conjugate", "jeffreys"}
        "jeffreys" is the paper's maximum-likelihood estimator.
    matcher : {"belief", "graduated"}
        "graduated" is the paper's matcher.
    n_jobs : int
        Threads; -1 is all cores. Results do not depend on it.
    random_state : int, Generator or None
    verbose : "auto" or bool
        With "auto", a long fit shows a progress bar on a terminal.
    weight, node_features, node_labels, edge_labels, symmetrize, merge_parallel, drop_self_loops
        As in `as_graph`.

    Attributes
    ----------
    n_nodes_ : int
    node_prob_, edge_prob_ : arrays of shape (n,) and (n, n)
        The paper's theta and tau.
    external_prob_, external_edge_prob_ : float
        The paper's theta-bar and tau-bar.
    weight_mean_, weight_var_ : arrays of shape (n, n), or (n, n, d) for several weights
    external_weight_mean_, external_weight_var_ : float, or arrays of shape (d,)
    node_feature_mean_, node_feature_var_ : arrays of shape (n,) or (n, d)
    node_label_prob_, edge_label_prob_ : arrays of shape (n, labels + 1) and (n, n, labels + 1)
        The last entry is for all unseen labels. With several columns, a list of such arrays.
    node_label_values_, edge_label_values_ : the labels, in that order
    message_length_ : float
        In nats.
    order_search_ : dict
        The shortest message at each size tried.
    correspondences_ : list of arrays
        Of the training graphs, as `match` returns them.

    Attributes of a kind that the graphs do not have are None.

    Examples
    --------
    >>> from fastgm.datasets import make_planted
    >>> graphs = make_planted("mesh", n_nodes=12, n_graphs=40, random_state=0).graphs
    >>> GraphModel().fit(graphs).n_nodes_
    12
    """

    n_nodes: int | str = "auto"

    decision_function = GraphEstimator.score_against_noise

    def fit(self, graphs: Any, y: Any = None) -> Self:
        """Learn the model from a list of anything that `as_graph` takes. `y` is ignored."""
        self._check_options()
        rng = generator(self.random_state)
        with progress_bar(self.verbose) as progress:
            learner, batch = self._prepare(self._graphs(graphs), self.n_nodes, progress)
            learner = learner.suited_to(batch)
            draft = learner.draft(batch, rng)
            learner = learner.tuned([draft])
            return self._adopt(learner, learner.scan_sizes(learner.refine(draft, rng), rng))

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
        """A model with the given parameters, ready to match, score and sample.

        Matrices are symmetric, and their diagonals are ignored. External edges get, unless stated,
        the mean edge probability and the mean and variance of all the weights that the core gives.
        `options` go to the constructor.

        Examples
        --------
        >>> model = GraphModel.from_parameters([0.9, 0.8], 0.5, external_prob=0.1)
        >>> model.edge_prob_
        array([[0. , 0.5],
               [0.5, 0. ]])
        """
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

    def log_likelihood(self, graph: Any, correspondence: ArrayLike) -> float:
        """The paper's log P(g | G, sigma), for a correspondence as `match` returns it."""
        check_is_fitted(self)
        (graph,) = self._graphs([graph])
        place = np.asarray(correspondence)
        if place.shape != (graph.n_nodes,) or (place.size and place.dtype.kind not in "iu"):
            raise ValueError(
                f"{title(graph.name)} has {graph.n_nodes} nodes: the correspondence must hold one "
                f"integer for each, but it is {place.dtype} of shape {place.shape}."
            )
        matched = place[place != -1]
        if len(np.intersect1d(matched, np.arange(self.n_nodes_))) != len(matched):
            raise ValueError(
                "The correspondence must hold -1 for an external node and otherwise a model node "
                f"from 0 to {self.n_nodes_ - 1}, each at most once."
            )
        return log_likelihood(self.parameters_, graph, place.astype(np.int64))

    def transform(self, graphs: Any) -> np.ndarray:
        """A row for each graph, in model order; `get_feature_names_out` names the columns.

        Node presence and edge presence are 0 or 1. Node features and weights follow, with NaN
        where the node or the edge is not there.
        """
        graphs = self._graphs(graphs)
        batch = self._pack(graphs)
        places = self._matcher().match(self.parameters_, batch).places
        return embedding.embed(self.parameters_, graphs, batch, places)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names such as ``node_3``, ``edge_0_3`` and ``edge_0_3_weight``."""
        check_is_fitted(self)
        return np.array(embedding.column_names(self.parameters_), dtype=object)

    def _models(self) -> tuple[list[Parameters], np.ndarray]:
        return [self._fitted], np.ones(1)

    def _adopt(self, learner: Learner, fit: Fit) -> Self:
        """Take over a fit, with the most frequent nodes first."""
        alignment = fit.alignment.by_frequency()
        self.parameters_ = learner.prior.estimate(alignment)
        self.message_length_ = fit.length
        self.order_search_ = dict(sorted((fit.lengths | {alignment.n_nodes: fit.length}).items()))
        self.correspondences_ = alignment.graphs.split(alignment.places)
        return self
