"""From a path to graphs: choose the reader, then the attributes."""

from os import PathLike
from typing import Any

import numpy as np

from fastgm.convert import AttributeOptions, RawGraph, build_graph
from fastgm.graph import Graph
from fastgm.io.gxl import read_cxl, read_gxl
from fastgm.io.locations import Location, locate
from fastgm.io.tudataset import INDICATOR_ENDING, read_tudataset


def read_graphs(
    path: str | PathLike[str], **attribute_options: Any
) -> tuple[list[Graph], np.ndarray | None]:
    """Read GXL, CXL or a TUDataset. The path may lead into a zip file."""
    options = AttributeOptions(**attribute_options)
    with locate(path) as location:
        raws = _read(location)
    labels = [raw.label for raw in raws]
    return [build_graph(raw, options) for raw in raws], None if None in labels else np.array(labels)


def _read(location: Location) -> list[RawGraph]:
    if not location.is_dir():
        return (read_cxl if location.suffix.lower() == ".cxl" else read_gxl)(location)
    members = list(location.iterdir())
    for member in members:
        if member.name.endswith(INDICATOR_ENDING):
            return read_tudataset(member)
    if len(members) == 1:
        return _read(members[0])
    raise ValueError(f"{location} holds no TUDataset.")
