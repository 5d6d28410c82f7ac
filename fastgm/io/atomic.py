"""Writing that leaves either the old result or the whole new one."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a draft path for a file or folder, which takes the place of `path` on success."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(Path(path).parent))
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise ValueError(f"{path} is a device or a pipe, and cannot be replaced: name a file.")
    with TemporaryDirectory(prefix=".fastgm-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if draft.is_file():
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        elif target.is_dir():
            target.rmdir()
        if target.is_file():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
