"""SciPy's own tests of `quadratic_assignment`, run on ours."""

import pytest

from fastgm.backend import quadratic_assignment

suite = pytest.importorskip("scipy.optimize.tests.test_quadratic_assignment")


@pytest.fixture(autouse=True)
def swap_in_ours(monkeypatch):
    monkeypatch.setattr(suite, "quadratic_assignment", quadratic_assignment)


class TestFAQ(suite.TestFAQ):
    test_deprecation_future_warnings = None


class Test2opt(suite.Test2opt):
    test_deprecation_future_warnings = None


class TestOnce(suite.TestQAPOnce):
    pass
