"""Learn a mixture for each class, and score training graphs as if they were new."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logsumexp

from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch
from fastgm.learning.classification.finishing import Finisher
from fastgm.learning.clustering import improve_partition
from fastgm.learning.em import HANDFUL, Learner
from fastgm.learning.partition import Component, refine_each
from fastgm.learning.scoring import score_models

_FOLDS = 5
_HELD_OUT = 1000  # graphs are plenty for a few weights
_SMALLEST_CLASS = 3  # to hold a graph out of
_ROUNDS = 2


def learn_classes(
    learner: Learner,
    graphs: Batch,
    classes: np.ndarray,
    n_components: int | None,
    rng: np.random.Generator,
) -> tuple[Learner, list[list[Component]]]:
    """The components of each class, and the learner with the prior that all of them share."""
    groups = [graphs.take(np.flatnonzero(classes == c)) for c in range(classes.max() + 1)]
    share_out = partial(learner.matcher.share_out, work=graphs.work / len(groups))
    tasks = zip(groups, rng.spawn(len(groups)), strict=True)
    drafts = share_out(partial(_draft, learner), tasks)
    learner = learner.tuned(drafts)
    drafted = zip(drafts, rng.spawn(len(groups)), strict=True)
    return learner, share_out(partial(_finish, learner, n_components), drafted)


def held_out_scores(
    learner: Learner,
    finisher: Finisher,
    graphs: Batch,
    classes: np.ndarray,
    mixtures: list[list[Component]],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Some training graphs, and their scores by class under models that have not seen them.

    Taking out a graph's own statistics is not enough, because the other graphs' correspondences
    have adapted to it. So a fifth of each class leaves at a time, and the rest are aligned anew.
    """
    rank = np.lexsort((rng.random(len(classes)), classes)).argsort()
    n_folds = max(_FOLDS, len(classes) // _HELD_OUT)
    fold = np.where(np.bincount(classes)[classes] >= _SMALLEST_CLASS, rank % n_folds, -1)
    used = np.unique(fold[fold >= 0])[: -(-_HELD_OUT * n_folds // len(classes))]
    folds = [np.flatnonzero(fold == number) for number in used]
    score = partial(_score_fold, learner, finisher, graphs, classes, mixtures)
    tasks = zip(folds, rng.spawn(len(folds)), strict=True)
    scores = learner.matcher.share_out(score, tasks, graphs.work / len(mixtures))
    if not folds:
        return np.empty(0, int), np.empty((0, len(mixtures)))
    return np.concatenate(folds), np.vstack(scores)


def mix_by_class(scores: np.ndarray, weights: Sequence[np.ndarray]) -> np.ndarray:
    """Combine (graphs, components) scores into (graphs, classes), given each class's weights."""
    parts = np.split(scores, np.cumsum([len(shares) for shares in weights])[:-1], axis=1)
    return np.column_stack(
        [
            part[:, 0] if len(shares) == 1 else logsumexp(part + np.log(shares), axis=1)
            for part, shares in zip(parts, weights, strict=True)
        ]
    )


def _draft(learner: Learner, task: tuple[Batch, np.random.Generator]) -> Alignment:
    graphs, rng = task
    return learner.suited_to(graphs).draft(graphs, rng)


def _finish(
    learner: Learner, n_components: int | None, task: tuple[Alignment, np.random.Generator]
) -> list[Component]:
    draft, rng = task
    wanted = n_components and min(n_components, len(draft.graphs))
    learner = learner.suited_to(draft.graphs)
    if learner.lenient:  # a handful of graphs cannot tell how many components they have
        wanted = wanted or 1
    whole = Component.whole(learner.refine(draft, rng))
    components = improve_partition(learner, draft.graphs, [whole], wanted, rng)
    learner.matcher.progress.step()
    return components


def _score_fold(
    learner: Learner,
    finisher: Finisher,
    graphs: Batch,
    classes: np.ndarray,
    mixtures: list[list[Component]],
    task: tuple[np.ndarray, np.random.Generator],
) -> np.ndarray:
    fold, rng = task
    models, weights = [], []
    for number, mixture in enumerate(mixtures):
        stays = np.isin(np.flatnonzero(classes == number), fold, invert=True)
        kept = [(part, np.flatnonzero(stays[part.members])) for part in mixture]
        suited = replace(learner, lenient=len(stays) < HANDFUL)
        drafts = [
            (rows, suited.draft(part.fit.alignment.graphs.take(rows), rng))
            for part, rows in kept
            if len(rows)
        ]
        parts = refine_each(suited, drafts, rng, _ROUNDS)
        models += [finisher.parameters(part.fit.alignment) for part in parts]
        weights.append(np.array([len(part.members) for part in parts]) / stays.sum())
    scores = score_models(learner.matcher, models, graphs.take(fold)).with_twins
    return mix_by_class(scores, weights)
