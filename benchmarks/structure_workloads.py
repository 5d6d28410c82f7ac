"""Inputs for the structure benchmarks and tests: planted ones, and the public data sets."""

import csv
import io
import zipfile

import numpy as np
from scipy.io import arff
from scipy.spatial import KDTree

from benchmarks.data import data_path

MULTILABEL = {"emotions": 6, "yeast": 14}  # the labels are the last columns


def voronoi_image(side, n_regions, seed=0):
    """A square label image in which each pixel belongs to the nearest of some random centres."""
    centres = np.random.default_rng(seed).random((n_regions, 2)) * side
    pixels = np.indices((side, side)).reshape(2, -1).T
    return KDTree(centres).query(pixels)[1].reshape(side, side)


def tree_sample(n_rows, n_columns, n_states, seed=0):
    """Rows in which each column copies an earlier one half of the time, and those edges."""
    rng = np.random.default_rng(seed)
    columns = rng.integers(n_states, size=(n_columns, n_rows))
    edges = [(int(rng.integers(child)), child) for child in range(1, n_columns)]
    for parent, child in edges:
        np.copyto(columns[child], columns[parent], where=rng.random(n_rows) < 0.5)
    return columns.T.copy(), edges


def planted_crf(n_rows, n_labels=20, n_states=3, n_features=10, seed=0):
    """Features, labels drawn by Gibbs sampling, and the edges: 1.5 a label, with normal tables."""
    rng = np.random.default_rng(seed)
    pairs = np.column_stack(np.triu_indices(n_labels, 1))
    edges = rng.choice(pairs, 3 * n_labels // 2, replace=False).tolist()
    tables = [{} for _ in range(n_labels)]
    for i, j in edges:
        tables[j][i] = 0.7 * rng.normal(size=(n_states, n_states))
        tables[i][j] = tables[j][i].T
    X = rng.normal(size=(n_rows, n_features))
    unary = X @ rng.normal(size=(n_labels, n_features, n_states)) / np.sqrt(n_features)
    Y = unary.argmax(axis=2)
    for _ in range(30):
        for i in range(n_labels):
            scores = unary[i] + sum(table[Y[j]] for j, table in tables[i].items())
            Y[i] = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return X, Y.T, edges


def normal_potentials(n_nodes, n_labels, seed=0, shared=False):
    """Arguments for `joint_map`; `shared` gives all pairs one table."""
    rng = np.random.default_rng(seed)
    unary = rng.normal(size=(n_nodes, n_labels))
    pairwise = rng.normal(size=(n_nodes, n_nodes, n_labels, n_labels))
    return unary, np.broadcast_to(pairwise[0, -1], pairwise.shape) if shared else pairwise


def interacting_pairs(n_scenes, n_pairs=3, n_classes=3, seed=0):
    """Scenes, their labels and their edges. Partners stand close together and share a label.

    A node's features are its label's indicator under heavy noise. A pair's are pure noise and the
    distance.
    """
    rng = np.random.default_rng(seed)
    scenes, labels, edges = [], [], []
    for _ in range(n_scenes):
        pair_of = rng.permutation(2 * n_pairs) // 2
        classes = rng.integers(n_classes, size=n_pairs)[pair_of]
        places = rng.random((n_pairs, 2))[pair_of] + rng.normal(0, 0.05, (2 * n_pairs, 2))
        distances = np.linalg.norm(places[:, None] - places, axis=2)
        nodes = np.eye(n_classes)[classes] + rng.normal(0, 0.8, (2 * n_pairs, n_classes))
        scenes.append((nodes, np.dstack((rng.normal(size=distances.shape), distances))))
        labels.append(classes)
        edges.append(np.argwhere(np.triu(pair_of[:, None] == pair_of, 1)))
    return scenes, labels, edges


def edge_set(edges):
    return {frozenset(edge) for edge in np.asarray(edges).tolist()}


def edge_f1(found, true):
    found, true = edge_set(found), edge_set(true)
    return 2 * len(found & true) / (len(found) + len(true))


def alarm():
    """The ALARM sample as integer codes, and the network's arcs as pairs of column numbers."""
    names, *rows = csv.reader(_open("alarm", "samples.csv"))
    _, *arcs = csv.reader(_open("alarm", "arcs.csv"))
    codes = [np.unique(column, return_inverse=True)[1] for column in np.array(rows).T]
    return np.column_stack(codes), [[names.index(name) for name in arc] for arc in arcs]


def density(name, split):
    return np.loadtxt(_open("density", f"{name}/{name}.{split}.data"), delimiter=",", dtype=int)


def multilabel(name, split):
    records, _ = arff.loadarff(_open("multilabel", f"{name}/{name}-{split}.arff"))
    table = np.column_stack([records[field].astype(float) for field in records.dtype.names])
    return table[:, : -MULTILABEL[name]], table[:, -MULTILABEL[name] :].astype(int)


def _open(archive, member):
    with zipfile.ZipFile(data_path(f"structure/{archive}.zip")) as files:
        return io.StringIO(files.read(f"{archive}/{member}").decode())
