"""From a path to graphs: choose the files, then their readers, then the attributes."""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from fastgm.graph import Graph
from fastgm.io.edge_list import read_edge_list
from fastgm.io.folders import GRAPH_SUFFIXES, IMAGE_SUFFIXES, data_files, several_data_sets
from fastgm.io.gml import read_gml
from fastgm.io.graphml import read_graphml
from fastgm.io.gxl import cxl_classes, read_cxl, read_gxl
from fastgm.io.locations import Location, locate
from fastgm.io.markup import parse_xml
from fastgm.io.table import read_table
from fastgm.io.tudataset import find_indicator, read_tudataset
from fastgm.options import AttributeOptions
from fastgm.raw import RawGraph, build_graph, refuse_unchosen


def read_graphs(
    path: str | PathLike[str],
    *,
    features: str | None = None,
    n_jobs: int | None = -1,
    **attribute_options: Any,
) -> tuple[list[Graph], np.ndarray | None]:
    """Read graphs, and their classes if they have any, from a file, a folder or a zip.

    Parameters
    ----------
    path : path
        A GraphML, GML, GXL, CXL, edge-list or image file; a CSV or TSV table of edges; a
        TUDataset; a folder of files, or of one such folder a class. It may lead into a zip.
    features : str, optional
        For images: which shock graphs to make, as in `fastgm.shapes.shock_graph`.
    n_jobs : int, default -1
        For images: how many threads convert them.
    **attribute_options
        As in `fastgm.as_graph`. By default, all attributes that a TUDataset declares are taken.

    Returns
    -------
    graphs : list of Graph
    labels : array of shape (n_graphs,), or None without classes

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.csv")
    ...     _ = path.write_text("graph,source,target,weight,class\\ng1,a,b,0.5,cat\\n")
    ...     graphs, labels = read_graphs(path)
    >>> graphs, labels.tolist()
    ([Graph(name='g1', n_nodes=2, n_edges=1, weights=['weight'])], ['cat'])
    """
    options = AttributeOptions(**attribute_options)
    raws = read_raw_graphs(path, features, n_jobs)
    return build_graphs(raws, options), _class_labels(raws)


def read_raw_graphs(
    path: str | PathLike[str], features: str | None = None, n_jobs: int | None = -1
) -> list[RawGraph]:
    """The graphs at a path, with all of their attributes, unchecked."""
    with locate(path) as location:
        members = data_files(location) if location.is_dir() else [(location, None)]
        files = [file for file, _ in members]
        if files[0].suffix.lower() in IMAGE_SUFFIXES:
            contents = _read_images(files, features, n_jobs)
        else:
            contents = [_read_file(file) for file in files]
        listed = cxl_classes(files) if location.is_dir() else {}
    for (file, folder_class), raws in zip(members, contents, strict=True):
        for raw in raws:
            if raw.label is None:
                raw.label = folder_class or listed.get(file.name)
            elif folder_class not in (None, str(raw.label)):
                raise several_data_sets(location, dict.fromkeys(file.parent for file in files))
    _tell_apart(members, contents)
    graphs = [raw for raws in contents for raw in raws]
    # Among others, a blank edge list is a graph without nodes. Alone, it is a failed export.
    blank = _READERS.get(files[0].suffix.lower()) is read_edge_list
    if not graphs or (blank and not any(raw.n_nodes for raw in graphs)):
        raise ValueError(f"{location} is empty: it holds no graphs.")
    return graphs


def build_graphs(raws: Sequence[RawGraph], options: AttributeOptions) -> list[Graph]:
    """Choose the attributes of a whole data set."""
    # One graph without edges is excused from a choice, but not a data set of nothing else.
    if not any(len(raw.edges) for raw in raws):
        for raw in raws:
            refuse_unchosen(raw, options)
    return [build_graph(raw, options) for raw in raws]


def _class_labels(raws: Sequence[RawGraph]) -> np.ndarray | None:
    """The classes of all of the graphs, or None if none has one."""
    labels = [raw.label for raw in raws]
    if None not in labels:
        return np.array(labels)
    if classified := [raw for raw in raws if raw.label is not None]:
        raise ValueError(
            f"Graph {raws[labels.index(None)].name!r} has no class, but {classified[0].name!r} "
            "has one. Give a class to every graph, or to none."
        )
    return None


def _read_xml(file: Location) -> list[RawGraph]:
    readers = {"graphml": read_graphml, "gxl": read_gxl}
    return readers.get(parse_xml(file).tag, read_cxl)(file)


_READERS: dict[str, Callable[[Location], list[RawGraph]]] = {
    **dict.fromkeys((*GRAPH_SUFFIXES, ".txt"), read_edge_list),
    ".graphml": read_graphml,
    ".gml": read_gml,
    ".gxl": read_gxl,
    ".cxl": read_cxl,
    ".xml": _read_xml,
    ".csv": read_table,
    ".tsv": read_table,
}
DATA_SUFFIXES = (*_READERS, *IMAGE_SUFFIXES, ".zip")


def _read_file(file: Location) -> list[RawGraph]:
    if (indicator := find_indicator(file)) is not None:
        return read_tudataset(indicator)
    if (reader := _READERS.get(file.suffix.lower())) is None:
        raise ValueError(
            f"{file} is in no known format: its name must end in {', '.join(_READERS)}, .zip, "
            "or as an image's does."
        )
    return reader(file)


def _read_images(
    files: Sequence[Location], features: str | None, n_jobs: int | None
) -> list[list[RawGraph]]:
    from fastgm.parallel import thread_map
    from fastgm.shapes import shock_graph

    convert = shock_graph if features is None else partial(shock_graph, features=features)

    def read(file: Location) -> list[RawGraph]:
        raw = RawGraph.of(convert(io.BytesIO(file.read_bytes()), name=str(file)))
        raw.name = file.name
        return [raw]

    return thread_map(read, files, n_jobs)


def _tell_apart(
    members: Sequence[tuple[Location, str | None]], contents: Sequence[list[RawGraph]]
) -> None:
    """Where names recur, as in ``cat/1.gml`` and ``dog/1.gml``, put the place before each."""
    counts = Counter(raw.name for raws in contents for raw in raws)
    if len(members) == 1 or max(counts.values(), default=1) == 1:
        return
    for (file, folder_class), raws in zip(members, contents, strict=True):
        for raw in raws:
            parts = (folder_class, file.name, None if raw.name == file.name else raw.name)
            raw.name = "/".join(filter(None, parts))
