"""What the graph estimators share: their options, and the way from callers' graphs to a batch."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from fastgm.convert import AttributeOptions, Names, as_graphs
from fastgm.graph import Graph
from fastgm.learning.batch import Batch, Encoding
from fastgm.learning.limits import MAX_NODES
from fastgm.learning.matcher import ROUNDS, Matcher
from fastgm.learning.priors import PRIORS
from fastgm.parallel import thread_count

RandomState = int | np.random.Generator | np.random.RandomState | None


@dataclass(kw_only=True, repr=False, eq=False)
class GraphEstimator(BaseEstimator):
    """The keyword options of every graph estimator; `GraphModel` describes them."""

    prior: str = "conjugate"
    matcher: str = "belief"
    n_jobs: int | None = -1
    random_state: RandomState = 0
    verbose: bool | str = "auto"
    weight: Names = "auto"
    node_features: Names = ()
    node_labels: Names = ()
    edge_labels: Names = ()
    symmetrize: bool = False
    merge_parallel: str | None = None
    drop_self_loops: bool = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags

    @property
    def _encoding(self) -> Encoding:
        raise NotImplementedError

    def _graphs(self, graphs: Any) -> list[Graph]:
        return as_graphs(graphs, AttributeOptions.of(self))

    def _pack(self, graphs: Any) -> Batch:
        check_is_fitted(self)
        return self._encoding.pack(self._graphs(graphs))

    def _matcher(self) -> Matcher:
        # One fixed stream, so that a fitted model always gives a graph the same answer.
        return Matcher(_choice("matcher", self.matcher, ROUNDS), self.n_jobs)

    def _check_options(self) -> None:
        _choice("prior", self.prior, PRIORS)
        _choice("matcher", self.matcher, ROUNDS)
        _choice("verbose", self.verbose, ("auto", True, False))
        thread_count(self.n_jobs)


def count_or_auto(name: str, value: object, least: int, most: int = MAX_NODES) -> int | None:
    """A checked count, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not least <= int(value) <= most
    ):
        raise ValueError(f"{name}={value!r} is not valid: give 'auto', or from {least} to {most}.")
    return int(value)


def generator(random_state: RandomState) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = int(check_random_state(random_state).randint(2**31))
    return np.random.default_rng(random_state)


def _choice(name: str, value: Any, choices: Any) -> Any:
    if value not in tuple(choices):
        raise ValueError(f"{name}={value!r} is not valid: choose from {tuple(choices)}.")
    return value
