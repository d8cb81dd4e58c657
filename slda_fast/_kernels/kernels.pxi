# Everything that is compiled once per target.

include "primitives.pxi"
include "buffers.pxi"
include "dirichlet.pxi"
include "plain.pxi"
include "topics.pxi"
include "document.pxi"
include "responses.pxi"
include "supervised.pxi"
include "e_step.pxi"
include "softmax_step.pxi"
include "probes.pxi"
