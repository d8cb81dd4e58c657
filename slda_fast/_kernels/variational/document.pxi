# One document under the supervised update.
#
# Every response gives a tilt of one form, with a row r for each class, noise or real label:
#
#     tilt_nk = direct_k − Σ_r pull_rn δ_rk
#
# and sees φ through the projections φ_n · δ_r. So both halves of a sweep are matrix products.
#
# The entries are taken a tile of up to TILE at a time, and lie across the lanes. Where the last
# few would leave most of a vector empty, they form a tile of their own, the tail:
#
#                     a tile                 the tail
#     log β and φ     width × tile_size      entries × width
#     pulls           n_rows × tile_size     entries × row_width

cdef enum ResponseKind:
    SOFTMAX
    GAUSSIAN


cdef struct Response:
    ResponseKind kind
    Py_ssize_t n_topics, width
    Py_ssize_t n_rows, n_classes  # the row after the classes', if there is one, is the noise's
    Py_ssize_t row_width  # n_rows in whole vectors
    const float* weights  # rows × width: μ, then ν
    const float* gates  # rows × width: f for a class, 1 − f for the noise
    const float* closed  # 1 − gates, which float32 could not form near 1
    const double* intercepts
    double largest_weight, variance
    bint learns_gates


cdef struct Tilt:
    # log φ_nk = log β_nk + base_k − Σ_r pull_rn δ_rk + const. The base holds ψ(γ) too.
    float* base
    float* pull


cdef struct Document:
    Entries entries
    double length  # N, or 1 if that is larger: a shorter document's response fades with it
    double target
    Py_ssize_t n_rows  # of δ; 0 without a label
    Py_ssize_t tail  # its first entry, or n_padded if there is none

    # The same for every document.
    const float* log_gammas  # log Γ(α)
    float* is_topic  # 1, and 0 in the padding
    float* is_class  # likewise, by row
    const float** coefficient_rows  # μ ⊙ f

    # Set by the response, once.
    float* direct
    double delta_length  # the N of what follows, which the next document may share
    float* delta  # rows × width
    const float** delta_rows
    float* delta_columns  # width × row_width
    double* log_scale  # by row: see prepare_softmax
    bint is_small  # whether every |δ| suits the short logarithm

    # Set by each sweep.
    float* log_beta  # in tiles
    float* phi  # in tiles, not normalised
    float* normalisers  # 1 / Σ_k phi
    float* topic_counts  # Σ_n c_n φ_n

    # Set by the response, during and after each sweep.
    float* pull  # in tiles: at first the projections, and then the pulls over pull_scales
    float* pull_scales  # by row
    double* log_a  # by row: log A_c, then log G
    float* p  # by row: p_c, then s

    # Only where |μ| / N is out of float32's range; see wide_response.pxi.
    bint is_wide
    double* log_phi  # entries × topics
    double* log_factors  # rows × topics
    double* log_t  # rows × entries

    # Scratch.
    Lookahead lookahead
    const void** lines  # MOST_LINES_AHEAD
    float* tile_weights  # TILE
    float* tail_largest  # LANES
    float* tail_totals
    float* tile_counts  # width
    float* phi_rows  # TILE × width
    float* transposed_tile
    float* row_sums  # row_width × LANES
    float* row_values  # row_width
    const float** tile_rows
    float* product  # max(rows, topics) × width
    float* product_sum


cdef inline Py_ssize_t tile_size(const Document* doc, Py_ssize_t first) noexcept nogil:
    return min(<Py_ssize_t>TILE, doc.tail - first) if first < doc.tail else <Py_ssize_t>LANES


cdef inline Py_ssize_t tile_entries(const Document* doc, Py_ssize_t first) noexcept nogil:
    return min(tile_size(doc, first), doc.entries.n - first)


cdef inline Py_ssize_t count_pulls(const Document* doc) noexcept nogil:
    return doc.tail * doc.n_rows + max(doc.entries.n - doc.tail, 0) * whole_vectors(doc.n_rows)


cdef inline float* tile_cell(const Document* doc, float* tiles, Py_ssize_t n_rows, Py_ssize_t row,
                             Py_ssize_t n) noexcept nogil:
    """Where tiles of `n_rows` rows hold entry n. With a tail, `n_rows` must be `width`."""
    if n >= doc.tail:
        return tiles + n * n_rows + row
    cdef Py_ssize_t first = n - n % TILE
    return tiles + first * n_rows + row * tile_size(doc, first) + n - first


cdef inline void point_at_rows(Document* doc, const float* tile, Py_ssize_t size,
                               Py_ssize_t n_topics) noexcept nogil:
    """Past the topics, tile_rows points at zeros and stays so."""
    cdef const float** rows = doc.tile_rows
    cdef Py_ssize_t k
    for k in range(n_topics):
        rows[k] = tile + k * size


cdef inline void transpose_phi(Document* doc, const Response* response,
                               Py_ssize_t first) noexcept nogil:
    """Turns one tile of phi into phi_rows, a row over the topics for each entry."""
    cdef Py_ssize_t size = tile_size(doc, first), width = response.width
    cdef float* tile = doc.phi + first * width
    doc.phi_rows = tile if first == doc.tail else doc.transposed_tile
    if first < doc.tail:
        point_at_rows(doc, tile, size, response.n_topics)
        transpose_rows(doc.phi_rows, width, doc.tile_rows, width, size)


cdef inline void add_phi_product(Document* doc, Scalars left, Py_ssize_t n_rows,
                                 Py_ssize_t first, Py_ssize_t width) noexcept nogil:
    """product_sum (+)= left × phi_rows, over the tile's entries. The first tile starts it."""
    cdef Py_ssize_t i, depth = tile_entries(doc, first)
    multiply(doc.product if first else doc.product_sum, width, left, doc.phi_rows, width,
             n_rows, depth, width, &doc.lookahead)
    if first:
        for i from 0 <= i < n_rows * width by LANES:
            store(doc.product_sum + i, load(doc.product_sum + i) + load(doc.product + i))
