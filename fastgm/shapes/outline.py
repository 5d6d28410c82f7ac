"""From a mask to smooth, evenly sampled contours that do not depend on the pixel grid."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

# In units of the shape's size, the square root of its area.
SPACING = 0.02
SMOOTHING = 0.025
MAX_LENGTH = 400

_OVERSAMPLING = 4


class Outline(NamedTuple):
    """Closed contours, centred on the shape's centroid and scaled to unit area.

    Points are (row, column) pairs, and ``points * size + centroid`` are their pixel coordinates.
    """

    contours: list[np.ndarray]
    centroid: np.ndarray
    size: float


def trace_outline(mask: np.ndarray) -> Outline:
    """The outline of a mask that has a margin of one pixel."""
    by_row, by_column = np.count_nonzero(mask, axis=1), np.count_nonzero(mask, axis=0)
    rows, columns = by_row.nonzero()[0], by_column.nonzero()[0]
    corner = np.array([rows[0], columns[0]]) - 1
    box = np.s_[corner[0] : rows[-1] + 2], np.s_[corner[1] : columns[-1] + 2]
    area = by_row.sum()
    size = float(np.sqrt(area))
    counts = by_row[box[0]], by_column[box[1]]
    centre = np.array([count @ np.arange(len(count)) for count in counts]) / area

    cropped = mask[box]
    steps = np.count_nonzero(cropped[1:] != cropped[:-1])
    steps += np.count_nonzero(cropped[:, 1:] != cropped[:, :-1])
    if steps > MAX_LENGTH * size:
        raise ValueError(
            f"the outline is {steps / size:,.0f} times as long as the square root of the area, "
            f"and the limit is {MAX_LENGTH:,}. Remove the noise or texture, or thicken the lines."
        )
    traced = find_contours(cropped, 0.5, fully_connected="high", positive_orientation="high")
    # Smoothing over less than a pixel would leave the grid's staircase in the outline.
    smoothing = max(SMOOTHING, 1 / size)
    contours = [_smooth((contour[:-1] - centre) / size, smoothing) for contour in traced]
    return Outline(contours, centre + corner - 1, size)


def _smooth(contour: np.ndarray, smoothing: float) -> np.ndarray:
    step = SPACING / _OVERSAMPLING
    dense = _resample(contour, step)
    width = min(smoothing / step, len(dense) / 16)  # a small contour must not shrink to a point
    return _resample(ndimage.gaussian_filter1d(dense, width, axis=0, mode="wrap"), SPACING)


def _resample(contour: np.ndarray, step: float) -> np.ndarray:
    """Evenly spaced points, from the outermost one so that they turn with the shape."""
    start = np.hypot(*contour.T).argmax()
    closed = np.concatenate([contour[start:], contour[: start + 1]])
    along = arc_lengths(closed)
    stops = np.linspace(0, along[-1], max(8, round(along[-1] / step)), endpoint=False)
    return points_at(closed, along, stops)


def arc_lengths(path: np.ndarray) -> np.ndarray:
    """The distance along a path to each of its points; columns after the second are ignored."""
    steps = path[1:, :2] - path[:-1, :2]
    return np.concatenate([[0.0], np.hypot(*steps.T).cumsum()])


def points_at(path: np.ndarray, along: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Interpolate every column of a path at the given distances along it."""
    return np.array([np.interp(stops, along, column) for column in path.T]).T
