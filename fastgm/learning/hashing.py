"""64-bit hashes of whole arrays. Saved models hold some, so the function must not change."""

import numpy as np


def mix(numbers: np.ndarray) -> np.ndarray:
    """The output function of Steele, Lea and Flood's SplitMix64."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> 31)
