"""The ways to find the topics from which training starts."""
