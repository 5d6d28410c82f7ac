"""All the attributes of nodes, or of edges, as one exponential family."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastgm.graph import DEFAULT_NAMES, EDGE_ROLES, REAL_ROLES, Graph, column_names, title
from fastgm.kernels.arrays import Elements
from fastgm.learning.families import Categorical, Family, Gaussian

_TUNING_CELLS = 2000
_BLEND = 10  # elements that the pooled distribution counts for
_TAIL_START = 4.0  # standard deviations
_IMPOSSIBLE = 1e-30  # the matcher's stand-in for a probability of 0


class Block(NamedTuple):
    """A family, the columns of a Graph that it models, and its rows among the statistics."""

    family: Family
    role: str
    columns: slice
    rows: slice


@dataclass(frozen=True)
class Attributes:
    """The families side by side. Row 0 is presence: a count in sums, a probability in parameters.

    `families` holds one Gaussian for a real role, and a Categorical for each column of labels.
    """

    names: dict[str, tuple[str, ...]]
    families: dict[str, tuple[Family, ...]]

    @classmethod
    def pool(cls, graphs: Sequence[Graph], roles: tuple[str, ...]) -> "Attributes":
        """Take every role that some graph has values for; the others must then have it too."""
        names: dict[str, tuple[str, ...]] = {}
        families: dict[str, tuple[Family, ...]] = {}
        for role in roles:
            holder = next((g for g in graphs if len(_values(g, role))), None)
            if holder is None:
                continue
            names[role] = holder.names_of(role)
            values = gather(graphs, role, names[role], "other graphs have")
            if role in REAL_ROLES:
                families[role] = (Gaussian.of(values),)
            else:
                families[role] = tuple(Categorical.of(column[:, None]) for column in values.T)
        return cls(names, families)

    @cached_property
    def blocks(self) -> list[Block]:
        blocks, row = [], 1
        for role, families in self.families.items():
            for column, family in enumerate(families):
                columns = slice(None) if role in REAL_ROLES else slice(column, column + 1)
                blocks.append(Block(family, role, columns, slice(row, row + family.width)))
                row += family.width
        return blocks

    @property
    def width(self) -> int:
        return self.blocks[-1].rows.stop if self.blocks else 1

    @property
    def n_free(self) -> int:
        """Free parameters of a cell, presence included."""
        return 1 + sum(block.family.n_free for block in self.blocks)

    @cached_property
    def log_unit(self) -> float:
        return sum(block.family.log_unit for block in self.blocks)

    def pooled(self, probability: float) -> np.ndarray:
        return np.concatenate([[[probability]], *(block.family.pooled for block in self.blocks)])

    def encode(self, graphs: Sequence[Graph], n_rows: int) -> Elements:
        tables = {role: gather(graphs, role, names) for role, names in self.names.items()}
        shape = n_rows, 1 + sum(block.family.n_terms for block in self.blocks)
        elements, first = Elements(np.zeros(shape, np.uint32), np.empty(shape)), 1
        elements.value[:, 0] = 1
        for family, role, chosen, rows in self.blocks:
            terms = slice(first, first := first + family.n_terms)
            family.encode(tables[role][:, chosen], rows.start, *(a[:, terms] for a in elements))
        return elements

    def natural(self, parameters: np.ndarray) -> np.ndarray:
        """Natural parameters of the attributes alone; row 0 is the constant."""
        natural = np.zeros(parameters.shape)
        for family, _, _, rows in self.blocks:
            constant, natural[rows] = family.natural(parameters[rows])
            natural[0] += constant
        return natural

    def log_density(self, natural: np.ndarray, elements: Elements, cell: np.ndarray) -> np.ndarray:
        """Each element's attributes under its cell, in the user's units."""
        return (natural[elements.column, cell[..., None]] * elements.value).sum(1) + self.log_unit

    def tail_relief(self, elements: Elements) -> np.ndarray:
        """What each element's pooled log density gains if far values follow a power law."""
        squared = np.zeros(self.width, bool)
        for family, _, _, rows in self.blocks:
            if isinstance(family, Gaussian):
                family.halves(squared[rows])[1][:] = True
        excess = np.maximum(elements.value * squared[elements.column] / _TAIL_START**2, 1)
        return _TAIL_START**2 / 2 * (excess - 1 - np.log(excess)).sum(axis=1)

    def log_peak(self, parameters: np.ndarray) -> np.ndarray:
        """The highest `log_density` in each cell."""
        peaks = [block.family.log_peak(parameters[block.rows]) for block in self.blocks]
        return np.sum(peaks, axis=0) + self.log_unit

    def tuned(self, sums: np.ndarray, thoroughly: bool) -> "Attributes":
        """With priors that are learned from the cells that saw more than one value."""
        cells = np.flatnonzero(sums[0] > 1)
        sums = sums[:, cells[:: 1 + len(cells) // _TUNING_CELLS]]
        families = {
            role: tuple(b.family.tuned(sums[0], sums[b.rows], thoroughly) for b in self.of(role))
            for role in self.families
        }
        return Attributes(self.names, families)

    def blended(self, cell: np.ndarray, elements: Elements, chosen: np.ndarray) -> np.ndarray:
        """`cell`, with its attributes between the pooled ones and those of the chosen elements."""
        columns, values = elements.column[chosen].ravel(), elements.value[chosen].ravel()
        sums = np.bincount(columns, values, self.width)[:, None] + _BLEND * self.pooled(1)
        cell = cell.copy()
        for family, _, _, rows in self.blocks:
            cell[rows] = family.maximum_likelihood(sums[0], sums[rows])
        return cell

    def sample(self, parameters: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
        """One draw for each cell, by role."""
        drawn = {}
        for role in self.families:
            table = np.hstack([b.family.sample(parameters[b.rows], rng) for b in self.of(role)])
            drawn[role] = table[:, 0] if table.shape[1] == 1 else table
        return drawn

    def of(self, role: str) -> Iterator[Block]:
        return (block for block in self.blocks if block.role == role)


def gather(
    graphs: Sequence[Graph],
    role: str,
    names: tuple[str, ...],
    reason: str = "the model was fitted on",
) -> np.ndarray:
    """The named columns of all graphs, stacked. `reason` says why a graph must have them."""
    on_edges, unnamed = role in EDGE_ROLES, column_names(DEFAULT_NAMES[role], len(names))
    tables = []
    for index, graph in enumerate(graphs):
        if not (len(graph.edges) if on_edges else graph.n_nodes):
            continue
        values, has = getattr(graph, role), graph.names_of(role)
        # Columns without names of their own are taken by position.
        if has in (names, unnamed) or (names == unnamed and len(has) == len(names)):
            tables.append(values)
        elif set(names) <= set(has):
            tables.append(values.reshape(len(values), -1)[:, [has.index(name) for name in names]])
        else:
            option = "weight" if role == "weights" else role
            hint = ""
            if names == ("weight",) and role == "weights" and not has:
                hint = " A matrix of zeros and ones has weights only with weight='weight'."
            raise ValueError(
                f"{title(graph.name, index)} lacks the {role} {list(names)}, which {reason}; it "
                f"has {list(has) or 'none'}. Give every graph the same attributes, chosen with "
                f"the same {option} option.{hint}"
            )
    if not tables:
        return np.empty((0, len(names)), float if role in REAL_ROLES else int)
    return np.concatenate(tables, axis=None).reshape(-1, len(names))


def safe_log(probability: np.ndarray | float) -> np.ndarray:
    return np.log(np.maximum(probability, _IMPOSSIBLE))


def _values(graph: Graph, role: str) -> Sequence[object]:
    values = getattr(graph, role)
    return () if values is None else values
