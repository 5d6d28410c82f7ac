"""One CSV or TSV table of the edges of many graphs.

With a column ``node``, a row may hold a node instead of an edge, or neither for an empty graph.
"""

import csv
import io
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

import numpy as np

from fastgm.graph import DEFAULT_NAMES, NODE_ROLES
from fastgm.io.cells import unprotect, with_decimal_points
from fastgm.io.locations import Location, read_text
from fastgm.raw import RawGraph
from fastgm.validation import BadValue

# The columns that are not attributes, with the headings that they may have, best first.
HEADINGS = {
    "graph": ("graph", "graph_id", "graph id", "graphid"),
    "source": ("source", "src", "from"),
    "target": ("target", "dst", "to"),
    "node": ("node",),
    "class": ("class",),
}
_DELIMITERS = ",;\t| "
_MAX_TITLE_LINES = 100


def read_table(file: Location) -> list[RawGraph]:
    """The graphs of a table, in the order of their first rows."""
    table = Table(file)
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(table.fixed.get("graph") or [file.name] * len(table.lines)):
        rows_of[name].append(row)
    if "" in rows_of:
        raise table.fault(rows_of[""][0], "the graph is missing. Name it on every row.")
    return [_read_graph(table, name, rows) for name, rows in rows_of.items()]


def is_header(cells: Sequence[str]) -> bool:
    found = {cell.strip(' \t"').casefold() for cell in cells}
    return all(found.intersection(HEADINGS[end]) for end in ("source", "target"))


class Table:
    """The columns of a file, as text without padding.

    `fixed` holds those of HEADINGS. The rest are edge attributes, unless a heading such as
    ``node_features:x`` declares another role.
    """

    def __init__(self, file: Location) -> None:
        self.file = file
        text = io.StringIO(read_text(file), newline="")
        self._header_line, self._delimiter = self._find_header(text)
        columns = self._read_columns(text)
        self.fixed = {}
        folded = {heading.casefold(): heading for heading in columns}
        for name, headings in HEADINGS.items():
            if found := [folded[heading] for heading in headings if heading in folded]:
                self.fixed[name] = columns.pop(found[0])
        if "source" not in self.fixed or "target" not in self.fixed:
            raise ValueError(f"{file}, line {self._header_line}: check the header's quotes.")
        if "graph" not in self.fixed and (first := next(iter(folded.values()))) in columns:
            warnings.warn(
                f"{file} has no column 'graph', so it is read as one graph. If {first!r} tells "
                "graphs apart, rename it.",
                stacklevel=2,
            )
        self._cells = {
            heading: cells
            for heading, cells in columns.items()
            if any(cells) or heading.casefold() == "weight"
        }
        self._values: dict[str, list[str | None]] = {}
        self._sort_attributes()

    def values(self, heading: str) -> list[str | None]:
        """An attribute's column. It is read on first use, so that an unused one cannot fail."""
        if heading not in self._values:
            cells = self._cells[heading]
            if not heading.startswith(("node_labels:", "edge_labels:")):
                try:
                    cells = with_decimal_points(cells, self._delimiter)
                except BadValue as error:
                    raise self.fault(error.row or 0, f"{heading} {error}") from None
            self._values[heading] = [cell or None for cell in cells]
        return self._values[heading]

    def filled(self, headings: Mapping[str, str], rows: Sequence[int]) -> bool:
        """Whether any of the attributes has a value in any of the rows."""
        return any(self._cells[heading][row] for heading in headings.values() for row in rows)

    def fault(self, row: int, message: str) -> ValueError:
        return ValueError(f"{self.file}, line {self.lines[row]}: {message}")

    def _find_header(self, text: io.StringIO) -> tuple[int, str]:
        """The header's line and delimiter. The text is left at the start of that line."""
        top = list(islice(text, _MAX_TITLE_LINES))
        for delimiter in _DELIMITERS:
            for index, line in enumerate(top):
                if is_header(line.rstrip().split(delimiter)):
                    text.seek(sum(map(len, top[:index])))
                    return index + 1, delimiter
        raise ValueError(
            f"{self.file} has no header with the columns source and target; it starts with "
            f"{''.join(top[:1]).strip()[:60]!r}. A table of edges has the columns graph, source "
            "and target, and may have weight and class."
        )

    def _read_columns(self, text: io.StringIO) -> dict[str, list[str]]:
        reader = csv.reader(text, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        # One flat list: a list for each row would keep the garbage collector busy.
        cells: list[str] = []
        self.lines: list[int] = []
        line = self._header_line
        try:
            first_row = next(reader)
            header = self._checked_header(first_row)
            width = len(header)
            line += reader.line_num
            for row in reader:
                if row != first_row and "".join(row).strip():
                    self.lines.append(line)
                    cells += row if len(row) == width else self._fitted(row, header)
                line = self._header_line + reader.line_num
        except csv.Error as error:
            raise ValueError(f"{self.file}, line {line}: {error}. Check its quotes.") from None
        if not cells:
            raise ValueError(f"{self.file} has a header but no rows: it holds no graphs.")
        return {name: _clean(cells[index::width]) for index, name in enumerate(header) if name}

    def _checked_header(self, row: list[str]) -> list[str]:
        header = [cell.strip() for cell in row]
        counts = Counter(heading.casefold() for heading in header if heading)
        if repeated := [heading for heading, count in counts.items() if count > 1]:
            raise ValueError(f"{self.file} has two columns called {repeated[0]!r}: rename one.")
        while header and not header[-1]:
            header.pop()
        return header

    def _fitted(self, row: list[str], header: list[str]) -> list[str]:
        """The latest row at the header's width: after both nodes, empty cells may be left off."""
        width = len(header)
        if not is_header(header[: len(row)]) or "".join(row[width:]).strip():
            raise self.fault(
                -1,
                f"the row has {len(row)} cells, but the header has {width}. Remove notes, and put "
                f"quotes around cells that contain {self._delimiter!r}.",
            )
        return (row + [""] * width)[:width]

    def _sort_attributes(self) -> None:
        self.node_headings: dict[str, str] = {}
        self.edge_headings: dict[str, str] = {}
        self.declared: dict[str, tuple[str, ...]] = {}
        for heading in self._cells:
            role, _, name = heading.partition(":")
            if role in DEFAULT_NAMES and name:
                self.declared[role] = (*self.declared.get(role, ()), name)
            else:
                role, name = "", heading
            (self.node_headings if role in NODE_ROLES else self.edge_headings)[name] = heading
        if self.declared and "weight" in map(str.casefold, self._cells):
            self.declared.setdefault("weights", ("weight",))


class TableColumns(Mapping[str, list[str | None]]):
    """Some rows of some attributes, whose names may be given in any letter case."""

    def __init__(self, table: Table, headings: Mapping[str, str], rows: Sequence[int | None]):
        self._table, self._headings, self._rows = table, headings, rows
        self._folded = {name.casefold(): heading for name, heading in headings.items()}

    def __contains__(self, name: object) -> bool:
        return str(name).casefold() in self._folded

    def __getitem__(self, name: str) -> list[str | None]:
        values = self._table.values(self._folded[name.casefold()])
        return [None if row is None else values[row] for row in self._rows]

    def __iter__(self) -> Iterator[str]:
        return iter(self._headings)

    def __len__(self) -> int:
        return len(self._headings)


def _clean(cells: list[str]) -> list[str]:
    cells = list(map(str.strip, cells))
    return list(map(unprotect, cells)) if "'" in "".join(cells) else cells


def _read_graph(table: Table, name: str, rows: list[int]) -> RawGraph:
    sources, targets = table.fixed["source"], table.fixed["target"]
    edge_rows = [row for row in rows if sources[row] and targets[row]]
    node_rows = _node_rows(table, rows) if len(edge_rows) < len(rows) else {}
    if table.filled(table.node_headings, edge_rows):
        row = next(row for row in edge_rows if table.filled(table.node_headings, [row]))
        raise table.fault(row, "node attributes belong on a row that holds a node.")
    ends = [end for row in edge_rows for end in (sources[row], targets[row])]
    numbers = {node: number for number, node in enumerate(dict.fromkeys(chain(node_rows, ends)))}
    raw = RawGraph(
        len(numbers),
        np.array([numbers[end] for end in ends], dtype=np.int64).reshape(-1, 2),
        TableColumns(table, table.node_headings, [node_rows.get(node) for node in numbers]),
        TableColumns(table, table.edge_headings, edge_rows),
        node_names=list(numbers),
        name=name,
        declared=table.declared,
        label=_class_of(table, name, rows),
    )
    if "type" not in raw.edge_columns:
        return raw
    # Gephi marks each edge as Directed or Undirected.
    return raw.with_arcs(np.array([kind == "Directed" for kind in raw.edge_columns["type"]]))


def _node_rows(table: Table, rows: list[int]) -> dict[str, int]:
    """The rows that are not edges, by the node that they declare."""
    node_rows: dict[str, int] = {}
    for row in rows:
        source, target = table.fixed["source"][row], table.fixed["target"][row]
        if source and target:
            continue
        if (
            source
            or target
            or "node" not in table.fixed
            or table.filled(table.edge_headings, [row])
        ):
            raise table.fault(
                row,
                f"the {'target' if source else 'source'} is missing. Remove notes and totals; give "
                "an edge both of its ends, or name a lone node in a column 'node'.",
            )
        if node := table.fixed["node"][row]:
            if node_rows.setdefault(node, row) != row:
                raise table.fault(row, f"node {node!r} has a second row. Keep one.")
        elif table.filled(table.node_headings, [row]):
            raise table.fault(row, "the node is missing. Name it in the column 'node'.")
    return node_rows


def _class_of(table: Table, name: str, rows: list[int]) -> str | None:
    if "class" not in table.fixed:
        return None
    cells = table.fixed["class"]
    classes = {cells[row]: row for row in reversed(rows) if cells[row]}
    if len(classes) > 1:
        first, second, *_ = sorted(classes.values())
        raise table.fault(
            second,
            f"graph {name!r} has the class {cells[second]!r}, but {cells[first]!r} on line "
            f"{table.lines[first]}. Give each graph one class, and its own name in column 'graph'.",
        )
    return next(iter(classes), None)
