import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import streament
from streament.errors import import_extra


def test_an_unbuilt_checkout_says_how_to_build(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(Path(streament.__file__).parent, tmp_path / "streament", ignore=compiled)
    # -S leaves out site-packages, where an editable install would offer its own kernels.
    command = [sys.executable, "-E", "-S", "-c", "import streament"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1] == (
        "ImportError: streament's compiled kernels are not built. "
        "In the checkout, run: python -m pip install -e ."
    )


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(ModuleNotFoundError, match=r'needs fsspec; .* pip install "\.\[remote\]"'):
        import_extra("fsspec", "remote")
