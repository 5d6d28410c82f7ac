"""Graphs divided among components, and the moves that regroup them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch
from fastgm.learning.em import Fit, Learner
from fastgm.learning.leave_out import Sample
from fastgm.learning.matcher import Matches

MAX_SWEEPS = 8
_ROUNDS = 3  # of EM for a component whose members have changed
_SEED_CANDIDATES = 6
_MOST_STRAYS = 2
_FORCED_TRIES = 4  # removals to compare when one must be made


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

    @property
    def is_stray(self) -> bool:
        """A graph or two that nothing explains are odd members of a cluster, not a cluster."""
        return len(self.members) <= _MOST_STRAYS and not self.fit.alignment.n_nodes


class Removal(NamedTuple):
    """A way to do without one component."""

    loss: float  # of its members' scores, before any refitting
    number: int
    heirs: np.ndarray  # the new component of each member


def mixture_length(components: list[Component], lenient: bool = False) -> float:
    """The components' messages, plus codes for their number and for each graph's component."""
    counts, k = np.array([len(part.members) for part in components]), len(components)
    memberships = gammaln(counts.sum() + k) - gammaln(k) - gammaln(counts + 1).sum()
    lengths = sum(part.fit.cost if lenient else part.fit.length for part in components)
    return float(lengths + memberships + math.log(k * (k + 1)))


def refine_each(
    learner: Learner,
    drafts: list[tuple[np.ndarray, Alignment]],
    rng: np.random.Generator,
    n_rounds: int = _ROUNDS,
) -> list[Component]:
    """Make a component of each pair of members and their rough alignment."""
    tasks = zip(drafts, rng.spawn(len(drafts)), strict=True)
    work = sum(alignment.graphs.work for _, alignment in drafts) / max(len(drafts), 1)
    return learner.matcher.share_out(partial(_refine, learner, n_rounds), tasks, work)


def as_drafts(components: list[Component]) -> list[tuple[np.ndarray, Alignment]]:
    return [(part.members, part.fit.alignment) for part in components]


class Regrouper:
    """Moves the graphs of one batch between components, and remembers what it has tried."""

    def __init__(self, learner: Learner, graphs: Batch, rng: np.random.Generator) -> None:
        self.learner, self.graphs, self.rng = learner, graphs, rng
        self._surveys: dict[Component, Matches] = {}
        self._refused: set[frozenset[bytes]] = set()

    def length(self, components: list[Component]) -> float:
        return mixture_length(components, self.learner.lenient)

    def scatter(self, least: int) -> list[Component]:
        """More components than are likely needed, about graphs that are unlike each other."""
        graphs, lenient = self.graphs, replace(self.learner, lenient=True)
        n_seeds = max(2, min(len(graphs) // 3, round(1.3 * math.sqrt(len(graphs)))))
        explained, seeds = np.full(len(graphs), -np.inf), list[Component]()
        for _ in range(n_seeds):
            candidates = self.rng.permutation(np.flatnonzero(explained < np.inf))[:_SEED_CANDIDATES]
            seed = candidates[[explained[candidates].argmin()]]
            seeds += refine_each(lenient, [(seed, Alignment.of_one(graphs.take(seed)))], self.rng)
            # Rounded, or the last digits, which depend on the user's units, would break ties.
            gain = (self._scores(seeds)[:, -1] - graphs.pooled_log_density).round(6)
            explained = np.maximum(explained, gain / (graphs.sizes + 1))
            explained[seed] = np.inf
        choice = self._scores(seeds).argmax(axis=1)
        choice[[seed.members[0] for seed in seeds]] = np.arange(n_seeds)
        # Young components are too small to pay for their nodes, so they get two lenient rounds.
        components = self._regroup(seeds, choice, lenient, 1)
        components = self._regroup(components, self._choices(components, least), lenient, 1)
        return refine_each(self.learner, as_drafts(components), self.rng, 1)

    def reassign(self, components: list[Component], least: int) -> list[Component]:
        """Move each graph to its best component, keeping at least `least` of them."""
        return self._regroup(components, self._choices(components, least), self.learner)

    def settle(self, components: list[Component], least: int = 1) -> list[Component]:
        """Reassign while that shortens the message."""
        for _ in range(MAX_SWEEPS if len(components) > 1 else 0):
            moved = self.reassign(components, least)
            if self.length(moved) > self.length(components) - 1e-6:
                break
            components = moved
        return components

    def shrink(self, components: list[Component], least: int) -> list[Component]:
        """Merge or dissolve components while that shortens the message, down to `least`."""
        while len(components) > least:
            for removal in sorted(self._removals(components), key=lambda removal: removal.loss):
                involved = frozenset(components[n].key for n in {removal.number, *removal.heirs})
                if involved not in self._refused:
                    smaller = self._remove(components, removal)
                    shorter = self.length(smaller) < self.length(components)
                    if shorter or components[removal.number].is_stray:
                        components = smaller
                        break
                    self._refused.add(involved)
            else:
                break
        return components

    def remove_cheapest(self, components: list[Component]) -> list[Component]:
        removals = sorted(self._removals(components), key=lambda removal: removal.loss)
        tried = [self._remove(components, removal) for removal in removals[:_FORCED_TRIES]]
        return min(tried, key=self.length)

    def _scores(self, components: list[Component]) -> np.ndarray:
        """(graphs, components): log weight plus score, each member left out of its own."""
        new = [part for part in components if part not in self._surveys]
        survey = partial(_survey, self.learner, self.graphs)
        found = self.learner.matcher.share_out(survey, new, self.graphs.work)
        known = self._surveys | dict(zip(new, found, strict=True))
        self._surveys = {part: known[part] for part in components}
        scores = np.array([known[part].scores for part in components]).T
        return scores + np.log([len(part.members) for part in components])

    def _choices(self, components: list[Component], least: int) -> np.ndarray:
        choice = self._scores(components).argmax(axis=1)
        while len(np.unique(choice)) < least:  # an emptied component gets a member back
            empty = np.setdiff1d(np.arange(len(components)), choice)[0]
            choice[components[empty].members[0]] = empty
        return choice

    def _regroup(
        self,
        components: list[Component],
        choice: np.ndarray,
        learner: Learner,
        n_rounds: int = _ROUNDS,
    ) -> list[Component]:
        """Give each graph to the chosen, surveyed component, and refine those that change."""
        kept, drafts = [], []
        for number, part in enumerate(components):
            members = np.flatnonzero(choice == number)
            if np.array_equal(members, part.members):
                kept.append(part)
            elif len(members):
                places = self._surveys[part].places[self.graphs.node_rows(members)]
                n = part.fit.alignment.n_nodes
                drafts.append((members, Alignment(self.graphs.take(members), n, places)))
        return kept + refine_each(learner, drafts, self.rng, n_rounds)

    def _removals(self, components: list[Component]) -> Iterator[Removal]:
        """For each component, its death (each member picks an heir) and its best merge."""
        scores = self._scores(components)
        for number, part in enumerate(components):
            loss = scores[part.members, number, None] - scores[part.members]
            loss[:, number] = np.inf
            yield Removal(loss.min(axis=1).sum(), number, loss.argmin(axis=1))
            heir = loss.sum(axis=0).argmin()
            yield Removal(loss[:, heir].sum(), number, np.full(len(loss), heir))

    def _remove(self, components: list[Component], removal: Removal) -> list[Component]:
        choice = np.empty(len(self.graphs), int)
        for number, part in enumerate(components):
            choice[part.members] = removal.heirs if number == removal.number else number
        return self._regroup(components, choice, self.learner)


def _refine(
    learner: Learner, n_rounds: int, task: tuple[tuple[np.ndarray, Alignment], np.random.Generator]
) -> Component:
    (members, alignment), rng = task
    return Component(members, learner.refine(alignment, rng, n_rounds))


def _survey(learner: Learner, graphs: Batch, component: Component) -> Matches:
    """Every graph's match to a component. Members keep their places, and are scored left out."""
    own, members, match = component.fit.alignment, component.members, learner.matcher.match
    model = learner.prior.estimate(own)
    places, scores = graphs.all_external(), np.empty(len(graphs))
    if len(outsiders := np.delete(np.arange(len(graphs)), members)):
        found = match(model, graphs.take(outsiders), patience=0)
        places[graphs.node_rows(outsiders)], scores[outsiders] = found
    found = match(model, own.graphs, own.places, sample=Sample.of(learner.prior, own), relax=False)
    places[graphs.node_rows(members)], scores[members] = own.places, found.scores
    return Matches(places, scores + graphs.twin_credit(places) + model.log_background(graphs))
