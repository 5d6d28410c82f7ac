"""Fast solvers on plain arrays, under the signatures that other code already calls."""

from fastgm.backend.linear import hungarian, sinkhorn
from fastgm.backend.paper import ThetaTables, differential, energy, project, theta_tables
from fastgm.backend.quadratic import quadratic_assignment

__all__ = [
    "ThetaTables",
    "differential",
    "energy",
    "hungarian",
    "project",
    "quadratic_assignment",
    "sinkhorn",
    "theta_tables",
]
