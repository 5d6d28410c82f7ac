"""Graphs to GraphML or to one table, in the forms that the readers take back."""

import errno
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastgm.convert import as_graphs
from fastgm.graph import DEFAULT_NAMES, EDGE_ROLES, NODE_ROLES, REAL_ROLES, Graph, title
from fastgm.io.atomic import replacing
from fastgm.io.cells import write_rows
from fastgm.io.folders import GRAPH_SUFFIXES
from fastgm.io.graphml import CLASS_KEY, NAME_KEY, ROLES_KEY
from fastgm.io.reading import read_graphs
from fastgm.options import AttributeOptions
from fastgm.validation import undirected_keys

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def write_graphs(
    graphs: Iterable[Any],
    path: str | PathLike[str],
    labels: ArrayLike | None = None,
    **attribute_options: Any,
) -> None:
    """Write graphs so that `read_graphs` gives them back, without any option.

    The result is read back before it takes the place of `path`, so whatever the format cannot
    hold is an error that changes nothing on disk. Node names come back as text, and so do a
    table's labels and classes.

    Parameters
    ----------
    graphs : list of anything that `fastgm.as_graph` takes
    path : path
        A ``.csv`` or ``.tsv`` file; a ``.graphml`` file, for one graph; or a new or empty
        folder, which gets one GraphML file a graph.
    labels : array of shape (n_graphs,), optional
        The classes.
    **attribute_options
        As in `fastgm.as_graph`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.csv")
    ...     write_graphs([Graph(2, [(0, 1)], [0.5], name="g1")], path, labels=["cat"])
    ...     print(path.read_text(), end="")
    graph,source,target,weight,class
    g1,0,1,0.5,cat
    """
    converted = as_graphs(graphs, AttributeOptions(**attribute_options))
    classes = None if labels is None else np.asarray(labels)
    if classes is not None and classes.shape != (len(converted),):
        raise ValueError(
            f"There are {len(converted)} graphs, but labels has the shape {classes.shape}: give "
            "one class each."
        )
    path = Path(path).expanduser()
    _check_target(path, len(converted))
    class_list = [None] * len(converted) if classes is None else classes.tolist()
    with replacing(path) as draft:
        if delimiter := _DELIMITERS.get(path.suffix.lower()):
            with draft.open("w", encoding="utf-8", newline="") as file:
                write_rows(file, table_rows(converted, classes), delimiter)
        elif path.suffix.lower() == ".graphml":
            _write_graphml(converted[0], class_list[0], draft)
        else:
            draft.mkdir()
            digits = len(str(len(converted) - 1))
            for index, (graph, label) in enumerate(zip(converted, class_list, strict=True)):
                _write_graphml(graph, label, draft / f"{index:0{digits}}.graphml")
        _verify(draft, path, converted, class_list)


def _check_target(path: Path, n_graphs: int) -> None:
    suffix = path.suffix.lower()
    if suffix == ".graphml" and n_graphs > 1:
        raise ValueError(f"{path} would hold one graph, not {n_graphs}: name a folder instead.")
    if suffix in (".graphml", *_DELIMITERS):
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "Is a folder", str(path))
    elif suffix in (*GRAPH_SUFFIXES, ".cxl", ".xml", ".txt", ".zip", ".gz", ".json", ".xlsx"):
        raise ValueError(f"{suffix} files cannot be written: name a .csv, a .tsv or a folder.")
    elif path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise FileExistsError(errno.EEXIST, "Not a new or empty folder", str(path))


def _write_graphml(graph: Graph, label: Any, file: Path) -> None:
    import networkx as nx

    network = graph.to_networkx()
    own = {CLASS_KEY: label, NAME_KEY: graph.name, ROLES_KEY: json.dumps(graph.attribute_names)}
    network.graph = {key: value for key, value in own.items() if value is not None}
    try:
        nx.write_graphml_xml(network, file)
    except (nx.NetworkXError, TypeError) as error:
        raise ValueError(f"{title(graph.name)} cannot be written as GraphML: {error}") from None


def table_rows(graphs: Sequence[Graph], labels: np.ndarray | None) -> Iterator[list[Any]]:
    """The header; then for each graph a row a node, where edges do not say it all, and an edge."""
    attributes = list(
        dict.fromkeys(
            (role, name)
            for graph in graphs
            for role, names in graph.attribute_names.items()
            for name in names
        )
    )
    headings = [f"{role}:{name}" for role, name in attributes]
    if [name for role, name in attributes if role == "weights"] == ["weight"]:
        headings[headings.index("weights:weight")] = "weight"
    need_nodes = [not _edges_say_all(graph) for graph in graphs]
    places = ["source", "target", *["node"] * any(need_nodes)]
    has_classes = labels is not None
    classes = [None] * len(graphs) if labels is None else labels.tolist()
    yield ["graph", *places, *headings, *["class"] * has_classes]

    names = _distinct_names(graphs)
    for name, graph, label, with_nodes in zip(names, graphs, classes, need_nodes, strict=True):
        nodes = graph.node_names or range(graph.n_nodes)
        node_places = [("", "", node) for node in nodes or [""]] if with_nodes else []
        edge_places = [(nodes[h], nodes[k], "") for h, k in graph.edges.tolist()]
        for roles, rows in ((NODE_ROLES, node_places), (EDGE_ROLES, edge_places)):
            values = {
                (role, column): cells.tolist()
                for role in roles
                for column, cells in graph.columns([role]).items()
            }
            columns = [values.get(attribute) or [""] * len(rows) for attribute in attributes]
            for place, *cells in zip(rows, *columns, strict=True):
                yield [name, *place[: len(places)], *cells, *[label] * has_classes]


def _edges_say_all(graph: Graph) -> bool:
    """Whether the edges alone give every node, in order, with all that is known of it."""
    met = list(dict.fromkeys(graph.edges.ravel().tolist()))
    return bool(met) and met == list(range(graph.n_nodes)) and not graph.columns(NODE_ROLES)


def _distinct_names(graphs: Sequence[Graph]) -> list[str]:
    names = [str(index if graph.name is None else graph.name) for index, graph in enumerate(graphs)]
    if len(set(names)) < len(names):
        return [f"{index}/{name}" for index, name in enumerate(names)]
    return names


def _verify(draft: Path, path: Path, graphs: Sequence[Graph], classes: Sequence[Any]) -> None:
    advice = (
        "Text must not be empty, be padded or hold control characters; node names must differ as "
        "text; and the graphs of a table must have the same attributes."
    )
    try:
        copies, labels = read_graphs(draft)
    except ValueError as error:
        reason = str(error).replace(str(draft), str(path))
        raise ValueError(f"{path} was not written. {advice} Reading it back: {reason}") from None
    if len(copies) != len(graphs):
        raise ValueError(f"{path} was not written, as graph names would run together. {advice}")
    for index, (graph, copy) in enumerate(zip(graphs, copies, strict=True)):
        before = _content(graph, classes[index])
        after = _content(copy, None if labels is None else labels[index])
        if changed := [part for part in before if before[part] != after[part]]:
            raise ValueError(
                f"{path} was not written. {title(graph.name, index)} would come back with other "
                f"{changed[0]}. {advice}"
            )


def _content(graph: Graph, label: Any) -> dict[str, Any]:
    """What must survive writing, whatever the order of the edges."""
    keys = undirected_keys(graph.edges, graph.n_nodes)
    order = keys.argsort()
    content: dict[str, Any] = {
        "node names": _texts(graph.node_names or range(graph.n_nodes)),
        "edges": keys[order].tolist(),
        "class text": _texts([label]),
    }
    for role in DEFAULT_NAMES:
        rows = order if role in EDGE_ROLES else slice(None)
        content[role.replace("_", " ")] = {
            name: values[rows].tolist() if role in REAL_ROLES else _texts(values[rows].tolist())
            for name, values in graph.columns([role]).items()
            if len(values)
        }
    return content


def _texts(values: Iterable[Any]) -> list[str]:
    return [unicodedata.normalize("NFC", str(value)) for value in values]
