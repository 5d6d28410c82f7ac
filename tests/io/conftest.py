import zipfile

import pytest


@pytest.fixture
def write(tmp_path):
    """Write one file, exactly as given, and return its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture(params=["folder", "zip"])
def pack(request, tmp_path, write):
    """Write files by name, as a folder and as a zip, and return its path."""

    def as_folder(files):
        for name, content in files.items():
            write(f"data/{name}", content)
        return tmp_path / "data"

    def as_zip(files):
        with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return tmp_path / "data.zip"

    return as_folder if request.param == "folder" else as_zip
