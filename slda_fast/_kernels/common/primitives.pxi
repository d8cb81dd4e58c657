# The vector primitives of src_c/. Cython takes `vec` for a float, so it emits plain operators.

cdef extern from "vector.h" nogil:
    ctypedef float vec
    enum: LANES
    vec load(const float* source)
    vec load_doubles(const double* source)
    void store(float* to, vec x)
    vec splat(float x)
    vec if_less(vec a, vec b, vec yes, vec no)
    vec vmax(vec a, vec b)
    vec vmin(vec a, vec b)
    vec vabs(vec x)
    float lane_sum(vec x)
    float lane_max(vec x)
    void add_to_doubles(double* totals, vec x)
    void add_on_grid(double* totals, vec x, double rounder)
    void prefetch(const void* start, Py_ssize_t n_bytes)
    void prefetch_to_write(const void* start, Py_ssize_t n_bytes)

cdef extern from "special.h" nogil:
    vec vexp(vec x)
    vec vexp_above(vec x, float floor)
    vec vexp_rough(vec x, float floor)
    vec vexpm1(vec x)
    vec vlog(vec x)
    vec vlog1p(vec x)
    const float SMALL_LOG1P
    vec vlog1p_small(vec x, vec* inverse)
    vec vlog1p_inverse(vec x, vec* inverse)
    vec vdigamma(vec x)
    vec digamma_step(vec x)
    vec exp_digamma_stepped(vec x)
    vec vtrigamma(vec x)
    vec vlgamma(vec x)

cdef extern from "matrix.h" nogil:
    enum: TILE
    enum: TILE_VECTORS
    ctypedef struct Scalars:
        const float* at
    ctypedef struct Lookahead:
        const void** lines
        Py_ssize_t n_left
    Scalars scalars(const float* at, Py_ssize_t row_step, Py_ssize_t column_step)
    void multiply(float* out, Py_ssize_t out_step, Scalars left, const float* right,
                  Py_ssize_t right_step, Py_ssize_t n_rows, Py_ssize_t depth, Py_ssize_t width,
                  Lookahead* lookahead)
    void dot_rows(float* out, const float** rows, Py_ssize_t n_rows, const float* x,
                  Py_ssize_t width)
    void add_rows(float* out, const float** rows, Py_ssize_t n_rows, const float* weights,
                  Py_ssize_t width)
    void add_lane_sums(double* totals, const float* vectors, Py_ssize_t n_vectors)
    void transpose_rows(float* out, Py_ssize_t out_step, const float** rows, Py_ssize_t n_rows,
                        Py_ssize_t width)

cdef extern from "tile.h" nogil:
    ctypedef struct Exponents:
        const float* terms
        const float* row_terms
        const float* left
        Py_ssize_t left_step
        const float* right
        Py_ssize_t depth
        Lookahead* lookahead
    void set_exponents(float* tile, Exponents exponents, Py_ssize_t n_rows, Py_ssize_t size,
                       vec* largest)
    void exponentiate(float* tile, Py_ssize_t n_rows, Py_ssize_t size, const vec* largest,
                      float floor, vec* totals)
    void project(float* out, const float* left, Py_ssize_t left_step, const float* tile,
                 Py_ssize_t n_rows, Py_ssize_t depth, Py_ssize_t size, Lookahead* lookahead)


cdef inline Py_ssize_t whole_vectors(Py_ssize_t n) noexcept nogil:
    """n rounded up to a multiple of LANES."""
    return (n + LANES - 1) // LANES * LANES


cdef inline float dot(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    cdef vec total = splat(0)
    cdef Py_ssize_t k
    for k from 0 <= k < width by LANES:
        total += load(a + k) * load(b + k)
    return lane_sum(total)
