"""Shapes whose skeletons are known."""

import numpy as np
from scipy import ndimage

ARMS = [(0, 60), (100, 45), (215, 75)]  # degrees, pixels


def star(arms=ARMS, scale=1.0, turn=0.0, radius=9):
    """Round-ended bars from a common centre, drawn exactly at any scale and angle."""
    half = round(100 * scale)
    y, x = np.mgrid[-half:half, -half:half] / scale
    mask = np.zeros(x.shape, bool)
    for degrees, length in arms:
        cos, sin = np.cos(np.radians(degrees + turn)), np.sin(np.radians(degrees + turn))
        along = np.clip(x * cos + y * sin, 0, length)
        mask |= np.hypot(x - along * cos, y - along * sin) < radius
    return mask


def disc(radius, centre=(0, 0)):
    y, x = np.mgrid[-100:100, -100:100]
    return np.hypot(y - centre[0], x - centre[1]) < radius


def blob(seed, grain=8):
    """A random shape, often with holes and in several pieces."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(150, 150)), grain)
    return np.pad(field > np.quantile(field, 0.45), 2)


def assert_same_graph(first, second, tolerance=1e-6):
    """Equal up to the order of the nodes."""
    import networkx as nx

    def close(one, other):
        return all(abs(one[name] - other[name]) <= tolerance for name in one)

    assert nx.is_isomorphic(first.to_networkx(), second.to_networkx(), close, close)
