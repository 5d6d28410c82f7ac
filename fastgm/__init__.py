"""Generative models of graphs whose node correspondences are unknown."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastgm.classifier import GraphClassifier
    from fastgm.convert import as_graph
    from fastgm.graph import Graph
    from fastgm.io import read_graphs, write_graphs
    from fastgm.mixture import GraphMixture
    from fastgm.model import GraphModel
    from fastgm.persistence import load, save

__version__ = "0.1.0"
__all__ = [
    "Graph",
    "GraphClassifier",
    "GraphMixture",
    "GraphModel",
    "as_graph",
    "load",
    "read_graphs",
    "save",
    "write_graphs",
]

# Names load on first use, so that `fastgm --help` does not wait for Numba and scikit-learn.
_HOMES = {
    "Graph": "graph",
    "GraphClassifier": "classifier",
    "GraphMixture": "mixture",
    "GraphModel": "model",
    "as_graph": "convert",
    "load": "persistence",
    "read_graphs": "io",
    "save": "persistence",
    "write_graphs": "io",
}
_SUBMODULES = ("backend", "datasets", "io", "plot", "shapes", "structure")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"fastgm.{_HOMES[name]}"), name)
    if name in _SUBMODULES:
        return import_module(f"fastgm.{name}")
    raise AttributeError(f"module 'fastgm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBMODULES, "__version__"])
