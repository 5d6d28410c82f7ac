"""From silhouettes to shock graphs.

The steps, one module each: `silhouette` finds the shape in a picture, `outline` traces it,
`axis` computes and prunes its medial axis, `skeleton` cuts that into nodes and branches, and
`shock` measures them.
"""

from fastgm.extras import require

require("shapes")

from fastgm.shapes.shock import shock_graph  # noqa: E402
from fastgm.shapes.skeleton import Skeleton, find_skeleton  # noqa: E402

__all__ = ["Skeleton", "find_skeleton", "shock_graph"]
