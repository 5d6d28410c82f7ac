"""Files and folders, on disk or inside a zip archive, behind the interface of pathlib."""

import errno
import os
import posixpath
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# What zipfile raises for a damaged or encrypted archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Archive:
    """An index of a zip file under normalised names, since TUDataset's contain ``//``."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self.file = file
        self.members = {
            _normalise(member.filename): member
            for member in file.infolist()
            if member.filename and not member.is_dir()
        }
        self.children: dict[str, set[str]] = defaultdict(set, {"": set()})
        for path in self.members:
            while path and path not in self.children[parent := path.rpartition("/")[0]]:
                self.children[parent].add(path)
                path = parent


@dataclass(frozen=True)
class ArchivePath:
    """The part of pathlib.Path that the readers use."""

    archive: Archive
    inner: str

    @property
    def name(self) -> str:
        return posixpath.basename(self.inner)

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.inner)[1]

    @property
    def parent(self) -> "ArchivePath":
        return ArchivePath(self.archive, posixpath.dirname(self.inner))

    def __truediv__(self, relative: str) -> "ArchivePath":
        return ArchivePath(self.archive, _normalise(f"{self.inner}/{relative}"))

    def __str__(self) -> str:
        return f"{self.archive.file.filename}/{self.inner}".rstrip("/")

    def is_dir(self) -> bool:
        return self.inner in self.archive.children

    def is_file(self) -> bool:
        return self.inner in self.archive.members

    def iterdir(self) -> Iterator["ArchivePath"]:
        return (ArchivePath(self.archive, path) for path in self.archive.children[self.inner])

    def read_bytes(self) -> bytes:
        try:
            return self.archive.file.read(self.archive.members[self.inner])
        except (*_DAMAGE, OSError) as error:
            raise ValueError(f"{self} cannot be unpacked: {error}.") from None


Location = Path | ArchivePath


@contextmanager
def locate(given: str | os.PathLike[str]) -> Iterator[Location]:
    """Find a path, which may lead into a zip file; the archive stays open in the block."""
    path = Path(given).expanduser()
    missing = FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(given))
    on_disk = next((part for part in (path, *path.parents) if part.exists()), path)
    if on_disk.suffix.lower() != ".zip" or not on_disk.is_file():
        if not path.exists():
            raise missing
        yield path
        return
    try:
        file = zipfile.ZipFile(on_disk)
    except _DAMAGE as error:
        raise ValueError(f"{on_disk} is damaged or not a zip archive: {error}.") from None
    with file:
        inside = ArchivePath(Archive(file), _normalise(path.relative_to(on_disk).as_posix()))
        if not (inside.is_file() or inside.is_dir()):
            raise missing
        yield inside


def read_text(file: Location) -> str:
    """The UTF-8 text of a file, composed so that names which look the same are the same."""
    try:
        return unicodedata.normalize("NFC", file.read_bytes().decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError(f"{file} is not UTF-8 text ({error}): save it as UTF-8.") from None


def _normalise(path: str) -> str:
    return posixpath.normpath("/" + path.replace("\\", "/").lstrip("/")).lstrip("/")
