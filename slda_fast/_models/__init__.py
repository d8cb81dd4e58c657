"""The models of raw text, and the way from their texts to a fitted model."""
