import pytest

from benchmarks.data import data_path


@pytest.fixture(scope="session")
def data():
    """Find a public data file, or skip the test."""

    def find(relative):
        try:
            return data_path(relative)
        except NotImplementedError as absent:
            pytest.skip(str(absent))

    return find
