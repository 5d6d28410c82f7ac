"""The public graph collections, each with the attributes that its description names."""

import zipfile

import numpy as np
from scipy.spatial import Delaunay

import fastgm
from benchmarks.data import data_path

_POINTS = {"node_features": ["x", "y"]}
IAM = {
    "Letter LOW": ("Letter.zip", "Letter/LOW", _POINTS),
    "Letter MED": ("Letter.zip", "Letter/MED", _POINTS),
    "Letter HIGH": ("Letter.zip", "Letter/HIGH", _POINTS),
    "GREC": ("GREC.zip", "GREC/data", _POINTS | {"node_labels": "type", "edge_labels": "type0"}),
    "AIDS": ("AIDS.zip", "AIDS/data", {"node_labels": "symbol", "edge_labels": "valence"}),
    "Protein": (
        "Protein.zip",
        "Protein/data",
        {
            "node_labels": "type",
            "node_features": "aaLength",
            "edge_labels": "type0",
            "weight": "distance0",
        },
    ),
}


def iam(name, split):
    """The graphs and classes of "train", "valid" or "test"."""
    archive, folder, options = IAM[name]
    file = "validation" if split == "valid" and archive == "Letter.zip" else split
    graphs, y = fastgm.read_graphs(data_path(f"iam/{archive}") / folder / f"{file}.cxl", **options)
    if (name, split) != ("AIDS", "test"):
        return graphs, y
    # That list holds the other two splits as well.
    seen = {graph.name for other in ("train", "valid") for graph in iam(name, other)[0]}
    unseen = np.array([graph.name not in seen for graph in graphs])
    return [graphs[number] for number in np.flatnonzero(unseen)], y[unseen]


def tu(name):
    return fastgm.read_graphs(data_path(f"tu/{name}.zip"))


def cmu_house(step=1, dropped=0.0, n_outliers=0, seed=0):
    """Delaunay graphs of the frames' shuffled landmarks, and the landmark of each node."""
    rng, graphs, truth = np.random.default_rng(seed), [], []
    with zipfile.ZipFile(data_path("cmu_house.zip")) as archive:
        names = [name for name in archive.namelist() if "house" in name and name[-1] != "/"]
        names.sort(key=lambda name: int("".join(filter(str.isdigit, name))))
        frames = [np.loadtxt(archive.open(name)) for name in names[::step]]
    for frame in frames:
        landmarks = np.flatnonzero(rng.random(len(frame)) >= dropped)
        landmarks = rng.permutation([*landmarks, *[-1] * n_outliers])
        strays = rng.uniform(frame.min(axis=0), frame.max(axis=0), (len(landmarks), 2))
        points = np.where(landmarks[:, None] >= 0, frame[landmarks], strays)
        triangles = Delaunay(points).simplices
        edges = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
        lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
        graphs.append(fastgm.Graph(len(points), edges, lengths))
        truth.append(landmarks)
    return graphs, truth
