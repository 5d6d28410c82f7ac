"""EM for one model, with the search for its size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch
from fastgm.learning.leave_out import Sample
from fastgm.learning.matcher import Matcher, Matches
from fastgm.learning.order_moves import newborns, promising_merges, weakest_first
from fastgm.learning.priors import Conjugate, Prior

HANDFUL = 10  # fewer graphs cannot pay for a model, though their owner wants them aligned
_PILOT = 8  # graphs on which the starts are compared
_N_STARTS = 2
_GROWN = 128  # graphs that come in by stages; the rest are matched to their model
_MAX_ROUNDS = 12
_SCANNED_SIZES = 8
_PATIENCE = 0.5  # each round matches again, so one match need not be thorough
_WORTHWHILE = 0.1  # nats a graph; a round that saves less ends the search
_LARGE, _FEW = 1000, 0.02  # graphs, and a share of their nodes
_TIE = 1e-3  # nats; a smaller difference may be rounding, which depends on the user's units
_SEED_QUANTILE = 0.75  # of the sizes: a large graph shows most nodes, the largest many strays


@dataclass(frozen=True)
class Learner:
    """Learns one model of `n_nodes` nodes or, with None, of the size with the shortest message.

    A `lenient` learner sends the correspondences for free, and keeps every node that half of the
    graphs show.
    """

    prior: Prior
    matcher: Matcher
    n_nodes: int | None = None
    lenient: bool = False

    def suited_to(self, graphs: Batch) -> "Learner":
        return replace(self, lenient=len(graphs) < HANDFUL)

    def tuned(self, alignments: Sequence[Alignment]) -> "Learner":
        return replace(self, prior=self.prior.tuned(alignments))

    def draft(self, graphs: Batch, rng: np.random.Generator) -> Alignment:
        """Grow small models from seed graphs, and the best of them to all graphs."""
        shuffled = rng.permutation(len(graphs))
        rank = graphs.sizes[shuffled].argsort(kind="stable").argsort()
        distance = np.abs(rank - np.ceil(_SEED_QUANTILE * (len(graphs) - 1)))
        seeds = shuffled[distance.argsort(kind="stable")[:_N_STARTS]]
        others = shuffled[np.isin(shuffled, seeds, invert=True)]
        orders = [np.concatenate((np.roll(seeds, -turn), others)) for turn in range(len(seeds))]

        starts = zip(orders, rng.spawn(len(orders)), strict=True)
        work = graphs.work * min(1, _PILOT / 2 / len(graphs))
        pilots = self.matcher.share_out(partial(self._pilot, graphs), starts, work)
        costs = np.array([cost for _, cost in pilots])
        best = int((costs < costs.min() + _TIE).argmax())
        order = orders[best][:_GROWN]
        grown = self._grow(pilots[best][0], graphs, order, rng)
        places = graphs.all_external()
        places[graphs.node_rows(order)] = grown.places
        if len(order) < len(graphs):
            places = self._match_new(grown, graphs, places)
        return Alignment(graphs, grown.n_nodes, places)

    def refine(
        self, alignment: Alignment, rng: np.random.Generator, n_rounds: int = _MAX_ROUNDS
    ) -> "Fit":
        """Alternate matching and estimation, with births and deaths, while the message shortens."""
        n_graphs = len(alignment.graphs)
        alignment = self._resize(alignment, rng)
        best = self._judge(alignment, {})
        for _ in range(n_rounds if n_graphs > 1 else 0):
            before, alignment = alignment, self._round(alignment, rng)
            fit = self._judge(alignment, best.lengths)
            saved = best.cost - fit.cost
            best = fit if saved > _TIE else best
            if saved < _WORTHWHILE * n_graphs or _has_settled(before, alignment):
                break
        if self.n_nodes is None and not self.lenient:
            noise = self._judge(alignment.keeping(np.empty(0, int)), best.lengths)
            best = noise if noise.cost < best.cost else best
        return best

    def scan_sizes(self, fit: "Fit", rng: np.random.Generator) -> "Fit":
        """Try a spread of sizes, by births and then by deaths down to none, and keep the best."""
        if self.n_nodes is not None:
            return fit
        grown = self._give_birth(fit.alignment, rng)
        deaths = weakest_first(self.guide, grown, np.zeros(grown.n_nodes, bool))
        strongest_first = np.array([node for node, _ in deaths], dtype=int)[::-1]
        largest = min(int(np.count_nonzero(grown.counts)), self.prior.size_limit(grown.graphs))
        for size in set(np.linspace(0, largest, _SCANNED_SIZES).round().astype(int).tolist()):
            other = self._judge(grown.keeping(strongest_first[:size]), fit.lengths)
            if other.cost < fit.cost and not self.lenient and other.alignment.counts.all():
                fit = other
        return fit

    def _rematch(self, alignment: Alignment) -> Matches:
        """The E-step: match every graph to the model of the others."""
        return self.matcher.match(
            self.prior.estimate(alignment),
            alignment.graphs,
            alignment.places,
            sample=Sample.of(self.prior, alignment),
            patience=_PATIENCE,
            shuffles=self._counts_shuffles,
        )

    @property
    def _counts_shuffles(self) -> bool:
        return self.prior.counts_shuffles and not self.lenient

    @cached_property
    def guide(self) -> Conjugate:
        """Its closed forms propose the moves under either prior."""
        return self.prior if isinstance(self.prior, Conjugate) else Conjugate(self.prior.encoding)

    def _judge(self, alignment: Alignment, lengths: dict[int, float]) -> "Fit":
        length, n = self.prior.length(alignment), alignment.n_nodes
        lengths[n] = min(length, lengths.get(n, np.inf))
        free = self.prior.shuffle_code(alignment) if self.lenient else 0.0
        return Fit(alignment, length, length - free, lengths)

    def _pilot(
        self, graphs: Batch, start: tuple[np.ndarray, np.random.Generator]
    ) -> tuple[Alignment, float]:
        order, rng = start
        seed = Alignment.of_one(graphs.take(order[:1]))
        alignment = self._grow(seed, graphs, order[:_PILOT], rng)
        return alignment, self.guide.length(alignment) - self.guide.shuffle_code(alignment)

    def _grow(
        self, alignment: Alignment, graphs: Batch, order: np.ndarray, rng: np.random.Generator
    ) -> Alignment:
        """Bring in the graphs of `order` that follow those already aligned, in growing groups."""
        while (done := len(alignment.graphs)) < len(order):
            total = min(len(order), 4 * done)
            places = self._match_new(alignment, graphs.take(order[done:total]))
            places = np.concatenate((alignment.places, places))
            alignment = Alignment(graphs.take(order[:total]), alignment.n_nodes, places)
            if total < len(graphs):
                learner = Learner(self.guide, self.matcher, lenient=total < HANDFUL)
                alignment = learner._round(alignment, rng)
        return alignment

    def _match_new(
        self, alignment: Alignment, graphs: Batch, start: np.ndarray | None = None
    ) -> np.ndarray:
        shuffles = self._counts_shuffles and len(alignment.graphs) >= HANDFUL
        model = self.prior.estimate(alignment)
        return self.matcher.match(
            model, graphs, start, patience=_PATIENCE, shuffles=shuffles
        ).places

    def _round(self, alignment: Alignment, rng: np.random.Generator) -> Alignment:
        alignment = self._give_birth(alignment, rng)
        return self._resize(alignment.moved(self._rematch(alignment).places), rng)

    def _give_birth(self, alignment: Alignment, rng: np.random.Generator) -> Alignment:
        """Promote some external nodes, and let every graph try them at even odds."""
        rows = newborns(alignment, 2 + int(2 * alignment.external_counts.mean()), rng)
        if not len(rows):
            return alignment
        grown = alignment.promoting(rows)
        model = self.guide.estimate(grown)
        node = model.node.copy()
        node[0, alignment.n_nodes :] = 0.5
        hopeful = replace(model, node=node)
        found = self.matcher.match(hopeful, grown.graphs, grown.places, relax=False, shuffles=False)
        return grown.moved(found.places)

    def _resize(self, alignment: Alignment, rng: np.random.Generator) -> Alignment:
        """Merge and remove model nodes where that shortens the message, or to reach `n_nodes`."""
        if merges := promising_merges(self.guide, alignment):
            alignment = min(alignment, alignment.merging(merges), key=self.prior.length)
        alignment = alignment.keeping(np.flatnonzero(alignment.counts))
        if self.n_nodes is not None and alignment.n_nodes <= self.n_nodes:
            grown = alignment.promoting(newborns(alignment, self.n_nodes - alignment.n_nodes, rng))
            return grown.moved(grown.places, self.n_nodes)

        limit = self.prior.size_limit(alignment.graphs) if self.n_nodes is None else self.n_nodes
        popular = alignment.counts >= len(alignment.graphs) / 2
        spared = popular & (self.lenient and popular.sum() <= limit and self.n_nodes is None)
        alive = np.ones(alignment.n_nodes, bool)

        def survivors() -> Alignment:
            return alignment.keeping(np.flatnonzero(alive))

        for node, worth in weakest_first(self.guide, alignment, spared):
            forced = alive.sum() > limit
            if not forced and self.n_nodes is not None:
                break
            if not forced and self.prior is not self.guide:  # the paper's length has no closed form
                smaller = alignment.keeping(np.setdiff1d(np.flatnonzero(alive), node))
                worth = self.prior.length(smaller) - self.prior.length(survivors())
            if not forced and worth > 0:
                break
            alive[node] = False
        return survivors()


def _has_settled(before: Alignment, after: Alignment) -> bool:
    """In a large sample a few moves hardly change the model, so another round would repeat this."""
    comparable = len(after.graphs) >= _LARGE and after.n_nodes == before.n_nodes
    return comparable and int((after.places != before.places).sum()) < _FEW * len(after.places)


@dataclass(frozen=True, eq=False)
class Fit:
    alignment: Alignment
    length: float  # of the message, in nats
    cost: float  # what the search minimised: the length, less what a lenient learner forgives
    lengths: dict[int, float]  # the shortest message seen at each size
