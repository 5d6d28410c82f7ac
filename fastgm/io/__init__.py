"""Graphs from and to files."""

from fastgm.io.reading import read_graphs

__all__ = ["read_graphs"]
