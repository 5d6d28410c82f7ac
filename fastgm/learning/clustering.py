"""The search for a mixture: splits, merges and deaths of components, by message length."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import gammaln

from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch
from fastgm.learning.em import Fit, Learner
from fastgm.learning.leave_out import Sample
from fastgm.learning.matcher import Matches
from fastgm.parallel import parallel_map

_SPLIT_SAMPLE = 300  # graphs; the rest join the pieces that these give
_MAX_SWEEPS = 8
_ROUNDS = 3  # of EM for a component whose members have changed
_SEED_CANDIDATES = 6
_TRIES = 2


@dataclass(frozen=True, eq=False)
class Component:
    members: np.ndarray  # sorted graph numbers
    fit: Fit

    @classmethod
    def whole(cls, fit: Fit) -> "Component":
        return cls(np.arange(len(fit.alignment.graphs)), fit)

    @cached_property
    def key(self) -> bytes:
        return self.members.tobytes()


@dataclass(frozen=True)
class Proposal:
    """A component to be refined from a rough alignment."""

    members: np.ndarray
    alignment: Alignment
    rng: np.random.Generator


def mixture_length(fits: list[Fit], lenient: bool = False) -> float:
    """The components' messages, plus codes for their number and for each graph's component."""
    counts = np.array([len(fit.alignment.graphs) for fit in fits])
    k = len(counts)
    memberships = gammaln(counts.sum() + k) - gammaln(k) - gammaln(counts + 1).sum()
    lengths = sum(fit.cost if lenient else fit.length for fit in fits)
    return float(lengths + memberships + math.log(k * (k + 1)))


def cluster(
    learner: Learner, graphs: Batch, n_components: int | None, rng: np.random.Generator
) -> tuple[Learner, list[Component]]:
    """Learn a mixture, and with it the prior. With None, the message length chooses the count."""
    learner = learner.suited_to(graphs)
    components = [Component.whole(learner.refine(learner.draft(graphs, rng), rng))]
    # One model of all clusters would give too wide a prior, so a first search comes before tuning.
    components = learn_mixture(learner, components, graphs, n_components, rng)
    tuned = learner.tuned([component.fit.alignment for component in components])
    components = _refine_each(tuned, components, rng)
    return tuned, learn_mixture(tuned, components, graphs, n_components, rng)


def learn_mixture(
    learner: Learner,
    components: list[Component],
    graphs: Batch,
    n_components: int | None,
    rng: np.random.Generator,
) -> list[Component]:
    """Improve on a partition of the graphs. Returns the components, largest first."""
    if n_components == 1:
        return components
    # The paper's penalty is negative for small components, so its length cannot choose them.
    guide = replace(learner, prior=learner.guide)
    if guide.prior is not learner.prior:
        found = learn_mixture(
            guide, _refine_each(guide, components, rng), graphs, n_components, rng
        )
        return _refine_each(learner, found, rng)
    components = _Search(learner, graphs, rng).run(components, n_components)
    return sorted(components, key=lambda component: -len(component.members))


class _Search:
    """Moves between partitions of one batch."""

    def __init__(self, learner: Learner, graphs: Batch, rng: np.random.Generator) -> None:
        self.learner, self.graphs, self.rng = learner, graphs, rng
        self.surveys: dict[Component, Matches] = {}
        self.tried: set[tuple[bytes, ...]] = set()

    def run(self, components: list[Component], wanted: int | None) -> list[Component]:
        for _ in range(_MAX_SWEEPS):
            pieces = self._split_each(components)
            if len(pieces) == len(components):
                break
            components = self._settle(self._shrink(self._settle(pieces), wanted or 1))
        if wanted is not None:
            while len(components) < wanted:
                components = self._force_split(components)
            components = self._settle(self._shrink(components, wanted, forced=True), wanted)
        return components

    def extend(self, components: list[Component], sample: np.ndarray) -> list[Component]:
        """Bring every graph into components that were learned on a sample."""
        components = [replace(part, members=sample[part.members]) for part in components]
        return self._reassign(components, self.learner, len(components))

    def _length(self, components: list[Component]) -> float:
        return mixture_length([component.fit for component in components], self.learner.lenient)

    def _scores(self, components: list[Component]) -> np.ndarray:
        """(graphs, components): log weight plus score, each member left out of its own."""
        known = self.surveys
        new = [component for component in components if component not in known]
        known.update(
            zip(new, self._map(partial(_survey, self.learner, self.graphs), new), strict=True)
        )
        self.surveys = {component: known[component] for component in components}
        scores = np.array([known[component].scores for component in components]).T
        return scores + np.log([len(component.members) for component in components])

    def _proposal(self, component: Component, members: np.ndarray) -> Proposal:
        places = self.surveys[component].places[self.graphs.node_rows(members)]
        alignment = Alignment(self.graphs.take(members), component.fit.alignment.n_nodes, places)
        return Proposal(members, alignment, self.rng.spawn(1)[0])

    def _regroup(
        self,
        components: list[Component],
        choice: np.ndarray,
        learner: Learner,
        n_rounds: int = _ROUNDS,
    ) -> list[Component]:
        """Give each graph to the chosen component, and refine those that change."""
        kept, proposals = [], []
        for number, component in enumerate(components):
            members = np.flatnonzero(choice == number)
            if np.array_equal(members, component.members):
                kept.append(component)
            elif len(members):
                proposals.append(self._proposal(component, members))
        return kept + self._map(partial(_refine, learner, n_rounds), proposals)

    def _reassign(
        self, components: list[Component], learner: Learner, least: int = 1, n_rounds: int = _ROUNDS
    ) -> list[Component]:
        choice = self._scores(components).argmax(axis=1)
        while len(np.unique(choice)) < least:  # an emptied component gets a member back
            empty = np.setdiff1d(np.arange(len(components)), choice)[0]
            choice[components[empty].members[0]] = empty
        return self._regroup(components, choice, learner, n_rounds)

    def _settle(self, components: list[Component], least: int = 1) -> list[Component]:
        """Reassign graphs while that shortens the message."""
        for _ in range(_MAX_SWEEPS if len(components) > 1 else 0):
            moved = self._reassign(components, self.learner, least)
            if self._length(moved) > self._length(components) - 1e-6:
                break
            components = moved
        return components

    def _shrink(
        self, components: list[Component], least: int, forced: bool = False
    ) -> list[Component]:
        """Merge or dissolve components while that pays, or if `forced`, until `least` are left."""
        while len(components) > least:
            best, shortest = None, np.inf if forced else self._length(components)
            for attempt, (key, rest, choice) in enumerate(self._removals(components)):
                if key in self.tried and not forced:
                    continue
                self.tried.add(key)
                candidate = self._regroup(rest, choice, self.learner)
                if (length := self._length(candidate)) < shortest:
                    best, shortest = candidate, length
                if best is not None and (not forced or attempt > _TRIES):
                    break
            if best is None:
                break
            components = best
        return components

    def _removals(self, components: list[Component]):
        """Ways to do without one component, the least harmful to its members' scores first."""
        scores, k = self._scores(components), len(components)
        choice = np.empty(len(self.graphs), int)
        for number, component in enumerate(components):
            choice[component.members] = number
        options = []
        for number, component in enumerate(components):
            loss = scores[component.members, number, None] - scores[component.members]
            loss[:, number] = np.inf
            heirs = [loss.argmin(axis=1)]
            if (heirs[0] != heirs[0][0]).any():
                heirs.append(np.full(len(loss), loss.sum(axis=0).argmin()))
            for heir in heirs:
                options.append((loss[np.arange(len(loss)), heir].sum(), number, heir))
        for _, number, heir in sorted(options, key=lambda option: option[0]):
            moved = choice.copy()
            moved[components[number].members] = heir
            involved = sorted(components[other].key for other in {number, *heir.tolist()})
            yield (
                tuple(involved),
                components[:number] + components[number + 1 :],
                moved - (moved > number),
            )

    def _split_each(self, components: list[Component]) -> list[Component]:
        fresh = [c for c in components if (c.key,) not in self.tried and len(c.members) >= 4]
        self.tried.update((component.key,) for component in fresh)
        tasks = zip(fresh, self.rng.spawn(len(fresh)), strict=True)
        for whole, pieces in zip(
            fresh, self._map(partial(_split, self.learner, 1), tasks), strict=True
        ):
            candidate = [component for component in components if component is not whole] + pieces
            if len(pieces) > 1 and self._length(candidate) < self._length(components):
                components = candidate
        return components

    def _force_split(self, components: list[Component]) -> list[Component]:
        whole = max(components, key=lambda component: len(component.members))
        pieces = _split(self.learner, 2, (whole, self.rng))
        return [component for component in components if component is not whole] + pieces

    def _scatter(self, least: int) -> list[Component]:
        """More components than are likely needed, about graphs that are unlike each other."""
        graphs, lenient = self.graphs, replace(self.learner, lenient=True)
        n_seeds = max(2, min(len(graphs) // 3, round(1.3 * math.sqrt(len(graphs)))))
        noise = graphs.pooled_log_density
        explained, seeds = np.full(len(graphs), -np.inf), list[Component]()
        for _ in range(n_seeds):
            candidates = self.rng.permutation(np.flatnonzero(explained < np.inf))[:_SEED_CANDIDATES]
            seed = candidates[[explained[candidates].argmin()]]
            seeds.append(
                Component(seed, lenient.refine(Alignment.of_one(graphs.take(seed)), self.rng))
            )
            gain = (self._scores(seeds)[:, -1] - noise) / (graphs.sizes + 1)
            explained = np.maximum(explained, gain)
            explained[seed] = np.inf
        choice = self._scores(seeds).argmax(axis=1)
        choice[[seed.members[0] for seed in seeds]] = np.arange(n_seeds)
        components = self._regroup(seeds, choice, lenient, 1)
        components = self._reassign(components, lenient, least, 1)
        return _refine_each(self.learner, components, self.rng, 1)

    def _map(self, function, items):
        return parallel_map(function, items, self.learner.matcher.n_jobs)


def _split(
    learner: Learner, least: int, task: tuple[Component, np.random.Generator]
) -> list[Component]:
    """Scatter a component into many, and keep those that pay."""
    whole, rng = task
    graphs = whole.fit.alignment.graphs
    sample = some_of(np.arange(len(graphs)), _SPLIT_SAMPLE, rng)
    search = _Search(learner, graphs.take(sample), rng)
    pieces = search._settle(search._shrink(search._scatter(least), 2), least)
    if len(sample) < len(graphs):
        pieces = _Search(learner, graphs, rng).extend(pieces, sample)
    return [replace(piece, members=whole.members[piece.members]) for piece in pieces]


def _refine(learner: Learner, n_rounds: int, proposal: Proposal) -> Component:
    return Component(proposal.members, learner.refine(proposal.alignment, proposal.rng, n_rounds))


def _refine_each(
    learner: Learner, components: list[Component], rng: np.random.Generator, n_rounds: int = _ROUNDS
) -> list[Component]:
    proposals = [Proposal(part.members, part.fit.alignment, rng.spawn(1)[0]) for part in components]
    return parallel_map(partial(_refine, learner, n_rounds), proposals, learner.matcher.n_jobs)


def _survey(learner: Learner, graphs: Batch, component: Component) -> Matches:
    """Every graph's match to a component. Members keep their places, and are scored left out."""
    alignment, members = component.fit.alignment, component.members
    model = learner.prior.estimate(alignment)
    places, scores = graphs.all_external(), np.empty(len(graphs))
    outsiders = np.delete(np.arange(len(graphs)), members)
    if len(outsiders):
        found = learner.matcher.match(model, graphs.take(outsiders), patience=0)
        places[graphs.node_rows(outsiders)], scores[outsiders] = found
    sample = Sample.of(learner.prior, alignment)
    own = learner.matcher.match(
        model, alignment.graphs, alignment.places, sample=sample, relax=False
    )
    places[graphs.node_rows(members)], scores[members] = alignment.places, own.scores
    return Matches(places, scores + graphs.twin_credit(places) + model.log_background(graphs))


def some_of(numbers: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return numbers if len(numbers) <= most else np.sort(rng.choice(numbers, most, replace=False))
