"""Four ways to get the graph of a graphical model.

From a rule: `grid_graph`, `region_adjacency`, `distance_mst`.
From labels: `mutual_information`, `independence_test`, `chow_liu`, `pc_skeleton`.
From labels and features: `SparseCRF`.
Jointly with the labels: `joint_map`, `LatentGraphSVM`.
"""

from fastgm.structure.crf import SparseCRF
from fastgm.structure.independence import IndependenceResult, independence_test, mutual_information
from fastgm.structure.joint import JointResult, joint_map
from fastgm.structure.latent_svm import LatentGraphSVM
from fastgm.structure.pc import Skeleton, pc_skeleton
from fastgm.structure.rules import distance_mst, grid_graph, region_adjacency
from fastgm.structure.trees import ChowLiuTree, chow_liu

__all__ = [
    "ChowLiuTree",
    "IndependenceResult",
    "JointResult",
    "LatentGraphSVM",
    "Skeleton",
    "SparseCRF",
    "chow_liu",
    "distance_mst",
    "grid_graph",
    "independence_test",
    "joint_map",
    "mutual_information",
    "pc_skeleton",
    "region_adjacency",
]
