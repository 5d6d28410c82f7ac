"""Score graphs under many models, spending effort only on the models that could win."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fastgm.learning.batch import Batch
from fastgm.learning.matcher import PATIENCE, Matcher
from fastgm.learning.parameters import Parameters, log_geometric

_QUICK_PATIENCE = 0.2
_MARGIN = 3.0  # nats, plus half a nat for each node, by which a quick match may fall short


class Scores(NamedTuple):
    """Arrays of shape (graphs, models)."""

    largest_term: np.ndarray  # of log P(g | G)
    with_twins: np.ndarray  # also counting the equal terms that swapping twins gives


def score_models(matcher: Matcher, models: Sequence[Parameters], graphs: Batch) -> Scores:
    """Match quickly to every model, then thoroughly to those near each graph's best."""
    scores = np.empty((2, len(graphs), len(models)))
    chosen = np.ones(scores.shape[1:], bool)
    for patience in (_QUICK_PATIENCE, PATIENCE)[len(models) == 1 :]:
        numbers = np.flatnonzero(chosen.any(axis=0)).tolist()
        tasks = [(models[number], np.flatnonzero(chosen[:, number])) for number in numbers]
        work = graphs.work * chosen.mean()
        results = matcher.share_out(partial(_score, matcher, graphs, patience), tasks, work)
        for number, result in zip(numbers, results, strict=True):
            scores[:, chosen[:, number], number] = result
        chosen = scores[1] >= (scores[1].max(axis=1) - _MARGIN - graphs.sizes / 2)[:, None]
    return Scores(*scores)


def noise_scores(graphs: Batch) -> np.ndarray:
    """log P(g) under the model with no nodes, which knows only what was pooled.

    Its tails are heavy. With normal ones, any wide cell would explain an absurd value better than
    noise does, and the graph would count as typical.
    """
    return graphs.pooled_log_density + graphs.tail_relief() + log_size_prior(graphs)


def log_size_prior(graphs: Batch) -> np.ndarray:
    return log_geometric(graphs.sizes, graphs.encoding.pooled[0][0, 0])


def _score(
    matcher: Matcher, graphs: Batch, patience: float, task: tuple[Parameters, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    model, members = task
    some = graphs if len(members) == len(graphs) else graphs.take(members)
    places, scores = matcher.match(model, some, patience=patience)
    scores += model.log_background(graphs)[members]
    every_place = graphs.all_external()
    every_place[graphs.node_rows(members)] = places
    return scores, scores + graphs.twin_credit(every_place)[members]
