"""Builds the kernels. STREAMENT_CHECKED=1 adds bounds checks, AddressSanitizer and UBSan."""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("streament/_kernels")
INTRINSICS = KERNELS / "base" / "intrinsics.h"
CHECKED = os.environ.get("STREAMENT_CHECKED") == "1"
BUILD_DIRECTORY = "build/checked" if CHECKED else "build/release"
JOBS = min(os.cpu_count() or 1, 32)  # Windows refuses a pool of more than 61 processes.

if sys.platform == "win32":
    compile_flags, link_flags = ["/O2", "/fp:precise"], []
elif CHECKED:
    link_flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=undefined"]
    compile_flags = ["-O1", "-g1", "-ffp-contract=off", "-fno-omit-frame-pointer", *link_flags]
else:
    # Fused multiply-add would make the last bit of a result depend on how a loop was compiled.
    compile_flags, link_flags = ["-O3", "-g0", "-ffp-contract=off"], []

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[str(INTRINSICS.parent), numpy.get_include()],
        depends=[INTRINSICS.as_posix()],
        define_macros=[
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
        ],
        extra_compile_args=compile_flags,
        extra_link_args=link_flags,
    )
    for source in sorted(KERNELS.rglob("*.pyx"))
]


class BuildKernels(build_ext):
    """Runs Cython only when there is something to compile, and not for an sdist or for metadata."""

    def run(self):
        translated = cythonize(
            self.extensions,
            build_dir=BUILD_DIRECTORY,
            nthreads=JOBS,
            compiler_directives={
                "language_level": 3,
                "auto_pickle": False,
                "boundscheck": CHECKED,
                "cdivision": True,
                "initializedcheck": CHECKED,
            },
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        super().run()


if __name__ == "__main__":  # Cython's worker processes import this file where they cannot fork.
    setup(
        ext_modules=extensions,
        cmdclass={"build_ext": BuildKernels},
        options={"build": {"build_base": BUILD_DIRECTORY}, "build_ext": {"parallel": JOBS}},
    )
