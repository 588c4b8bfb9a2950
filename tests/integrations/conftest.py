import importlib
from pathlib import Path

import pytest


@pytest.fixture
def script(monkeypatch, tmp_path):
    """Imports a training script of benchmarks/, which then writes into a temporary folder."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    monkeypatch.chdir(tmp_path)
    return importlib.import_module


@pytest.fixture
def isolated():
    """Ray and Dask probe outside addresses as they start, so there must be no route to any."""
    if len(Path("/proc/net/route").read_text().splitlines()) > 1:
        pytest.fail("run this test through .ci/isolated")
