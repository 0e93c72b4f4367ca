import subprocess
import sys
from pathlib import Path

import pytest

from streament._kernels.base import vectors


@pytest.fixture
def shared_data():
    """The folder of public sample files beside the checkout, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public sample files are not here")
    return folder


@pytest.fixture(params=vectors.available())
def vector_path(request):
    """Runs a test on every instruction set that this CPU has."""
    before = vectors.current()
    vectors.choose(request.param)
    yield request.param
    vectors.choose(before)


@pytest.fixture(scope="session")
def example_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("example") / "access.log"
    subprocess.run([sys.executable, Path(__file__).parents[1] / "examples" / "make_log.py", path], check=True)
    return path
