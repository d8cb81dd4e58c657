"""Effects, intervals and tests, from arrays. Nothing here knows of texts or models."""
