"""Sets up a virtual environment in .venv, builds streament there, and runs one task.

python dev.py demo      profile a generated access log
python dev.py test      the tests; further arguments go to pytest
python dev.py lint      ruff, cython-lint, import-linter, mypy and stubtest
python dev.py checked   the tests on a build with bounds checks, AddressSanitizer and UBSan (Linux)
python dev.py fuzz      the fuzzer on that build; further arguments go to it
python dev.py bench     the benchmarks; further arguments go to them
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BUILT = ROOT / ".venv" / "streament-built"
STUBTEST_OPTIONS = ["--mypy-config-file", "pyproject.toml", "--allowlist", ".ci/stubtest-allowlist"]


def run(*arguments: object, folder: Path = ROOT, **variables: str) -> None:
    command = [str(argument) for argument in (PYTHON, *arguments)]
    variables["PATH"] = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", "")])
    if status := subprocess.run(command, cwd=folder, env=os.environ | variables).returncode:
        sys.exit(status)


def install(*requirements: str) -> None:
    """Build streament unless it is up to date, and install what else a task needs."""
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    kernels = [path for path in ROOT.glob("streament/_kernels/**/*") if path.suffix in (".h", ".pxd", ".pyx")]
    changed = max(path.stat().st_mtime for path in (ROOT / "pyproject.toml", ROOT / "setup.py", *kernels))
    if not BUILT.exists() or BUILT.stat().st_mtime < changed:
        print("Building streament, which takes a few minutes.", file=sys.stderr)
        run(*pip, "--editable", ".")
        BUILT.touch()
    if requirements:
        run(*pip, *requirements)


def demo() -> None:
    install()
    run("examples/make_log.py", "access.log")
    run("-m", "streament", "profile", "access.log")


def test(*arguments: str) -> None:
    install("streament[test]")
    run("-m", "pytest", *arguments)


def lint() -> None:
    install("streament[test,lint]")
    run("-m", "ruff", "check")
    run("-m", "ruff", "format", "--check")
    run("-m", "cython_lint.cython_lint", *sorted(ROOT.glob("streament/**/*.p[xy][dx]")))
    run("-c", "from importlinter.cli import lint_imports_command as main; main()")
    run("-m", "mypy")
    run("-m", "mypy.stubtest", *STUBTEST_OPTIONS, "streament._kernels")


def run_checked(*arguments: str) -> None:
    """Run Python in a copy of the checkout that has the checked build, which keeps the two builds apart."""
    tree = ROOT / "build" / "checked-tree"
    install("streament[test]", "Cython", "setuptools>=77")
    unwanted = shutil.ignore_patterns(".*", "*.so", "__pycache__", "build", "data")
    shutil.copytree(ROOT, tree, ignore=unwanted, dirs_exist_ok=True)
    run("setup.py", "--quiet", "build_ext", "--inplace", folder=tree, STREAMENT_CHECKED="1")
    # The sanitizer wraps C++ exceptions, which pyarrow throws, and crypt(), which pyftpdlib calls.
    # It finds them only in libraries that are loaded first.
    runtimes = [
        subprocess.check_output([os.environ.get("CC", "cc"), f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so.6", "libcrypt.so.1")
    ]
    run(
        *arguments,
        folder=tree,
        STREAMENT_CHECKED="1",
        PYTHONPATH=str(tree),
        PYTHONMALLOC="malloc",
        LD_PRELOAD=" ".join(runtimes),
        ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1",
    )


def checked(*arguments: str) -> None:
    run_checked("-m", "pytest", *arguments)


def fuzz(*arguments: str) -> None:
    run_checked("-m", "fuzz", *arguments)


def bench(*arguments: str) -> None:
    install("streament[bench]")
    run("-m", "benchmarks", *arguments)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (demo, test, lint, checked, fuzz, bench)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
