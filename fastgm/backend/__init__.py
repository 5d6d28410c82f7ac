"""Fast solvers on plain arrays, under the signatures that other code already calls."""

from fastgm.backend.linear import hungarian, sinkhorn
from fastgm.backend.quadratic import quadratic_assignment

__all__ = ["hungarian", "quadratic_assignment", "sinkhorn"]
