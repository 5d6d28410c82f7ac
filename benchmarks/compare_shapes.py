"""The rows of the speed table for shock graph extraction."""

from functools import partial
from itertools import product

import numpy as np
from scipy import ndimage
from skimage.morphology import medial_axis

from benchmarks.bench_shapes import SIDES, SPECKLES, horse
from benchmarks.comparison import Comparison, timed
from fastgm.shapes import shock_graph


def comparisons():
    """The quality is the number of end points, which resolution and speckle should not change."""
    for side, speckle in product(SIDES, SPECKLES):
        image = horse(side, speckle)
        seconds, graph = timed(partial(shock_graph, image))
        peer_seconds, axis = timed(partial(medial_axis, image, rng=0))
        tips = np.bincount(graph.edges.ravel()) == 1
        peer_tips = axis & (ndimage.convolve(axis.astype(int), np.ones((3, 3), int)) == 2)
        yield Comparison(
            f"Skeleton of a {side}-pixel {'speckled ' if speckle else ''}horse",
            "scikit-image medial_axis",
            seconds,
            peer_seconds,
            f"{tips.sum()} end points",
            f"{peer_tips.sum()} end points",
        )
