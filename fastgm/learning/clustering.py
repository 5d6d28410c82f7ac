"""The search for a mixture: split components, then merge those that do not pay."""

from dataclasses import replace
from functools import partial

import numpy as np

from fastgm.learning.batch import Batch
from fastgm.learning.em import Learner
from fastgm.learning.partition import MAX_SWEEPS, Component, Regrouper, as_drafts, refine_each

_SPLIT_SAMPLE = 300  # graphs; the rest join the pieces that these give
_SMALLEST_SPLIT = 4


def cluster(
    learner: Learner, graphs: Batch, n_components: int | None, rng: np.random.Generator
) -> tuple[Learner, list[Component]]:
    """Learn a mixture, and with it the prior. With None, the message length chooses the count."""
    learner = learner.suited_to(graphs)
    components = [Component.whole(learner.refine(learner.draft(graphs, rng), rng))]
    # One model of all clusters would give too wide a prior, so a first search comes before tuning.
    components = improve_partition(learner, graphs, components, n_components, rng)
    learner = learner.tuned([component.fit.alignment for component in components])
    components = refine_each(learner, as_drafts(components), rng)
    return learner, improve_partition(learner, graphs, components, n_components, rng)


def improve_partition(
    learner: Learner,
    graphs: Batch,
    components: list[Component],
    n_components: int | None,
    rng: np.random.Generator,
) -> list[Component]:
    """Search from the given components. Returns the best found, largest first."""
    if n_components == 1:
        return components
    if learner.prior is not learner.guide:
        # The paper's penalty is negative for small components, so its length cannot choose them.
        guide = replace(learner, prior=learner.guide)
        start = refine_each(guide, as_drafts(components), rng)
        found = improve_partition(guide, graphs, start, n_components, rng)
        return refine_each(learner, as_drafts(found), rng)

    moves, indivisible = Regrouper(learner, graphs, rng), set[bytes]()
    for _ in range(MAX_SWEEPS):
        pieces = _split_where_it_pays(moves, components, indivisible)
        if pieces is components:
            break
        components = moves.settle(moves.shrink(moves.settle(pieces), n_components or 1))
    if n_components is not None:
        while len(components) < n_components:
            largest = max(components, key=lambda part: len(part.members))
            components = _replacing(components, largest, _split(learner, 2, (largest, rng)))
        while len(components) > n_components:
            components = moves.remove_cheapest(components)
        components = moves.settle(components, n_components)
    return sorted(components, key=lambda part: -len(part.members))


def some_of(numbers: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return numbers if len(numbers) <= most else np.sort(rng.choice(numbers, most, replace=False))


def _split_where_it_pays(
    moves: Regrouper, components: list[Component], tried: set[bytes]
) -> list[Component]:
    fresh = [c for c in components if c.key not in tried and len(c.members) >= _SMALLEST_SPLIT]
    tried.update(part.key for part in fresh)
    tasks = zip(fresh, moves.rng.spawn(len(fresh)), strict=True)
    work = moves.graphs.work / len(components)
    splits = moves.learner.matcher.share_out(partial(_split, moves.learner, 1), tasks, work)
    for whole, pieces in zip(fresh, splits, strict=True):
        components = min(components, _replacing(components, whole, pieces), key=moves.length)
    return components


def _split(
    learner: Learner, least: int, task: tuple[Component, np.random.Generator]
) -> list[Component]:
    """Scatter a component into many, and merge those back that do not pay."""
    whole, rng = task
    graphs = whole.fit.alignment.graphs
    sample = some_of(np.arange(len(graphs)), _SPLIT_SAMPLE, rng)
    moves = Regrouper(learner, graphs.take(sample), rng)
    pieces = moves.settle(moves.shrink(moves.scatter(least), 2), least)
    if len(sample) < len(graphs):
        pieces = Regrouper(learner, graphs, rng).reassign(_renumbered(pieces, sample), len(pieces))
    return _renumbered(pieces, whole.members)


def _renumbered(components: list[Component], numbers: np.ndarray) -> list[Component]:
    return [replace(part, members=numbers[part.members]) for part in components]


def _replacing(
    components: list[Component], whole: Component, pieces: list[Component]
) -> list[Component]:
    return [part for part in components if part is not whole] + pieces
