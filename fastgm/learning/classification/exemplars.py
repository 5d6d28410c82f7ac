"""Training graphs that a classifier keeps, for classes made of families too small to model."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch
from fastgm.learning.classification.overlaps import Overlaps
from fastgm.learning.clustering import some_of
from fastgm.learning.matcher import Matcher
from fastgm.learning.priors import Conjugate
from fastgm.learning.scoring import log_size_prior

_MOST = 200  # a class
NEAREST = (1, 3)  # an affinity is the mean over this many


def choose_exemplars(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sorted graph numbers."""
    chosen = [some_of(np.flatnonzero(classes == c), _MOST, rng) for c in range(classes.max() + 1)]
    return np.sort(np.concatenate(chosen))


@dataclass(frozen=True)
class Exemplars:
    graphs: Batch
    classes: np.ndarray

    def affinities(
        self, matcher: Matcher, graphs: Batch, contends: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        """(graphs, classes, NEAREST): how like each contending class's exemplars a graph is.

        The best class gets 0, and those that do not contend count as the worst that does.
        Each graph passes over exemplar number `own`.
        """
        result = np.zeros((*contends.shape, len(NEAREST)))
        undecided = np.flatnonzero(contends.sum(axis=1) > 1).tolist()
        tasks = [(graphs.run(g, g + 1), contends[g], own[g]) for g in undecided]
        if tasks:
            work = self.graphs.work * contends[undecided].mean()
            result[undecided] = matcher.share_out(partial(self._compare, matcher), tasks, work)
        return result

    @cached_property
    def overlaps(self) -> Overlaps:
        return Overlaps(self.graphs, self.classes)

    @cached_property
    def _log_size_prior(self) -> np.ndarray:
        return log_size_prior(self.graphs)

    def _compare(self, matcher: Matcher, task: tuple[Batch, np.ndarray, int]) -> np.ndarray:
        # The odds that two graphs share a model are nearly symmetric. So the new graph is the
        # model, and all exemplars are matched to it in one call.
        graph, contends, own = task
        chosen = np.flatnonzero(contends[self.classes])
        chosen = chosen[chosen != own]
        model = Conjugate(graph.encoding).estimate(Alignment.of_one(graph))
        log_odds = matcher.match(model, self.graphs.take(chosen), patience=0).scores
        log_odds -= self._log_size_prior[chosen]
        classes = self.classes[chosen]
        ranked = [np.sort(log_odds[classes == c]) for c in np.flatnonzero(contends)]
        means = np.array(
            [[odds[-k:].sum() / min(k, len(odds)) for k in NEAREST] for odds in ranked]
        )
        affinity = np.tile(means.min(axis=0), (len(contends), 1))
        affinity[contends] = means
        return affinity - means.max(axis=0)
