"""What the graph estimators share: their options, their input, and their scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import logsumexp
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from fastgm.checks import check_choice, check_count
from fastgm.convert import as_graphs
from fastgm.graph import Graph
from fastgm.learning.batch import Batch, Encoding
from fastgm.learning.em import Learner
from fastgm.learning.explanation import Explanation, explain
from fastgm.learning.limits import MAX_NODES
from fastgm.learning.matcher import ROUNDS, Matcher
from fastgm.learning.parameters import Parameters
from fastgm.learning.priors import PRIORS
from fastgm.learning.sampling import sample_graph
from fastgm.learning.scoring import Scores, noise_scores, score_models
from fastgm.learning.workspace import check_fit_memory
from fastgm.options import AttributeOptions, Names
from fastgm.parallel import thread_count
from fastgm.progress import Progress

RandomState = int | np.random.Generator | np.random.RandomState | None


@dataclass(kw_only=True, repr=False, eq=False)
class GraphEstimator(BaseEstimator, ABC):
    """A weighted set of graph models. `GraphModel` describes the options."""

    prior: str = "conjugate"
    matcher: str = "belief"
    n_jobs: int | None = -1
    random_state: RandomState = 0
    verbose: bool | str = "auto"
    weight: Names = "auto"
    node_features: Names = ()
    node_labels: Names = ()
    edge_labels: Names = ()
    symmetrize: bool = False
    merge_parallel: str | None = None
    drop_self_loops: bool = False

    def match(self, graphs: Any) -> list[np.ndarray]:
        """For each graph, the model node of each of its nodes, or -1 for an external node.

        Where there are several models, this is the one that explains the graph best, within its
        predicted class if it has one.
        """
        batch, (models, _) = self._pack(graphs), self._models()
        if len(models) == 1:
            return batch.split(self._matcher().match(models[0], batch).places)
        choice, places = self._choose_models(batch), batch.all_external()
        for number in np.unique(choice):
            members = np.flatnonzero(choice == number)
            found = self._matcher().match(models[number], batch.take(members))
            places[batch.node_rows(members)] = found.places
        return batch.split(places)

    def score_samples(self, graphs: Any) -> np.ndarray:
        """For each graph, an estimate of log P(g | G): the term of its best correspondence."""
        return self._log_probabilities(self._pack(graphs))

    def score(self, graphs: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(graphs).mean())

    def score_against_noise(self, graphs: Any) -> np.ndarray:
        """`score_samples` less each graph's score as pure noise: low means odd.

        Models and mixtures also offer it as `decision_function`. A classifier does not, because
        scikit-learn would take it for a score of the classes.
        """
        batch = self._pack(graphs)
        return self._log_probabilities(batch) - noise_scores(batch)

    def explain(self, graph: Any) -> Explanation:
        """Break a graph's score under the model that `match` uses into its nodes and edges."""
        graphs = self._graphs([graph])
        model = self._models()[0][self._choose_models(batch := self._pack(graphs))[0]]
        return explain(model, graphs[0], self._matcher().match(model, batch).places)

    def sample(
        self, n_graphs: int = 1, random_state: RandomState = None
    ) -> tuple[list[Graph], list[np.ndarray]]:
        """Draw graphs in shuffled node order, with their correspondences."""
        check_count("n_graphs", n_graphs)
        rng, (models, weights) = generator(random_state), self._models()
        choice = rng.choice(len(models), n_graphs, p=weights) if len(models) > 1 else [0] * n_graphs
        samples = [sample_graph(models[number], rng) for number in choice]
        return [graph for graph, _ in samples], [place for _, place in samples]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags

    @abstractmethod
    def _models(self) -> tuple[list[Parameters], np.ndarray]:
        """Every model, and its share of the graphs."""

    def _choose_models(self, batch: Batch) -> np.ndarray:
        weights = self._models()[1]
        if len(weights) == 1:
            return np.zeros(len(batch), int)
        return (self._scores(batch).with_twins + np.log(weights)).argmax(axis=1)

    def _scores(self, batch: Batch) -> Scores:
        return score_models(self._matcher(), self._models()[0], batch)

    def _log_probabilities(self, batch: Batch) -> np.ndarray:
        return logsumexp(self._scores(batch).largest_term + np.log(self._models()[1]), axis=1)

    def _graphs(self, graphs: Any) -> list[Graph]:
        return as_graphs(graphs, AttributeOptions.of(self), MAX_NODES)

    def _pack(self, graphs: Any) -> Batch:
        self._check_options()
        return self._models()[0][0].encoding.pack(self._graphs(graphs), self.n_jobs)

    def _matcher(self) -> Matcher:
        return Matcher(self.matcher, self.n_jobs)

    def _check_options(self) -> None:
        check_choice("prior", self.prior, list(PRIORS))
        check_choice("matcher", self.matcher, list(ROUNDS))
        if self.verbose not in (0, 1):
            check_choice("verbose", self.verbose, ("auto", True, False))
        thread_count(self.n_jobs)

    def _prepare(
        self, graphs: list[Graph], n_nodes: int | str, progress: Progress
    ) -> tuple[Learner, Batch]:
        """Pool and pack the training graphs."""
        size = count_or_auto("n_nodes", n_nodes, 0, MAX_NODES)
        encoding = Encoding.pool(graphs)
        check_fit_memory(graphs, encoding, size, self.matcher)
        batch, prior = encoding.pack(graphs, self.n_jobs), PRIORS[self.prior](encoding)
        if size is not None and size > prior.size_limit(batch):
            raise ValueError(
                f"n_nodes={size} is more than the largest graph's {prior.size_limit(batch)}, which "
                f"prior={self.prior!r} does not allow: lower it, or use the default prior."
            )
        return Learner(prior, Matcher(self.matcher, self.n_jobs, progress), size), batch

    def _options(self) -> dict[str, Any]:
        """The options to hand down to an estimator's parts."""
        return {option.name: getattr(self, option.name) for option in fields(GraphEstimator)}


def count_or_auto(name: str, value: Any, least: int, most: int) -> int | None:
    """A checked count, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not least <= int(value) <= most
    ):
        raise ValueError(f"{name}={value!r} is not valid: give 'auto', or from {least} to {most}.")
    return int(value)


def generator(random_state: RandomState) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):  # it cannot spawn streams
        random_state = int(random_state.randint(2**31 - 1))
    return np.random.default_rng(random_state)
