"""Shock graph extraction, beside scikit-image's medial axis, which stops at a pixel mask."""

import numpy as np

SIDES = [128, 1024]
SPECKLES = [0.0, 0.01]


def horse(side, speckle):
    """scikit-image's horse on a square image, with a share of the pixels flipped."""
    from skimage import data, transform

    square = np.pad(~data.horse(), ((36, 36), (0, 0))).astype(float)
    mask = transform.resize(square, (side, side)) > 0.5
    return mask ^ (np.random.default_rng(0).random(mask.shape) < speckle)


class Extraction:
    params = [SIDES, SPECKLES]
    param_names = ["side", "speckle"]

    def setup(self, side, speckle):
        from skimage.morphology import medial_axis

        from fastgm.shapes import shock_graph

        self.shock_graph, self.medial_axis = shock_graph, medial_axis
        self.image = horse(side, speckle)

    def time_shock_graph(self, side, speckle):
        self.shock_graph(self.image)

    def time_skimage_medial_axis(self, side, speckle):
        self.medial_axis(self.image)

    def peakmem_shock_graph(self, side, speckle):
        self.shock_graph(self.image)

    def track_nodes(self, side, speckle):
        return self.shock_graph(self.image).n_nodes

    track_nodes.unit = "nodes"
