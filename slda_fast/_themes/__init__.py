"""The themes: their vocabulary, start, network, mentions, seeds and later changes."""
