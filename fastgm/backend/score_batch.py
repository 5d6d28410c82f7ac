"""pygmtools' arguments, checked and brought to one form: a padded batch of score matrices."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastgm.backend.arrays import real_numbers


class ScoreBatch(NamedTuple):
    """Scores to maximise. Without unmatched scores from the caller, they are all -inf."""

    scores: np.ndarray  # (batch, rows, columns)
    n_rows: np.ndarray  # (batch,)
    n_columns: np.ndarray  # (batch,)
    unmatched_rows: np.ndarray  # (batch, rows)
    unmatched_columns: np.ndarray  # (batch, columns)

    def transposed(self) -> "ScoreBatch":
        scores = self.scores.swapaxes(1, 2)
        return ScoreBatch(
            scores, self.n_columns, self.n_rows, self.unmatched_columns, self.unmatched_rows
        )


def score_batch(
    s: np.ndarray,
    n1: ArrayLike | None,
    n2: ArrayLike | None,
    unmatch1: ArrayLike | None,
    unmatch2: ArrayLike | None,
    backend: str | None,
) -> ScoreBatch:
    """Check the arguments that `sinkhorn` and `hungarian` share. One matrix is a batch of one."""
    if backend not in (None, "numpy"):
        raise ValueError(f"backend={backend!r} is not supported: pass NumPy arrays, and omit it.")
    if s.ndim not in (2, 3):
        raise ValueError(f"`s` is expected to be 2-dimensional or 3-dimensional, not {s.shape}.")
    if (unmatch1 is None) != (unmatch2 is None):
        raise ValueError("The arguments unmatch1 and unmatch2 must be specified together.")
    scores = s if s.ndim == 3 else s[None]
    n_items, height, width = scores.shape
    return ScoreBatch(
        scores,
        _sizes(n1, "n1", n_items, height),
        _sizes(n2, "n2", n_items, width),
        _unmatched(unmatch1, "unmatch1", (*s.shape[:-2], height)).reshape(n_items, height),
        _unmatched(unmatch2, "unmatch2", (*s.shape[:-2], width)).reshape(n_items, width),
    )


def _sizes(given: ArrayLike | None, name: str, n_items: int, limit: int) -> np.ndarray:
    if given is None:
        return np.full(n_items, limit, np.int64)
    sizes = np.atleast_1d(given)
    if sizes.dtype.kind not in "iu" or sizes.shape != (n_items,):
        raise ValueError(
            f"`{name}` must hold one integer for each of the {n_items} matrices, "
            f"but has shape {sizes.shape} and dtype {sizes.dtype}."
        )
    if ((sizes < 0) | (sizes > limit)).any():
        raise ValueError(f"`{name}` must lie between 0 and {limit}, the size of `s` on that axis.")
    return sizes.astype(np.int64)


def _unmatched(given: ArrayLike | None, name: str, shape: tuple[int, ...]) -> np.ndarray:
    if given is None:
        return np.full(shape, -np.inf)
    scores = real_numbers(given, name)
    if scores.shape != shape:
        raise ValueError(f"`{name}` must have shape {shape} to go with `s`, not {scores.shape}.")
    return scores.astype(np.float64)
