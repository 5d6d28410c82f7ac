"""Graphs from and to files."""

from fastgm.io.reading import read_graphs
from fastgm.io.writing import write_graphs

__all__ = ["read_graphs", "write_graphs"]
