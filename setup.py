"""Builds the one kernel source once for each instruction set."""

import os
import shlex
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()  # the one built for, in a cross-build too
IS_WINDOWS = PLATFORM.startswith("win")

COMMON_FLAGS = ["-O3", "-g0", "-ffp-contract=fast", "-fno-math-errno"]
AVX2_FLAGS = ["-mavx2", "-mfma", "-mprfchw"]  # Haswell, which lacks PREFETCHW, skips it
X86_FLAGS = {
    "avx2": AVX2_FLAGS,
    "avx512": [*AVX2_FLAGS, "-mavx512f", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"],
}
# Microsoft's compiler has no vector types, so Windows takes MinGW-w64's GCC. Python's headers
# leave MS_WIN64 out for it, and it spills AVX registers with aligned moves to an unaligned stack.
WINDOWS_FLAGS = ["-DMS_WIN64=", "-Wa,-muse-unaligned-vector-move"] if IS_WINDOWS else []
COMPILER = {"compiler": "mingw32"} if IS_WINDOWS else {}
LINK_FLAGS = ["-static-libgcc"] if IS_WINDOWS else []
# Unlike CFLAGS, these come last, so they can override ours.
EXTRA_FLAGS = shlex.split(os.environ.get("SLDA_FAST_BUILD_FLAGS", ""))


def target_flags() -> dict[str, list[str]]:
    """The targets to build; SLDA_FAST_BUILD_TARGETS narrows them, for quicker rebuilds."""
    is_x86 = PLATFORM.endswith(("x86_64", "amd64"))  # macOS's universal2 is not
    flags = {"baseline": [], **(X86_FLAGS if is_x86 else {})}
    wanted = os.environ.get("SLDA_FAST_BUILD_TARGETS")
    return {name: flags[name] for name in wanted.split(",")} if wanted else flags


def extension(name: str, flags: list[str]) -> Extension:
    return Extension(
        f"slda_fast._kernels.{name}",
        [f"slda_fast/_kernels/{name}.pyx"],
        include_dirs=["src_c"],
        depends=sorted(map(str, Path("src_c").glob("*.h"))),
        extra_compile_args=COMMON_FLAGS + WINDOWS_FLAGS + flags + EXTRA_FLAGS,
        extra_link_args=LINK_FLAGS + EXTRA_FLAGS,
    )


setup(
    ext_modules=cythonize(
        [
            extension(name, flags)
            for name, flags in {"cpu": [], "gram": [], "tokenizer": [], **target_flags()}.items()
        ],
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count(), **COMPILER}},
)
