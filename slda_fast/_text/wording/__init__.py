"""ThemeModel's wording: from tokens to the features and scores of its linear term."""
