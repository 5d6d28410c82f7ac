"""Where the public data sets are. They are not part of the project."""

import os
from pathlib import Path

DATA = Path(os.environ.get("FASTGM_DATA", Path(__file__).parents[2] / "shared" / "data"))


def data_path(relative: str) -> Path:
    """The path of a data file. NotImplementedError is asv's signal to skip a benchmark."""
    path = DATA / relative
    if not path.exists():
        raise NotImplementedError(f"{relative} not found: set FASTGM_DATA to the data folder")
    return path
