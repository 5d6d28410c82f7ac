"""Edge lists: two node names a line, then a weight or a Python dictionary of attributes.

NetworkX's reader is not used: it passes over damaged lines, and must be told what follows a pair.
"""

import ast
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastgm.io.locations import Location, read_text
from fastgm.io.table import is_header, read_table
from fastgm.raw import RawGraph, tabulate

_COMMENT = re.compile(r"(?:^|\s)[#%].*")


def read_edge_list(file: Location) -> list[RawGraph]:
    """The graph of an edge list; a file that starts with a header is a table."""
    numbers: dict[str, int] = {}
    ends: list[int] = []
    records = []
    for line_number, line in enumerate(read_text(file).splitlines(), start=1):
        head, brace, rest = line.partition("{")
        if "#" in head or "%" in head:
            head, commented = _COMMENT.subn("", head)
            brace = "" if commented else brace
        cells = head.replace(",", " ").replace(";", " ").split()
        if not (cells or brace):
            continue
        if not ends and is_header(cells):
            return read_table(file)
        try:
            records.append(_attributes(cells, brace and brace + rest))
        except (SyntaxError, TypeError, ValueError, RecursionError, MemoryError):
            raise ValueError(
                f"{file}, line {line_number}: expected two node names without spaces, then a "
                f"weight or a dictionary if any, but found {line[:60]!r}. For more, use a table "
                "whose header has source and target."
            ) from None
        ends.append(numbers.setdefault(cells[0], len(numbers)))
        ends.append(numbers.setdefault(cells[1], len(numbers)))
    edges = np.array(ends, dtype=np.int64).reshape(-1, 2)
    return [
        RawGraph(len(numbers), edges, {}, tabulate(records), node_names=[*numbers], name=file.name)
    ]


def _attributes(cells: Sequence[str], dictionary: str) -> dict[str, Any]:
    if len(cells) == 2 and dictionary in ("", "{}"):
        return {}
    if len(cells) == 3 and not dictionary:
        return {"weight": float(cells[2])}
    if len(cells) == 2 and isinstance(record := ast.literal_eval(dictionary), dict):
        return record
    raise ValueError
