"""Save and load fitted estimators as one zip of arrays and JSON: see docs/saved-models.md."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastgm import records
from fastgm.estimator import GraphEstimator
from fastgm.io.atomic import replacing

FORMAT, VERSION = "fastgm-model", 1
_HEADER = "header"


def save(estimator: GraphEstimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted GraphModel, GraphMixture or GraphClassifier.

    The file is replaced in one step, so an interrupted call leaves the old one whole.
    """
    if not isinstance(estimator, GraphEstimator):
        raise TypeError(
            f"save(estimator, path) takes a fitted GraphModel, GraphMixture or GraphClassifier, "
            f"not {type(estimator).__name__}."
        )
    check_is_fitted(estimator)
    arrays: dict[str, Any] = {}

    def store(value: object) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype == object:
            raise TypeError(f"{value!r} cannot be saved: use strings or numbers.")
        name = f"array_{len(arrays)}"
        arrays[name] = value
        return {"array": name}

    header = {"format": FORMAT, "version": VERSION, **records.describe(estimator)}
    arrays[_HEADER] = np.frombuffer(json.dumps(header, default=store).encode(), np.uint8)
    with replacing(path) as draft, open(draft, "wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` wrote. Nothing in the file is executed."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                header = json.loads(
                    arrays[_HEADER].tobytes(),
                    object_hook=lambda item: arrays[item["array"]] if "array" in item else item,
                )
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            if header["version"] <= VERSION:
                return records.rebuild(header)
        except _DAMAGE as error:
            raise ValueError(f"{path} is not a fastgm model, or it is damaged: {error}") from None
    raise ValueError(
        f"{path} has format version {header['version']}, and this fastgm reads up to {VERSION}: "
        "upgrade fastgm to open it."
    )


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)
