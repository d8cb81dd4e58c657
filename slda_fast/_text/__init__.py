"""From strings to counts: tokens, clauses, languages and vocabularies."""
