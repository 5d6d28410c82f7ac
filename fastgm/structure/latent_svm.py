"""A structured SVM that labels the nodes of a scene, and infers which of them interact."""

import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from fastgm.checks import check_choice, check_count, check_size
from fastgm.graph import Graph
from fastgm.structure.alternation import (
    LABEL_BUDGET,
    Problem,
    alternate,
    edge_step,
    label_step,
    make_problem,
)
from fastgm.structure.cutting_planes import Contest, CuttingPlanes
from fastgm.structure.joint import METHODS, check_problem_size, run_method
from fastgm.structure.scenes import (
    Answer,
    JointFeatures,
    Scaling,
    Scene,
    checked_edges,
    checked_labels,
    checked_scenes,
    pair_rows,
    starting_graphs,
)
from fastgm.structure.search import Search

_ONE_CLIMB = "one climb"
_NO_EDGES = np.empty((0, 2), np.int64)


class LatentGraphSVM(BaseEstimator):
    """Learn to label the nodes of scenes whose graphs are never observed.

    A scene is a pair: node features of shape (n, d), and pair features of shape (n, n, e), whose
    diagonal is ignored. Node i with label a scores ``node_coef_[a] @ x[i]``. An edge i, j with
    labels a, b scores ``pair_coef_[a, b] @ x[i, j] + pair_coef_[b, a] @ x[j, i]``, so the order
    of the nodes does not matter. The x are the features, standardised and with a 1 appended.

    Parameters
    ----------
    C : float
        The weight of each scene's margin violation. The margin is the number of wrong labels.
    max_degree : int or None
        The most edges that a node may have in an inferred graph. 0 gives the multiclass SVM.
    inference : {"exact", "alternating", "lp"}
        As `method` in `joint_map`.
    class_weight : None, "balanced" or dict
        Multiplies C, for each scene, by the mean weight of its nodes' true classes.
    tol : float
        Stop when a round can lower the objective by no more than this share.
    max_iter : int
        The most rounds in a stage of training. A round infers each scene's graph and its worst
        rival labels, and refits the weights.
    random_state : int

    Attributes
    ----------
    classes_ : array of shape (K,)
    node_coef_ : array of shape (K, d + 1)
    pair_coef_ : array of shape (K, K, e + 1)
    objective_ : float
    n_iter_ : int

    Examples
    --------
    >>> pairs = np.ones((2, 2, 1))
    >>> scenes = [([[-1.0], [1.0]], pairs), ([[2.0], [-2.0]], pairs)]
    >>> LatentGraphSVM().fit(scenes, [["a", "b"], ["b", "a"]]).predict(scenes)[1].tolist()
    ['b', 'a']
    """

    def __init__(
        self,
        C: float = 1.0,
        max_degree: int | None = 2,
        inference: str = "exact",
        *,
        class_weight: str | dict[Any, float] | None = None,
        tol: float = 0.01,
        max_iter: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.max_degree = max_degree
        self.inference = inference
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self, scenes: Iterable[Any], labels: Iterable[Any], graphs: Any = None
    ) -> "LatentGraphSVM":
        """Learn from one array of labels a scene. Given `graphs`, they are fixed, not latent."""
        self._check_parameters()
        raw = checked_scenes(scenes)
        named = [classes for classes in checked_labels(labels, raw) if len(classes)]
        if not named:
            raise ValueError("There is nothing to learn from: give a scene with at least one node.")
        all_labels = np.concatenate(named)
        self.classes_, codes = np.unique(all_labels, return_inverse=True)
        truths = np.split(codes, np.cumsum([len(nodes) for nodes, _ in raw])[:-1])
        self._node_scaling = Scaling.of(np.concatenate([nodes for nodes, _ in raw]))
        self._pair_scaling = Scaling.of(pair_rows(raw))
        self._on_fixed_graphs = graphs is not None
        prepared = self._prepare(raw)

        costs = compute_class_weight(self.class_weight, classes=self.classes_, y=all_labels)
        for cost in costs:
            check_size("class_weight", cost)
        scene_costs = np.array([costs[classes].sum() / max(len(classes), 1) for classes in truths])
        fixed_edges = self._fixed_edges(graphs, raw)
        edges = fixed_edges or starting_graphs(prepared, truths, self.max_degree)
        examples = list(zip(prepared, map(Answer, truths, edges), strict=True))
        self._train(examples, self.C * scene_costs, latent=fixed_edges is None)
        return self

    def predict(self, scenes: Iterable[Any], graphs: Any = None) -> list[np.ndarray]:
        """One array of labels a scene: on `graphs` if they are given, else on inferred graphs."""
        return [self.classes_[answer.labels] for answer in self._answers(scenes, graphs)]

    def predict_graphs(self, scenes: Iterable[Any]) -> list[Graph]:
        """The inferred graph of each scene, with the predicted labels as `node_labels`."""
        return [
            Graph(len(labels), edges, node_labels=self.classes_[labels])
            for labels, edges in self._answers(scenes, None)
        ]

    def score(self, scenes: Iterable[Any], labels: Iterable[Any], graphs: Any = None) -> float:
        """The share of all nodes that are labelled correctly."""
        checked = checked_scenes(scenes)
        both = zip(self.predict(checked, graphs), checked_labels(labels, checked), strict=True)
        return float(np.concatenate([predicted == true for predicted, true in both]).mean())

    def _check_parameters(self) -> None:
        check_size("C", self.C, zero=False)
        check_size("tol", self.tol, zero=False)
        check_count("max_iter", self.max_iter, 1)
        check_choice("inference", self.inference, METHODS)
        if self.max_degree is not None:
            check_count("max_degree", self.max_degree)

    def _prepare(self, scenes: Sequence[Scene]) -> list[Scene]:
        largest = max((len(nodes) for nodes, _ in scenes), default=0)
        check_problem_size(largest, len(self.classes_), self.inference)
        return [
            Scene(self._node_scaling.apply(nodes), self._pair_scaling.apply(pairs))
            for nodes, pairs in scenes
        ]

    def _fixed_edges(self, graphs: Any, scenes: Sequence[Scene]) -> list[np.ndarray] | None:
        if graphs is not None:
            return checked_edges(graphs, scenes)
        return [_NO_EDGES] * len(scenes) if self.max_degree == 0 else None

    def _train(self, examples: list[tuple[Scene, Answer]], C: np.ndarray, latent: bool) -> None:
        rng = np.random.default_rng(self.random_state)
        features = JointFeatures([scene for scene, _ in examples], len(self.classes_))
        solver = CuttingPlanes(features.width, C, rng)

        def contest(inference: str | None, weights: np.ndarray) -> Contest:
            self.node_coef_, self.pair_coef_ = features.split(weights)
            found = [self._truth_and_rival(*example, inference, rng) for example in examples]
            truths, rivals = zip(*found, strict=True)
            losses = [np.count_nonzero(truth.labels != rival.labels) for truth, rival in found]
            return Contest(features(truths), features(rivals), np.array(losses))

        # Zero weights make all graphs tie, so training starts on fixed ones. Then one quick climb
        # finds rivals for as long as it can, and the chosen inference finishes.
        for inference in (None, _ONE_CLIMB, self.inference) if latent else (None,):
            converged = solver.descend(partial(contest, inference), self.tol, self.max_iter)
        self.node_coef_, self.pair_coef_ = features.split(solver.weights)
        self.objective_, self.n_iter_ = solver.objective, solver.n_rounds
        if not converged:
            warnings.warn(
                f"LatentGraphSVM did not converge in {self.max_iter} rounds: raise max_iter or "
                "tol, or lower C.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _truth_and_rival(
        self, scene: Scene, truth: Answer, inference: str | None, rng: np.random.Generator
    ) -> tuple[Answer, Answer]:
        """The true labels with their best graph, and the answer that most violates its margin.

        With no inference, both keep the graph that `truth` has.
        """
        labels, edges = truth
        unary, potentials = self._potentials(scene)
        unary += labels[:, None] != np.arange(len(self.classes_))
        if inference is None:
            return truth, _on_graph(unary, potentials, edges)
        problem = make_problem(unary, potentials, self.max_degree)
        return Answer(labels, edge_step(problem, labels).edges), _infer(problem, inference, rng)

    def _answers(self, scenes: Iterable[Any], graphs: Any) -> list[Answer]:
        check_is_fitted(self)
        self._check_parameters()
        raw = checked_scenes(scenes, (len(self._node_scaling.mean), len(self._pair_scaling.mean)))
        if self._on_fixed_graphs and graphs is None:
            warnings.warn(
                "This model was fitted on given graphs, and has not learned to infer them: pass "
                "graphs here too.",
                stacklevel=3,
            )
        fixed_edges = self._fixed_edges(graphs, raw)
        rng = np.random.default_rng(self.random_state)
        answers = []
        for index, scene in enumerate(self._prepare(raw)):
            unary, potentials = self._potentials(scene)
            if fixed_edges is not None:
                answers.append(_on_graph(unary, potentials, fixed_edges[index]))
            else:
                problem = make_problem(unary, potentials, self.max_degree)
                answers.append(_infer(problem, self.inference, rng))
        return answers

    def _potentials(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        """The (n, K) unary scores and the symmetric (n, K, n, K) edge scores."""
        (n_nodes, _, width), n_classes = scene.pairs.shape, len(self.classes_)
        products = scene.pairs.reshape(-1, width) @ self.pair_coef_.reshape(-1, width).T
        one_way = products.reshape(n_nodes, n_nodes, n_classes, n_classes)
        potentials = one_way.transpose(0, 2, 1, 3) + one_way.transpose(1, 3, 0, 2)
        return scene.nodes @ self.node_coef_.T, potentials


def _on_graph(unary: np.ndarray, potentials: np.ndarray, edges: np.ndarray) -> Answer:
    labels = unary.argmax(axis=1)
    if len(edges):
        labels = label_step(unary, potentials, edges, labels, LABEL_BUDGET)
    return Answer(labels, edges)


def _infer(problem: Problem, inference: str, rng: np.random.Generator) -> Answer:
    start = problem.unary.argmax(axis=1)
    if inference == _ONE_CLIMB:
        best = alternate(problem, edge_step(problem, start))
    else:
        search = Search(problem, start)
        run_method(search, inference, rng)
        best = search.best
    return Answer(best.labels, best.edges)
