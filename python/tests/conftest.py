from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def examples():
    return ROOT / "public" / "examples"


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """Sums are the same to the bit only on the same number of threads."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield
