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


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "threads_per_worker": 1,
        "silence_logs": 50,
    }
    with (
        distributed.LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client
