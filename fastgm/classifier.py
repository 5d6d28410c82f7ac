"""A classifier with a generative model of each class."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fastgm.checks import check_choice
from fastgm.estimator import GraphEstimator, count_or_auto, generator
from fastgm.learning.batch import Batch
from fastgm.learning.classification.calibration import Calibration
from fastgm.learning.classification.classes import held_out_scores, learn_classes, mix_by_class
from fastgm.learning.classification.finishing import Finisher
from fastgm.learning.parameters import Parameters
from fastgm.mixture import GraphMixture
from fastgm.progress import progress_bar


@dataclass(repr=False, eq=False)
class GraphClassifier(ClassifierMixin, GraphEstimator):
    """Classify graphs, with a `GraphMixture` for each class.

    Parameters
    ----------
    n_components : "auto" or int
        Components a class. "auto" gives one wherever the data supports no more.
    calibrate : "auto" or bool
        Fit the class probabilities on training graphs that are held out in turn. Where it helps
        them, this also weighs in the graph's size, its nodes' neighbourhoods, and its most similar
        training graphs, which the classifier then keeps. False is Bayes' rule on the raw scores,
        and so is "auto" under the paper's prior.
    n_nodes, prior, matcher, n_jobs, random_state, verbose, and the attribute options
        As in `GraphModel`.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    class_prior_ : array of shape (n_classes,)
        The training frequencies.
    models_ : list of GraphMixture
        In the order of `classes_`.

    Examples
    --------
    >>> from fastgm.datasets import make_planted
    >>> a, b = (make_planted("mesh", 10, 21, seed).graphs for seed in (0, 1))
    >>> classifier = GraphClassifier().fit(a[1:] + b[1:], ["a"] * 20 + ["b"] * 20)
    >>> classifier.predict([a[0], b[0]]).tolist()
    ['a', 'b']
    """

    n_components: int | str = "auto"
    _: KW_ONLY
    calibrate: bool | str = "auto"
    n_nodes: int | str = "auto"

    def fit(self, graphs: Any, y: Any) -> Self:
        """Learn from a list of anything that `as_graph` takes, and the class of each."""
        self._check_options()
        graphs = self._graphs(graphs)
        names, classes = _encode_classes(y, len(graphs))
        wanted = count_or_auto("n_components", self.n_components, 1, len(graphs))
        check_choice("calibrate", self.calibrate, ("auto", True, False))
        calibrate = self.prior == "conjugate" if self.calibrate == "auto" else self.calibrate
        rng = generator(self.random_state)

        with progress_bar(self.verbose, len(names) + 1) as progress:
            learner, batch = self._prepare(graphs, self.n_nodes, progress)
            learner, mixtures = learn_classes(learner, batch, classes, wanted, rng)
            alignments = [part.fit.alignment for mixture in mixtures for part in mixture]
            finisher = Finisher.fit(learner.prior, alignments)
            batch = replace(batch, encoding=finisher.prior.encoding)
            calibration = Calibration.raw(classes)
            if calibrate and len(names) > 1:
                held_out, scores = held_out_scores(learner, finisher, batch, classes, mixtures, rng)
                calibration = calibration.fitted(
                    learner.matcher, batch, classes, held_out, scores, rng
                )

        options = {"n_nodes": self.n_nodes, **self._options()}
        self.models_ = [
            GraphMixture(self.n_components, **options)._adopt(learner, components)
            for components in mixtures
        ]
        for mixture, components in zip(self.models_, mixtures, strict=True):
            for model, component in zip(mixture.components_, components, strict=True):
                model.parameters_ = finisher.parameters(component.fit.alignment.by_frequency())
        self.classes_, self.class_prior_ = names, np.bincount(classes) / len(classes)
        self.calibration_ = calibration
        return self

    def predict(self, graphs: Any) -> np.ndarray:
        """The most probable class of each graph."""
        best = self.predict_log_proba(graphs).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, graphs: Any) -> np.ndarray:
        """The probability of each class, (n_graphs, n_classes)."""
        return np.exp(self.predict_log_proba(graphs))

    def predict_log_proba(self, graphs: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        batch = self._pack(graphs)
        return self._log_class_probabilities(batch, self._scores(batch).with_twins)

    @property
    def _owners(self) -> np.ndarray:
        """The class of each of `_models`."""
        return np.repeat(np.arange(len(self.models_)), [len(m.weights_) for m in self.models_])

    def _models(self) -> tuple[list[Parameters], np.ndarray]:
        check_is_fitted(self)
        models = [part.parameters_ for mixture in self.models_ for part in mixture.components_]
        weights = np.concatenate([mixture.weights_ for mixture in self.models_])
        return models, weights * self.class_prior_[self._owners]

    def _log_class_probabilities(self, batch: Batch, scores: np.ndarray) -> np.ndarray:
        by_class = mix_by_class(scores, [mixture.weights_ for mixture in self.models_])
        return self.calibration_.log_probabilities(self._matcher(), batch, by_class)

    def _choose_models(self, batch: Batch) -> np.ndarray:
        scores = self._scores(batch).with_twins
        predicted = self._log_class_probabilities(batch, scores).argmax(axis=1)
        eligible = self._owners == predicted[:, None]
        return np.where(eligible, scores + np.log(self._models()[1]), -np.inf).argmax(axis=1)


def _encode_classes(y: Any, n_graphs: int) -> tuple[np.ndarray, np.ndarray]:
    if y is None:
        raise ValueError(
            "GraphClassifier requires y to be passed, but the target y is None. For graphs "
            "without classes, use GraphModel or GraphMixture."
        )
    # As objects, since NumPy would turn a NaN among strings into the class "nan".
    for index, name in enumerate(np.asarray(y, dtype=object).ravel()):
        if name is None or str(name == name) != "True":  # pandas' NA equals itself as NA
            raise ValueError(
                f"The class of graph {index} is missing: give it one, or leave it out."
            )
    y = column_or_1d(y, warn=True)
    if len(y) != n_graphs:
        raise ValueError(f"There are {n_graphs} graphs but {len(y)} classes: give one for each.")
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)
