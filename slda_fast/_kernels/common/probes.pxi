# Windows on the primitives, for their accuracy tests and for the kernel benchmark.

lanes = LANES


def apply_primitive(str name, float[::1] values):
    """Replaces the values, whose number is a multiple of `lanes`, by the function's."""
    cdef Py_ssize_t i
    cdef vec x
    for i from 0 <= i < values.shape[0] by LANES:
        x = load(&values[i])
        if name == "exp":
            x = vexp(x)
        elif name == "exp_rough":
            x = vexp_rough(x, -86)
        elif name == "expm1":
            x = vexpm1(x)
        elif name == "log":
            x = vlog(x)
        elif name == "log1p":
            x = vlog1p(x)
        elif name == "log1p_small":
            x = vlog1p_small(x, &x)
        elif name == "log1p_inverse":
            x = vlog1p_inverse(x, &x)
        elif name == "digamma":
            x = vdigamma(x)
        elif name == "exp_digamma_stepped":
            x = exp_digamma_stepped(x)
        elif name == "trigamma":
            x = vtrigamma(x)
        elif name == "lgamma":
            x = vlgamma(x)
        else:
            raise ValueError(f"No primitive is named {name!r}.")
        store(&values[i], x)


def run_multiply_adds(Py_ssize_t rounds, float factor):
    """Runs 12 independent chains in registers. Returns the count of multiply-adds, and their
    result, which keeps the compiler from dropping them."""
    cdef vec chains[12]
    cdef vec scale = splat(factor), total = splat(0)
    cdef Py_ssize_t _round, i
    for i in range(12):
        chains[i] = splat(<float>i)
    for _round in range(rounds):
        for i in range(12):
            chains[i] = chains[i] * scale + scale
    for i in range(12):
        total += chains[i]
    return rounds * 12 * LANES, lane_sum(total)
