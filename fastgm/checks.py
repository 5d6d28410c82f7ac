"""Checks of arguments that several estimators share."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_choice(name: str, value: object, choices: Sequence[str | bool | None]) -> None:
    if not (value is None or isinstance(value, str | bool)) or value not in choices:
        raise ValueError(f"{name}={value!r} is not valid: choose from {tuple(choices)}.")


def check_count(name: str, value: Any, least: int = 0) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name}={value!r} is not valid: give a whole number from {least}.")


def check_size(name: str, value: Any, *, zero: bool = True) -> None:
    """Require a finite number that is positive or, if allowed, zero."""
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf or (value == 0 and not zero):
        bound = "from" if zero else "above"
        raise ValueError(f"{name}={value!r} is not valid: give a finite number {bound} 0.")


def number_array(name: str, values: Any, axes: Sequence[str]) -> np.ndarray:
    """A float array with the named axes. It may share memory with the caller's."""
    advice = f"{name} must be an array of real numbers of shape ({', '.join(axes)})"
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("it is complex")
        array = array.astype(np.float64, order="C", copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{advice}: {error}") from None
    if array.ndim != len(axes):
        raise ValueError(f"{advice}, but its shape is {array.shape}.")
    return array


def refuse_entries(name: str, array: np.ndarray, bad: np.ndarray, advice: str) -> None:
    """Name the first entry at which `bad` holds, if there is one."""
    if bad.any():
        index = np.argwhere(bad)[0].tolist()
        raise ValueError(f"{name}{index} is {array[tuple(index)]}: {advice}.")
