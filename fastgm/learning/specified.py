"""Parameters that a caller states, instead of learning them."""

import numpy as np
from numpy.typing import ArrayLike

from fastgm.graph import column_names
from fastgm.learning.attributes import Attributes
from fastgm.learning.batch import Encoding
from fastgm.learning.families import Gaussian
from fastgm.learning.parameters import Parameters


def specified_parameters(
    node_prob: ArrayLike,
    edge_prob: ArrayLike,
    weight_mean: ArrayLike | None,
    weight_var: ArrayLike | None,
    external_prob: float,
    external_edge_prob: float | None,
    external_weight_mean: ArrayLike | None,
    external_weight_var: ArrayLike | None,
) -> Parameters:
    """Check the arguments of `GraphModel.from_parameters`, and pool what is not given."""
    theta = _probabilities("node_prob", node_prob)
    if theta.ndim != 1:
        raise ValueError(f"node_prob has the shape {theta.shape}: give one number a model node.")
    n = len(theta)
    tau = _probabilities("edge_prob", _pair_table("edge_prob", edge_prob, n, 0.0))
    if tau.shape[0] != 1:
        raise ValueError(f"edge_prob must have the shape ({n}, {n}).")
    if not 0 <= external_prob < 1:
        raise ValueError(f"external_prob={external_prob!r} must be at least 0 and less than 1.")
    off_diagonal = ~np.eye(n, dtype=bool).ravel()
    if external_edge_prob is None:
        external_edge_prob = tau[0, off_diagonal].mean() if n > 1 else 0.5
    density = float(_probabilities("external_edge_prob", external_edge_prob))

    edges, edge = Attributes({}, {}), tau
    if (weight_mean is None) != (weight_var is None):
        raise ValueError("Give both weight_mean and weight_var, or neither.")
    if weight_mean is not None and weight_var is not None:
        mean, variance = np.broadcast_arrays(
            _pair_table("weight_mean", weight_mean, n, 0.0),
            _pair_table("weight_var", weight_var, n, 1.0),
        )
        # Pairs count by how often they give an edge.
        share = tau[0] if tau.any() else off_diagonal if n > 1 else np.ones(n * n)
        share = share / max(share.sum(), 1e-300)
        pooled_mean = mean @ share
        pooled_variance = (variance + (mean - pooled_mean[:, None]) ** 2) @ share if n else 1.0
        centre, spread = (
            np.broadcast_to(pooled if given is None else given, len(mean)).astype(float)
            for pooled, given in (
                (pooled_mean, external_weight_mean),
                (pooled_variance, external_weight_var),
            )
        )
        # The variance of a pair that never has an edge plays no part.
        variance = np.where((variance == 0) & (tau == 0), spread[:, None], variance)
        if not ((variance > 0).all() and (spread > 0).all() and np.isfinite(centre + spread).all()):
            raise ValueError("Weight variances must be positive, and their means finite.")
        family = Gaussian.about(centre, np.sqrt(spread))
        edges = Attributes({"weights": column_names("weight", len(mean))}, {"weights": (family,)})
        edge = np.vstack((tau, (mean - family.centre) / family.scale, variance / family.scale**2))

    mean_size = max(theta.sum() + external_prob / (1 - external_prob), 0.5)
    encoding = Encoding(Attributes({}, {}), edges, density, float(mean_size))
    external_node = encoding.nodes.pooled(external_prob)
    return Parameters(encoding, theta[None], edge, external_node, edges.pooled(density))


def _probabilities(name: str, values: ArrayLike) -> np.ndarray:
    array = np.array(values, dtype=float)
    if not ((array >= 0) & (array <= 1)).all():
        raise ValueError(f"{name} must hold probabilities, from 0 to 1.")
    return array


def _pair_table(name: str, values: ArrayLike, n: int, diagonal: float) -> np.ndarray:
    """A number, or an array (n, n) or (n, n, d), as (d, pair cells). The diagonal is ignored."""
    array = np.array(values, dtype=float, order="C")
    array = np.full((n, n), array) if array.ndim == 0 else array
    if array.shape[:2] != (n, n) or array.ndim > 3:
        raise ValueError(f"{name} has the shape {array.shape}, but the model has {n} nodes.")
    array = array[..., None] if array.ndim == 2 else array
    array[np.arange(n), np.arange(n)] = diagonal
    if not np.isfinite(array).all() or not np.allclose(array, array.swapaxes(0, 1), 1e-9, 0):
        raise ValueError(f"{name} must be finite and symmetric.")
    return np.ascontiguousarray(array.reshape(n * n, array.shape[2]).T)
