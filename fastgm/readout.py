"""A model's parameters as public attributes, in the user's units."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastgm.graph import EDGE_ROLES
from fastgm.learning.attributes import Block
from fastgm.learning.families import Categorical, Gaussian
from fastgm.learning.parameters import Parameters, as_square

_MEAN, _VARIANCE = range(2)


class Readout:
    """Read-only views of `parameters_`; `GraphModel` describes them."""

    parameters_: Parameters

    @property
    def n_nodes_(self) -> int:
        return self._fitted.n_nodes

    @property
    def node_prob_(self) -> np.ndarray:
        return self._fitted.node[0].copy()

    @property
    def edge_prob_(self) -> np.ndarray:
        return as_square(self._fitted.edge[0].copy(), self.n_nodes_)

    @property
    def external_prob_(self) -> float:
        return self._fitted.external_prob

    @property
    def external_edge_prob_(self) -> float:
        return self._fitted.external_edge_prob

    @property
    def weight_mean_(self) -> Any:
        return self._moment("weights", _MEAN)

    @property
    def weight_var_(self) -> Any:
        return self._moment("weights", _VARIANCE)

    @property
    def external_weight_mean_(self) -> Any:
        return self._moment("weights", _MEAN, external=True)

    @property
    def external_weight_var_(self) -> Any:
        return self._moment("weights", _VARIANCE, external=True)

    @property
    def node_feature_mean_(self) -> Any:
        return self._moment("node_features", _MEAN)

    @property
    def node_feature_var_(self) -> Any:
        return self._moment("node_features", _VARIANCE)

    @property
    def node_label_prob_(self) -> Any:
        return self._label_probabilities("node_labels")

    @property
    def edge_label_prob_(self) -> Any:
        return self._label_probabilities("edge_labels")

    @property
    def node_label_values_(self) -> Any:
        return self._labels("node_labels")

    @property
    def edge_label_values_(self) -> Any:
        return self._labels("edge_labels")

    @property
    def _fitted(self) -> Parameters:
        if "parameters_" not in vars(self):  # the full check takes a tenth of a small match
            check_is_fitted(self)
        return self.parameters_

    def _blocks(self, role: str) -> list[Block]:
        encoding = self._fitted.encoding
        return list((encoding.edges if role in EDGE_ROLES else encoding.nodes).of(role))

    def _cells(self, block: Block) -> np.ndarray:
        return (self._fitted.edge if block.role in EDGE_ROLES else self._fitted.node)[block.rows]

    def _by_node(self, rows: np.ndarray, role: str) -> np.ndarray:
        """From (width, cells) to (n, width) or (n, n, width)."""
        return rows.T.reshape(*[self.n_nodes_] * (1 + (role in EDGE_ROLES)), len(rows)).copy()

    def _moment(self, role: str, which: int, external: bool = False) -> Any:
        for block in self._blocks(role):
            assert isinstance(block.family, Gaussian)
            cells = self._fitted.external_edge[block.rows] if external else self._cells(block)
            rows = block.family.in_user_units(cells)[which]
            values = rows[:, 0] if external else self._by_node(rows, role)
            return values.take(0, axis=-1) if len(rows) == 1 else values
        return None

    def _label_probabilities(self, role: str) -> Any:
        return _one_or_list([self._by_node(self._cells(b), role) for b in self._blocks(role)])

    def _labels(self, role: str) -> Any:
        families = [block.family for block in self._blocks(role)]
        return _one_or_list([f.labels.copy() for f in families if isinstance(f, Categorical)])


def _one_or_list(columns: list[np.ndarray]) -> Any:
    return columns[0] if len(columns) == 1 else columns or None
