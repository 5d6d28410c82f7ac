"""What people use in place of fastgm.structure."""

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, milp
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay
from scipy.special import xlogy


def scikit_image_adjacency(image):
    from skimage.graph import RAG

    return list(RAG(image).edges)


def numpy_adjacency(image):
    """Shift the image by one pixel each way, and keep the distinct pairs of labels."""
    n_labels, keys = image.max() + 1, []
    for here, there in (image[:, :-1], image[:, 1:]), (image[:-1], image[1:]):
        boundary = here != there
        first, second = here[boundary], there[boundary]
        keys.append(np.minimum(first, second) * n_labels + np.maximum(first, second))
    keys, _ = np.unique(np.concatenate(keys), return_counts=True)
    return np.column_stack(np.divmod(keys, n_labels))


def delaunay_mst_length(points):
    starts, there = Delaunay(points).vertex_neighbor_vertices
    here = np.arange(len(points)).repeat(np.diff(starts))
    lengths = np.linalg.norm(points[here] - points[there], axis=1)
    return minimum_spanning_tree(sparse.csr_array((lengths, there, starts))).sum()


def quitefastmst_length(points):
    from quitefastmst import mst_euclid

    return mst_euclid(points)[0].sum()


def matmul_chow_liu(Y):
    """All pair counts from one product of one-hot matrices in single precision."""
    n_rows, n_columns = Y.shape
    one_hot = np.eye(Y.max() + 1, dtype=np.float32).take(Y, axis=0).reshape(n_rows, -1)
    joint = (one_hot.T @ one_hot).astype(float) / n_rows
    terms = xlogy(joint, joint / np.outer(joint.diagonal(), joint.diagonal()))
    information = terms.reshape(n_columns, Y.max() + 1, n_columns, -1).sum(axis=(1, 3))
    return np.column_stack(minimum_spanning_tree(np.triu(-information, 1)).nonzero())


def causal_learn_skeleton(Y):
    from causallearn.utils.cit import CIT
    from causallearn.utils.PCUtils.SkeletonDiscovery import skeleton_discovery

    found = skeleton_discovery(Y, 0.01, CIT(Y, "gsq"), stable=True, show_progress=False)
    return np.argwhere(np.triu(found.G.graph))


def highs_on_tight_program(unary, pairwise, max_degree=2):
    """Write out the integer program, term by term. Returns a function that solves it."""
    n_nodes, n_labels = unary.shape
    edges = [index for index in np.argwhere(pairwise > 0).tolist() if index[0] < index[1]]
    # For each node and label: a row for each other node, and its own for the degree.
    limits = sparse.lil_array((unary.size * n_nodes, unary.size + len(edges)))
    for state, other in np.ndindex(unary.size, n_nodes):
        degree = n_nodes if max_degree is None else max_degree
        limits[state * n_nodes + other, state] = -degree if other == state // n_labels else -1
    for variable, (i, j, a, b) in enumerate(edges, unary.size):
        for node, label in (i, a), (j, b):
            for other in i, j:
                limits[(node * n_labels + label) * n_nodes + other, variable] = 1
    one_label = np.arange(limits.shape[1]) // n_labels == np.arange(n_nodes)[:, None]
    constraints = [LinearConstraint(limits.tocsr(), ub=0), LinearConstraint(one_label, 1, 1)]
    costs = -np.append(unary, [pairwise[tuple(edge)] for edge in edges])
    options = {"integrality": 1, "bounds": (0, 1), "options": {"mip_rel_gap": 0}}
    return lambda: -milp(costs, constraints=constraints, **options).fun
