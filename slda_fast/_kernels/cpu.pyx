cdef extern from "cpu.h":
    bint runs_avx2()
    bint runs_avx512()


def runnable_targets():
    """The targets that this CPU and operating system support, fastest first."""
    return ["avx512"] * runs_avx512() + ["avx2"] * runs_avx2() + ["baseline"]
