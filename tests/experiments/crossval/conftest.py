from tests.datasets.splits.conftest import _apart  # noqa: F401
