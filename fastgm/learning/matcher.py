"""The E-step: cut a batch into runs, and match them in parallel."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from fastgm.kernels.arrays import Effort, Terms
from fastgm.kernels.beliefs import Beliefs
from fastgm.kernels.matching import match_graphs
from fastgm.kernels.team import Team, form_team
from fastgm.learning import workspace
from fastgm.learning.batch import Batch, even_runs
from fastgm.learning.leave_out import Sample, nothing_left_out
from fastgm.learning.parameters import Parameters, log_geometric
from fastgm.parallel import Item, Result, parallel_map, thread_count, thread_map, worker_count
from fastgm.progress import Progress

ROUNDS = {"belief": 20, "graduated": 50}
PATIENCE = 6.0

# Work is counted as model nodes x graph nodes and edges, and a unit takes roughly 50 ns.
_SMALLEST_RUN = 2e4  # less is not worth a thread
_LARGEST_RUN = 1e6  # more would keep Ctrl-C waiting
_DRIVER = 2e4  # the Python that goes with one call
_SMALLEST_SHARED = 1e5  # a lone graph of this much work gets all threads


class Matches(NamedTuple):
    places: np.ndarray
    # log(P(g | G, sigma) k! / m!), less `Parameters.log_background`
    scores: np.ndarray


@dataclass(frozen=True)
class Matcher:
    kind: str = "belief"
    n_jobs: int | None = -1
    progress: Progress = field(default_factory=Progress)

    def match(
        self,
        model: Parameters,
        graphs: Batch,
        start: np.ndarray | None = None,
        *,
        sample: Sample | None = None,
        relax: bool = True,
        patience: float = PATIENCE,
        shuffles: bool = True,
    ) -> Matches:
        """Find each graph's best correspondence.

        `start` is a candidate to beat. Given the `sample` that the graphs are in, at `start`, each
        meets the model without its own statistics. Without `relax`, `start` is only climbed from.
        """
        effort = Effort(ROUNDS[self.kind] * relax, float(patience), start is not None, shuffles)
        places = graphs.all_external() if start is None else start
        node_start = graphs.packed.node_start
        runs = [
            (graphs.run(first, last), places[node_start[first] : node_start[last]])
            for first, last in self._runs(model, graphs, relax)
        ]
        task = partial(_match_run, model, sample if model.n_nodes else None, self, effort)
        places, scores = map(
            np.concatenate, zip(*parallel_map(task, runs, self.n_jobs), strict=True)
        )
        return Matches(places, scores + log_geometric(graphs.sizes, model.external_prob))

    def _runs(self, model: Parameters, graphs: Batch, relax: bool) -> list[tuple[int, int]]:
        n = model.n_nodes + 1
        unit = 0.1 if not relax else 1.0 if self.kind == "belief" else n
        work = (graphs.packed.node_start + graphs.packed.edge_start) * (n * unit)
        if work[-1] < 2 * _SMALLEST_RUN:
            return [(0, len(graphs))]
        n_workers = worker_count(self.n_jobs)
        n_runs = max(np.ceil(work[-1] / _LARGEST_RUN / n_workers) * n_workers, n_workers)
        return even_runs(work, int(min(n_runs, work[-1] // _SMALLEST_RUN, 4 * len(graphs))))

    def share_out(
        self, function: Callable[[Item], Result], tasks: Iterable[Item], work: float
    ) -> list[Result]:
        """Run tasks whose calls of `match` each have about this much `Batch.work`.

        Between calls a task holds the GIL, so light tasks would only slow each other down.
        """
        return parallel_map(function, tasks, self.n_jobs, 1 + int(work / _DRIVER))


def _match_run(
    model: Parameters,
    sample: Sample | None,
    matcher: Matcher,
    effort: Effort,
    run: tuple[Batch, np.ndarray],
) -> Matches:
    graphs, places = run[0], run[1].copy()
    terms, pairs = model.terms, model.likely_pairs
    if sample is None:
        own = nothing_left_out(terms)
    else:
        own, terms = sample.without(model, graphs, places), Terms(*map(np.empty_like, terms))
    m, n_edges = int(graphs.sizes.max()), int(graphs.edge_counts.max())
    n, scores, beliefs, graduated = model.n_nodes, np.empty(len(graphs)), None, None
    if matcher.kind == "belief":
        beliefs = workspace.beliefs(terms, len(pairs.ends), m, n_edges, effort.n_rounds)
    else:
        graduated = workspace.graduated(terms, m, n_edges)
    board = workspace.board(terms, graphs, m, n_edges, effort.shuffles)
    search = workspace.search(m, n)

    def work(team: Team, beliefs: Beliefs | None) -> None:
        problem = graphs.packed, terms, pairs, own, effort
        match_graphs(*problem, beliefs, graduated, board, search, team, places, scores)

    lone = len(graphs) == 1 and sample is None and effort.n_rounds > 0
    if beliefs is not None and lone and n * (m + n_edges) > _SMALLEST_SHARED:
        members = [
            (team, beliefs._replace(tile=workspace.tile(terms, len(pairs.ends))))
            for team in form_team(thread_count(matcher.n_jobs))
        ]
        thread_map(lambda member: work(*member), members, matcher.n_jobs)
    else:
        work(form_team(1)[0], beliefs)
    matcher.progress.matched(len(graphs))
    return Matches(places, scores)
