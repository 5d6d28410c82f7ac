"""What the pictures share: their axes, their colours, and text that stays text."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
INK = "0.25"


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def colours_of(numbers: np.ndarray) -> np.ndarray:
    """A colour for each number, light enough for black text on it; white for -1."""
    paired = mpl.colormaps["tab20"](np.r_[0:20:2, 1:20:2])
    # Past the palette, steps of the golden ratio keep successive hues apart.
    further = 0.35 + 0.65 * mpl.colormaps["hsv"](numbers * 0.618 % 1)
    colours = np.where((numbers < 20)[:, None], 0.15 + 0.85 * paired[numbers % 20], further)
    colours[numbers < 0] = 1
    return colours


def check_model(model: Any) -> None:
    if not hasattr(model, "edge_prob_"):
        raise ValueError(
            f"This {type(model).__name__} is not a fitted GraphModel. Call fit first; a classifier "
            "keeps its models in models_, and a mixture in components_."
        )
