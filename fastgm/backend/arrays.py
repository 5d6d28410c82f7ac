"""The check that every array of numbers passes on its way into the backend."""

import numpy as np
from numpy.typing import ArrayLike


def real_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """An array of booleans, integers or floats, not copied if it already is one."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"`{name}` must be a dense array of real numbers, but is a {type(values).__name__} "
            f"of dtype {array.dtype}. Convert it with .toarray() or .astype(float)."
        )
    return array
