"""What `fastgm info` and `fastgm fit` say about data and models."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fastgm.cli.terminal import printable, with_flags
from fastgm.io.reading import build_graphs
from fastgm.options import ROLE_OPTIONS, AttributeOptions
from fastgm.raw import Columns, RawGraph
from fastgm.validation import BadValue, real_array

_MAX_LISTED = 12


def describe_data(raws: Sequence[RawGraph], options: AttributeOptions) -> Iterator[str]:
    """Sizes, classes and attributes, then what the options would take or why they fail."""
    classes = Counter(raw.label for raw in raws if raw.label is not None)
    yield f"graphs: {len(raws)}"
    yield f"nodes a graph: {_spread([raw.n_nodes for raw in raws])}"
    yield f"edges a graph: {_spread([_count_edges(raw) for raw in raws])}"
    yield f"classes: {len(classes)} distinct: {_listed(classes)}" if classes else "classes: none"
    nodes = [(raw.node_columns, raw.n_nodes) for raw in raws]
    edges = [(raw.edge_columns, len(raw.edges)) for raw in raws]
    yield from _describe_attributes("node", nodes)
    yield from _describe_attributes("edge", edges)
    try:
        graphs = build_graphs(raws, options)
    except ValueError as error:
        yield f"to fit: {with_flags(str(error))}"
    else:
        names = {role: names for graph in graphs for role, names in graph.attribute_names.items()}
        yield f"fit would use: {describe_choice(names)}"


def describe_choice(names: dict[str, tuple[str, ...]]) -> str:
    """Attribute names by role, as the flags that choose them."""
    flags = []
    for role, option in ROLE_OPTIONS.items():
        # The columns x[0], x[1] and so on are chosen together, as x.
        stems = dict.fromkeys(name.partition("[")[0] for name in names.get(role, ()))
        if stems:
            flags.append(f"--{option.replace('_', '-')} {','.join(stems)}")
    return printable(" ".join(flags)) or "the bare structure"


def describe_model(model: Any) -> str:
    """The size of a GraphModel, and how much of it a typical graph shows."""
    usual = model.node_prob_ > 0.5
    n_edges = np.count_nonzero(np.triu(model.edge_prob_[np.ix_(usual, usual)] > 0.5, k=1))
    return f"nodes {model.n_nodes_} (usually present: {usual.sum()}), usual edges {n_edges}"


def _count_edges(raw: RawGraph) -> int:
    return len(np.unique(np.sort(raw.edges, axis=1) @ (raw.n_nodes, 1)))


def _spread(counts: Sequence[int]) -> str:
    if min(counts) == max(counts):
        return str(counts[0])
    return f"{min(counts)} to {max(counts)}, mean {np.mean(counts):.1f}"


def _listed(counts: Counter[Any]) -> str:
    parts = [f"{str(value)[:40]} ({count})" for value, count in counts.most_common(_MAX_LISTED)]
    return printable(", ".join(parts + ["..."] * (len(counts) > _MAX_LISTED)))


def _describe_attributes(kind: str, tables: Sequence[tuple[Columns, int]]) -> Iterator[str]:
    names = dict.fromkeys(name for columns, _ in tables for name in columns)
    yield f"{kind} attributes:" if names else f"{kind} attributes: none"
    total = sum(count for _, count in tables)
    for name in names:
        try:
            values = [value for columns, _ in tables for value in _present(columns.get(name, ()))]
        except ValueError as error:
            yield printable(f"  {name}: {error}")
            continue
        missing = f"; missing on {total - len(values)} of {total}" if len(values) < total else ""
        yield f"  {printable(name)}: {_describe_values(values)}{missing}"


def _present(column: Iterable[Any]) -> list[Any]:
    if isinstance(column, np.ndarray):
        return column.tolist()
    return [value for value in column if value is not None]


def _describe_values(values: list[Any]) -> str:
    with suppress(BadValue):
        if values:
            numbers = real_array(values)
            kind = "integers" if (numbers == numbers.round()).all() else "real numbers"
            distinct = len(np.unique(numbers))
            return f"{kind} from {numbers.min():g} to {numbers.max():g}, {distinct} distinct"
    counts = Counter(map(str, values))
    return f"text, {len(counts)} distinct: {_listed(counts)}"
