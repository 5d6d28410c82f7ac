"""Learn a mixture for each class, and score the training graphs as if each were new."""

from functools import partial

import numpy as np

from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch
from fastgm.learning.clustering import Component, learn_mixture, some_of
from fastgm.learning.em import Learner
from fastgm.learning.leave_out import Sample
from fastgm.learning.scoring import score_models
from fastgm.parallel import parallel_map

_HELD_OUT = 1000  # graphs are plenty for three weights
_SMALLEST_CLASS = 3  # to leave a graph out of


def learn_classes(
    learner: Learner,
    graphs: Batch,
    classes: np.ndarray,
    n_components: int | None,
    rng: np.random.Generator,
) -> tuple[Learner, list[list[Component]]]:
    """The components of each class, and the learner with the prior that all of them share."""
    groups = [graphs.take(np.flatnonzero(classes == c)) for c in range(classes.max() + 1)]
    n_jobs = learner.matcher.n_jobs
    tasks = zip(groups, rng.spawn(len(groups)), strict=True)
    drafts = parallel_map(partial(_draft, learner), tasks, n_jobs)
    learner = learner.tuned(drafts)
    drafted = zip(drafts, rng.spawn(len(groups)), strict=True)
    return learner, parallel_map(partial(_finish, learner, n_components), drafted, n_jobs)


def held_out_scores(
    learner: Learner,
    graphs: Batch,
    classes: np.ndarray,
    mixtures: list[list[Component]],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Some training graphs, and their scores by class with their own statistics taken out."""
    held_out = some_of(
        np.flatnonzero(np.bincount(classes)[classes] >= _SMALLEST_CLASS), _HELD_OUT, rng
    )
    if not len(held_out):
        return held_out, np.empty((0, len(mixtures)))
    owned = [(c, component) for c, mixture in enumerate(mixtures) for component in mixture]
    models = [learner.prior.estimate(component.fit.alignment) for _, component in owned]
    counts = np.tile([float(len(component.members)) for _, component in owned], (len(held_out), 1))
    own_scores = np.full(counts.shape, np.nan)
    for number, (c, component) in enumerate(owned):
        members = np.flatnonzero(classes == c)[component.members]
        chosen = np.flatnonzero(np.isin(members, held_out))
        if len(chosen):
            whole, part = component.fit.alignment, component.fit.alignment.of(chosen)
            sample = Sample.of(learner.prior, whole)
            places, found = learner.matcher.match(
                models[number], part.graphs, part.places, sample=sample, patience=0
            )
            rows = held_out.searchsorted(members[chosen])
            found += part.graphs.twin_credit(places) + models[number].log_background(part.graphs)
            own_scores[rows, number] = found
            counts[rows, number] -= 1
    scores = score_models(learner.matcher, models, graphs.take(held_out), own_scores).with_twins
    return held_out, mix_by_class(scores, counts, np.array([c for c, _ in owned]))


def mix_by_class(scores: np.ndarray, weights: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Combine (graphs, components) scores into (graphs, classes)."""
    weights = np.broadcast_to(weights, scores.shape)
    peak = np.maximum.reduceat(
        np.where(weights > 0, scores, -np.inf),
        first := np.flatnonzero(np.diff(owners, prepend=-1)),
        axis=1,
    )
    total = np.add.reduceat(
        weights * np.exp(np.minimum(scores - peak[:, owners], 0)), first, axis=1
    )
    return peak + np.log(total / np.add.reduceat(weights, first, axis=1))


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
    components = learn_mixture(
        learner, [Component.whole(learner.refine(draft, rng))], draft.graphs, wanted, rng
    )
    learner.matcher.progress.step()
    return components
