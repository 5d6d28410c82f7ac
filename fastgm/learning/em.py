"""EM for one model, with the search for its size."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Batch
from fastgm.learning.leave_out import Sample
from fastgm.learning.matcher import Matcher
from fastgm.learning.order_moves import newborns, promising_merges, weakest_first
from fastgm.learning.priors import Conjugate, Prior
from fastgm.parallel import parallel_map

HANDFUL = 10  # fewer graphs cannot pay for a model, though their owner wants them aligned
_PILOT = 8  # graphs on which starts are compared
_N_STARTS = 2
_MAX_ROUNDS = 12
_PATIENCE = 1.0
_GAIN = 0.1  # nats a graph; a round that saves less ends the search


@dataclass
class Learner:
    """Learns one model. `lengths` records the best message length at each size tried."""

    prior: Prior
    matcher: Matcher
    n_nodes: int | None = None
    lengths: dict[int, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # The conjugate closed forms propose the moves under either prior.
        conjugate = isinstance(self.prior, Conjugate)
        self.guide = self.prior if conjugate else Conjugate(self.prior.encoding)

    def learn(self, graphs: Batch, rng: np.random.Generator) -> Alignment:
        """Grow a model from a seed graph until it holds all graphs, then refine it."""
        order = rng.permutation(len(graphs))
        pilot = self._best_start(graphs, order, rng)
        grown = self._grow(pilot[0], graphs, pilot[1], rng)
        alignment = self.refine(grown.of(pilot[1].argsort()), rng, len(graphs) < HANDFUL)
        return alignment.keeping(np.argsort(-alignment.counts, kind="stable"))

    def refine(
        self,
        alignment: Alignment,
        rng: np.random.Generator,
        handful: bool,
        n_rounds: int = _MAX_ROUNDS,
    ) -> Alignment:
        """Alternate matching and estimation, with births and deaths, while the message shortens."""
        best = alignment = self._resize(alignment, handful)
        shortest = self.cost(best, handful)
        for _ in range(n_rounds if len(alignment.graphs) > 1 else 0):
            alignment = self._round(alignment, rng, handful)
            cost = self.cost(alignment, handful)
            gain = shortest - cost
            if gain > 0:
                best, shortest = alignment, cost
            if gain < _GAIN * len(alignment.graphs):
                break
        empty = best.keeping(np.empty(0, int))
        if self.n_nodes is None and not handful and self.cost(empty, handful) < shortest:
            return empty
        return best

    def cost(self, alignment: Alignment, handful: bool) -> float:
        """The message length; a handful of graphs get their correspondences for free."""
        length = self.prior.length(alignment)
        n = alignment.n_nodes
        self.lengths[n] = min(length, self.lengths.get(n, np.inf))
        return length - self.prior.shuffle_code(alignment) if handful else length

    def _best_start(self, graphs: Batch, order: np.ndarray, rng: np.random.Generator):
        by_size = order[graphs.sizes[order].argsort(kind="stable")]
        middle = int(0.75 * (len(graphs) - 1) + 0.5)
        seeds = by_size[np.argsort(np.abs(np.arange(len(graphs)) - middle), kind="stable")]
        starts = []
        for seed in seeds[:_N_STARTS]:
            pilot = np.concatenate(([seed], order[order != seed]))
            starts.append(pilot)

        def run(pilot):
            first = graphs.take(pilot[:1])
            m = int(first.sizes[0])
            al = Alignment(self.prior.encoding, first, m, np.arange(m))
            al = self._grow(al, graphs, pilot[:_PILOT], rng)
            return al, pilot

        runs = [run(p) for p in starts]

        def cost(run):
            al = run[0]
            return (
                self.guide.length(al)
                - self.guide.shuffle_code(al)
                + self.guide.noise.log_unlabelled_noise(al.graphs).sum()
            )

        return min(runs, key=cost)

    def _grow(
        self, alignment: Alignment, graphs: Batch, order: np.ndarray, rng: np.random.Generator
    ) -> Alignment:
        """Bring in the graphs of `order` that follow those already aligned, in growing groups."""
        while (done := len(alignment.graphs)) < len(order):
            total = min(len(order), 4 if done == 1 else 8 if done < 8 else 4 * done)
            handful = done < HANDFUL
            places = self.matcher.match(
                self.prior.estimate(alignment),
                graphs.take(order[done:total]),
                patience=_PATIENCE,
                shuffles=self.prior.counts_shuffles and not handful,
            ).places
            places = np.concatenate((alignment.places, places))
            alignment = replace(alignment, graphs=graphs.take(order[:total]), places=places)
            if total < len(graphs):
                alignment = self._round(alignment, rng, total < HANDFUL, growing=True)
        return alignment

    def _round(
        self, alignment: Alignment, rng: np.random.Generator, handful: bool, growing: bool = False
    ) -> Alignment:
        shuffles = self.prior.counts_shuffles and not handful
        alignment = self._give_birth(alignment, rng)
        places = self.matcher.match(
            self.prior.estimate(alignment),
            alignment.graphs,
            alignment.places,
            sample=Sample.of(self.prior, alignment),
            patience=_PATIENCE,
            shuffles=shuffles,
        ).places
        return self._resize(alignment.moved(places), handful, growing)

    def _give_birth(self, alignment: Alignment, rng: np.random.Generator) -> Alignment:
        """Promote some external nodes, and let every graph try them at even odds."""
        n = alignment.n_nodes
        rows = newborns(alignment, 2 + int(3 * alignment.external_counts.mean()), rng)
        if not len(rows):
            return alignment
        alignment = alignment.promoting(rows)
        model = self.prior.estimate(alignment)
        model.node[0, n:] = 0.5
        matches = self.matcher.match(
            model, alignment.graphs, alignment.places, relax=False, shuffles=False
        )
        return alignment.moved(matches.places)

    def _resize(self, alignment: Alignment, handful: bool, growing: bool = False) -> Alignment:
        """Merge and remove model nodes where that shortens the message, or to reach `n_nodes`."""
        merges = promising_merges(self.guide, alignment)
        if merges:
            merged = alignment.merging(merges)
            if self.prior.length(merged) < self.prior.length(alignment):
                alignment = merged
        n_graphs, counts = len(alignment.graphs), alignment.counts
        fixed = None if growing else self.n_nodes
        spared = counts >= (n_graphs / 2 if handful else np.inf)
        if growing and handful:
            spared = counts >= 2
        if fixed is not None:
            spared = counts < 0
        alive = np.ones(alignment.n_nodes, bool)
        for node, worth in weakest_first(self.guide, alignment, spared):
            if alive.sum() <= fixed if fixed is not None else worth > 0:
                break
            alive[node] = False
        return alignment.keeping(np.flatnonzero(alive))
