"""Supervised topic models: topics that predict a label, and show why."""
