"""ThemeModel: from strings to its themes, and its two parts as one model."""
