"""A classifier with a generative model for each class."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from fastgm.estimator import GraphEstimator, generator
from fastgm.learning.batch import Encoding
from fastgm.learning.em import Learner
from fastgm.learning.priors import PRIORS
from fastgm.model import GraphModel


@dataclass(repr=False, eq=False)
class GraphClassifier(ClassifierMixin, GraphEstimator):
    n_components: int | str = "auto"

    def fit(self, graphs: Any, y: Any) -> Self:
        graphs = self._graphs(graphs)
        encoding = Encoding.pool(graphs)
        batch, rng = encoding.pack(graphs), generator(self.random_state)
        self.classes_, classes = np.unique(y, return_inverse=True)
        self.class_prior_ = np.bincount(classes) / len(classes)
        self.models_ = []
        for index in range(len(self.classes_)):
            learner = Learner(PRIORS[self.prior](encoding), self._matcher())
            alignment = learner.learn(batch.take(np.flatnonzero(classes == index)), rng)
            self.models_.append(GraphModel(matcher=self.matcher)._adopt(learner, alignment))
        return self

    @property
    def _encoding(self) -> Encoding:
        return self.models_[0]._encoding

    def predict_proba(self, graphs: Any) -> np.ndarray:
        batch, matcher = self._pack(graphs), self._matcher()
        scores = [
            matcher.match(model.parameters_, batch).scores
            + model.parameters_.log_unlabelled_noise(batch)
            for model in self.models_
        ]
        return softmax(np.transpose(scores) + np.log(self.class_prior_), axis=1)

    def predict(self, graphs: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(graphs).argmax(axis=1)]
