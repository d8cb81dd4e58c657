"""Plain LDA, and the starts of both training loops."""
