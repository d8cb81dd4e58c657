"""For AddressSanitizer: stops aligning arrays, since the slack at their ends hides overruns."""

from unittest.mock import patch

patch("slda_fast._kernels.CACHE_LINE", 1).start()
