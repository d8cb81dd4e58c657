# Everything that is compiled once per target.

include "primitives.pxi"
include "buffers.pxi"
include "dirichlet.pxi"
include "plain.pxi"
include "probes.pxi"
